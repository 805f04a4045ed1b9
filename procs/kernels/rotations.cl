// BLAS level 1: ROT and ROTM, with a work-item for each pair of elements.
#include "stride.h"

// (x, y) becomes (h11 x + h12 y, h21 x + h22 y).
static void transform(int n, __global float* x, int incx, __global float* y, int incy, float h11,
                      float h12, float h21, float h22) {
  const int i = get_global_id(0);
  if (i >= n) return;
  const float old_x = x[STRIDED(i, n, incx)], old_y = y[STRIDED(i, n, incy)];
  x[STRIDED(i, n, incx)] = h11 * old_x + h12 * old_y;
  y[STRIDED(i, n, incy)] = h21 * old_x + h22 * old_y;
}

__kernel void srot(int n, __global float* x, int incx, __global float* y, int incy, float c,
                   float s) {
  transform(n, x, incx, y, incy, c, s, -s, c);
}

// param is (flag, h11, h21, h12, h22). The flag says which entries are implied.
__kernel void srotm(int n, __global float* x, int incx, __global float* y, int incy,
                    __global const float* param) {
  const float flag = param[0];
  if (flag == -2) return;
  transform(n, x, incx, y, incy, flag == 0 ? 1 : param[1], flag > 0 ? 1 : param[3],
            flag > 0 ? -1 : param[2], flag == 0 ? 1 : param[4]);
}
