// CUDA's complex numbers.
#pragma once
#pragma clang system_header

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

// clang-format off
#define __BOOTH_COMPLEX(Complex, T, f) \
  __BOOTH_ANYWHERE Complex make_##Complex(T real, T imaginary) { return {real, imaginary}; } \
  __BOOTH_ANYWHERE T cuCreal##f(Complex a) { return a.x; } \
  __BOOTH_ANYWHERE T cuCimag##f(Complex a) { return a.y; } \
  __BOOTH_ANYWHERE T cuCabs##f(Complex a) { return hypot##f(a.x, a.y); } \
  __BOOTH_ANYWHERE Complex cuConj##f(Complex a) { return {a.x, -a.y}; } \
  __BOOTH_ANYWHERE Complex cuCadd##f(Complex a, Complex b) { return {a.x + b.x, a.y + b.y}; } \
  __BOOTH_ANYWHERE Complex cuCsub##f(Complex a, Complex b) { return {a.x - b.x, a.y - b.y}; } \
  __BOOTH_ANYWHERE Complex cuCmul##f(Complex a, Complex b) { \
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; \
  } \
  __BOOTH_ANYWHERE Complex cuCfma##f(Complex a, Complex b, Complex c) { return cuCadd##f(cuCmul##f(a, b), c); } \
  /* Dividing by the length twice keeps its square from overflowing. */ \
  __BOOTH_ANYWHERE Complex cuCdiv##f(Complex a, Complex b) { \
    const T length = cuCabs##f(b); \
    const Complex turned = cuCmul##f(a, {b.x / length, -b.y / length}); \
    return {turned.x / length, turned.y / length}; \
  }
__BOOTH_COMPLEX(cuFloatComplex, float, f)
__BOOTH_COMPLEX(cuDoubleComplex, double, )
// clang-format on

__BOOTH_ANYWHERE cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
__BOOTH_ANYWHERE cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return {a.x, a.y}; }
__BOOTH_ANYWHERE cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) {
  return {(float)a.x, (float)a.y};
}
