// BLAS level 1: ASUM, NRM2 and IAMAX. Each runs as one work-group of up to 1024 work-items.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#include "stride.h"

#define MOST_ITEMS 1024

// Folds the work-items' sums in half until one is left, which work-item 0 receives. Squares of
// floats neither overflow nor underflow in a double, so NRM2 needs no scaling.
static double group_sum(double own, __local double* sums) {
  const int item = get_local_id(0);
  sums[item] = own;
  for (int left = get_local_size(0); left > 1; left = (left + 1) / 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < left / 2) sums[item] += sums[item + (left + 1) / 2];
  }
  return sums[item];
}

__kernel void sasum(int n, __global const float* x, int incx, __global float* result) {
  __local double sums[MOST_ITEMS];
  double sum = 0;
  for (int i = get_local_id(0); i < n && incx > 0; i += get_local_size(0)) {
    sum += fabs(x[STRIDED(i, n, incx)]);
  }
  sum = group_sum(sum, sums);
  if (get_local_id(0) == 0) *result = sum;
}

__kernel void snrm2(int n, __global const float* x, int incx, __global float* result) {
  __local double sums[MOST_ITEMS];
  double sum = 0;
  for (int i = get_local_id(0); i < n; i += get_local_size(0)) {
    const double element = x[STRIDED(i, n, incx)];
    sum += element * element;
  }
  sum = group_sum(sum, sums);
  if (get_local_id(0) == 0) *result = sqrt(sum);
}

// The first index of the largest magnitude, counted from 1; 0 if there are no elements.
__kernel void isamax(int n, __global const float* x, int incx, __global int* result) {
  __local float largest[MOST_ITEMS];
  __local int indices[MOST_ITEMS];
  const int item = get_local_id(0);
  largest[item] = -1;
  indices[item] = 0;
  for (int i = item; i < n && incx > 0; i += get_local_size(0)) {
    const float magnitude = fabs(x[STRIDED(i, n, incx)]);
    if (magnitude > largest[item]) {
      largest[item] = magnitude;
      indices[item] = i + 1;
    }
  }
  for (int left = get_local_size(0); left > 1; left = (left + 1) / 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    const int other = item + (left + 1) / 2;
    if (other < left && (largest[other] > largest[item] ||
                         (largest[other] == largest[item] && indices[other] < indices[item]))) {
      largest[item] = largest[other];
      indices[item] = indices[other];
    }
  }
  if (item == 0) *result = indices[0];
}
