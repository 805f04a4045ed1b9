// BLAS level 1: AXPY, SCAL, COPY and SWAP with a thread for each element, and DOT in one block.
#include "stride.h"

static __device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <class Real>
__device__ void axpy(int n, Real alpha, const Real* x, int incx, Real* y, int incy) {
  const int i = thread_index();
  if (i < n && alpha != 0) y[STRIDED(i, n, incy)] += alpha * x[STRIDED(i, n, incx)];
}

extern "C" __global__ void saxpy(int n, float alpha, const float* x, int incx, float* y, int incy) {
  axpy(n, alpha, x, incx, y, incy);
}

extern "C" __global__ void daxpy(int n, double alpha, const double* x, int incx, double* y,
                                 int incy) {
  axpy(n, alpha, x, incx, y, incy);
}

extern "C" __global__ void sscal(int n, float alpha, float* x, int incx) {
  const int i = thread_index();
  if (i < n && incx > 0) x[STRIDED(i, n, incx)] *= alpha;
}

extern "C" __global__ void scopy(int n, const float* x, int incx, float* y, int incy) {
  const int i = thread_index();
  if (i < n) y[STRIDED(i, n, incy)] = x[STRIDED(i, n, incx)];
}

extern "C" __global__ void sswap(int n, float* x, int incx, float* y, int incy) {
  const int i = thread_index();
  if (i >= n) return;
  const float held = x[STRIDED(i, n, incx)];
  x[STRIDED(i, n, incx)] = y[STRIDED(i, n, incy)];
  y[STRIDED(i, n, incy)] = held;
}

// Each thread sums its share, and then the block folds the sums in half until one is left.
template <class Real>
__device__ void dot(int n, const Real* x, int incx, const Real* y, int incy, Real* result) {
  __shared__ Real sums[1024];
  const int thread = threadIdx.x;
  Real sum = 0;
  for (int i = thread; i < n; i += blockDim.x) {
    sum += x[STRIDED(i, n, incx)] * y[STRIDED(i, n, incy)];
  }
  sums[thread] = sum;
  for (int left = blockDim.x; left > 1; left = (left + 1) / 2) {
    __syncthreads();
    if (thread < left / 2) sums[thread] += sums[thread + (left + 1) / 2];
  }
  if (thread == 0) *result = sums[0];
}

extern "C" __global__ void sdot(int n, const float* x, int incx, const float* y, int incy,
                                float* result) {
  dot(n, x, incx, y, incy, result);
}

extern "C" __global__ void ddot(int n, const double* x, int incx, const double* y, int incy,
                                double* result) {
  dot(n, x, incx, y, incy, result);
}
