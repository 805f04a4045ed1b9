// BLAS level 2: GEMV and GER. A is m by n, in column-major order.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#include "stride.h"

// y = alpha A x + beta y, or with A transposed. A work-item for each element of y, which is not
// read if beta is 0.
#define GEMV(name, real)                                                                        \
  __kernel void name(int transposed, int m, int n, real alpha, __global const real* a, int lda, \
                     __global const real* x, int incx, real beta, __global real* y, int incy) { \
    const int i = get_global_id(0);                                                             \
    const int rows = transposed ? n : m, terms = transposed ? m : n;                            \
    if (i >= rows) return;                                                                      \
    const long across = transposed ? 1 : lda, down = transposed ? lda : 1;                      \
    real sum = 0;                                                                               \
    for (int j = 0; j < terms; ++j) sum += a[i * down + j * across] * x[STRIDED(j, terms, incx)]; \
    __global real* const out = &y[STRIDED(i, rows, incy)];                                      \
    *out = beta == 0 ? alpha * sum : alpha * sum + beta * *out;                                 \
  }

GEMV(sgemv, float)
GEMV(dgemv, double)

// A += alpha x y'. A work-item for each element of A.
__kernel void sger(int m, int n, float alpha, __global const float* x, int incx,
                   __global const float* y, int incy, __global float* a, int lda) {
  const int i = get_global_id(0), j = get_global_id(1);
  if (i >= m || j >= n) return;
  a[i + (long)j * lda] += x[STRIDED(i, m, incx)] * (alpha * y[STRIDED(j, n, incy)]);
}
