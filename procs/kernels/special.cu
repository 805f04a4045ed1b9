// Special functions, element by element, under their SLATEC names.

// In special_functions.cu.
__device__ double exprel(double x);
__device__ double beta_function(double a, double b);

#define ELEMENTWISE(kernel, function)                                    \
  extern "C" __global__ void kernel(int n, const double* x, double* y) { \
    const int i = blockIdx.x * blockDim.x + threadIdx.x;                 \
    if (i < n) y[i] = function(x[i]);                                    \
  }

ELEMENTWISE(dgamma, tgamma)
ELEMENTWISE(dlngam, lgamma)
ELEMENTWISE(derf, erf)
ELEMENTWISE(derfc, erfc)
ELEMENTWISE(dbesj0, j0)
ELEMENTWISE(dbesj1, j1)
ELEMENTWISE(dbesy0, y0)
ELEMENTWISE(dbesy1, y1)
ELEMENTWISE(dbesi0, cyl_bessel_i0)
ELEMENTWISE(dbesi1, cyl_bessel_i1)
ELEMENTWISE(dcbrt, cbrt)
ELEMENTWISE(dlnrel, log1p)
ELEMENTWISE(dexprl, exprel)

extern "C" __global__ void dbeta(int n, const double* a, const double* b, double* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = beta_function(a[i], b[i]);
}
