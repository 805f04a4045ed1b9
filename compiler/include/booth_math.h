// The math library, as kernels see it. Each function is declared under its C name and left for the
// target to supply; docs/math.md has the error bounds.
//
// CUDA and HIP also get the C++ overloads, in the global namespace and in std, and may include
// <math.h> or <cmath> as well. Other languages get the C names, with those that only OpenCL C has.
#pragma once

// Clang lets <cmath>'s constexpr functions stand beside __device__ ones only from a system header.
#pragma clang system_header

#if defined(__CUDA__) || defined(__HIP__)
#define __BOOTH_MATH_CUDA
#define __BOOTH_MATH_DEVICE extern "C" __attribute__((device, nothrow))
// Host code in a kernel's file is parsed too, and nvcc gives it these functions unasked.
#define __BOOTH_MATH_HOST(...) extern "C" __VA_ARGS__ noexcept;
#elif defined(__cplusplus)
#define __BOOTH_MATH_DEVICE extern "C" __attribute__((nothrow))
#define __BOOTH_MATH_HOST(...)
#else
#define __BOOTH_MATH_DEVICE __attribute__((nothrow))
#define __BOOTH_MATH_HOST(...)
#endif

#define __BOOTH_INTRINSIC __BOOTH_MATH_DEVICE __attribute__((const))
#define __BOOTH_PURE(...)        \
  __BOOTH_INTRINSIC __VA_ARGS__; \
  __BOOTH_MATH_HOST(__VA_ARGS__)
#define __BOOTH_IMPURE(...)        \
  __BOOTH_MATH_DEVICE __VA_ARGS__; \
  __BOOTH_MATH_HOST(__VA_ARGS__)

// clang-format off
#define __BOOTH_STANDARD_UNARY(X) \
  X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atanh) X(cbrt) X(ceil) X(cos) X(cosh) X(erf) \
  X(erfc) X(exp) X(exp2) X(expm1) X(fabs) X(floor) X(lgamma) X(log) X(log10) X(log1p) X(log2) \
  X(logb) X(nearbyint) X(rint) X(round) X(sin) X(sinh) X(sqrt) X(tan) X(tanh) X(tgamma) X(trunc)
#define __BOOTH_CUDA_UNARY(X) \
  X(cospi) X(cyl_bessel_i0) X(cyl_bessel_i1) X(erfcinv) X(erfcx) X(erfinv) X(exp10) X(j0) X(j1) \
  X(normcdf) X(normcdfinv) X(rcbrt) X(rsqrt) X(sinpi) X(y0) X(y1)
#define __BOOTH_STANDARD_BINARY(X) \
  X(atan2) X(copysign) X(fdim) X(fmax) X(fmin) X(fmod) X(hypot) X(nextafter) X(pow) X(remainder)
#define __BOOTH_TO_INTEGER(X) \
  X(int, ilogb) X(long, lrint) X(long, lround) X(long long, llrint) X(long long, llround)

#define __BOOTH_UNARY(name) \
  __BOOTH_PURE(float name##f(float)) __BOOTH_PURE(double name(double))
#define __BOOTH_BINARY(name) \
  __BOOTH_PURE(float name##f(float, float)) __BOOTH_PURE(double name(double, double))
#define __BOOTH_INTEGER(Integer, name) \
  __BOOTH_PURE(Integer name##f(float)) __BOOTH_PURE(Integer name(double))
#define __BOOTH_OTHERS(T, f) \
  __BOOTH_PURE(T fma##f(T, T, T)) \
  __BOOTH_PURE(T jn##f(int, T)) \
  __BOOTH_PURE(T yn##f(int, T)) \
  __BOOTH_PURE(T ldexp##f(T, int)) \
  __BOOTH_PURE(T scalbn##f(T, int)) \
  __BOOTH_PURE(T scalbln##f(T, long)) \
  __BOOTH_PURE(T norm3d##f(T, T, T)) \
  __BOOTH_PURE(T rnorm3d##f(T, T, T)) \
  __BOOTH_PURE(T norm4d##f(T, T, T, T)) \
  __BOOTH_PURE(T rnorm4d##f(T, T, T, T)) \
  __BOOTH_IMPURE(T norm##f(int, const T*)) \
  __BOOTH_IMPURE(T rnorm##f(int, const T*)) \
  __BOOTH_IMPURE(T frexp##f(T, int*)) \
  __BOOTH_IMPURE(T modf##f(T, T*)) \
  __BOOTH_IMPURE(T nan##f(const char*)) \
  __BOOTH_IMPURE(T remquo##f(T, T, int*)) \
  __BOOTH_IMPURE(void sincos##f(T, T*, T*)) \
  __BOOTH_IMPURE(void sincospi##f(T, T*, T*))

__BOOTH_STANDARD_UNARY(__BOOTH_UNARY)
__BOOTH_CUDA_UNARY(__BOOTH_UNARY)
__BOOTH_STANDARD_BINARY(__BOOTH_BINARY)
__BOOTH_BINARY(rhypot)
__BOOTH_TO_INTEGER(__BOOTH_INTEGER)
__BOOTH_OTHERS(float, f)
__BOOTH_OTHERS(double, )

// One rounding, in the mode that the suffix names, and never contracted with a neighbour.
#define __BOOTH_ROUNDED(mode) \
  __BOOTH_INTRINSIC float __fadd_##mode(float, float); \
  __BOOTH_INTRINSIC float __fsub_##mode(float, float); \
  __BOOTH_INTRINSIC float __fmul_##mode(float, float); \
  __BOOTH_INTRINSIC float __fdiv_##mode(float, float); \
  __BOOTH_INTRINSIC float __fmaf_##mode(float, float, float); \
  __BOOTH_INTRINSIC float __fmaf_ieee_##mode(float, float, float); \
  __BOOTH_INTRINSIC float __frcp_##mode(float); \
  __BOOTH_INTRINSIC float __fsqrt_##mode(float); \
  __BOOTH_INTRINSIC double __dadd_##mode(double, double); \
  __BOOTH_INTRINSIC double __dsub_##mode(double, double); \
  __BOOTH_INTRINSIC double __dmul_##mode(double, double); \
  __BOOTH_INTRINSIC double __ddiv_##mode(double, double); \
  __BOOTH_INTRINSIC double __fma_##mode(double, double, double); \
  __BOOTH_INTRINSIC double __drcp_##mode(double); \
  __BOOTH_INTRINSIC double __dsqrt_##mode(double);
__BOOTH_ROUNDED(rn) __BOOTH_ROUNDED(rz) __BOOTH_ROUNDED(ru) __BOOTH_ROUNDED(rd)
__BOOTH_INTRINSIC float __frsqrt_rn(float);

// The fast intrinsics.
__BOOTH_INTRINSIC float __cosf(float);
__BOOTH_INTRINSIC float __exp10f(float);
__BOOTH_INTRINSIC float __expf(float);
__BOOTH_INTRINSIC float __fdividef(float, float);
__BOOTH_INTRINSIC float __log10f(float);
__BOOTH_INTRINSIC float __log2f(float);
__BOOTH_INTRINSIC float __logf(float);
__BOOTH_INTRINSIC float __powf(float, float);
__BOOTH_INTRINSIC float __saturatef(float);
__BOOTH_INTRINSIC float __sinf(float);
__BOOTH_INTRINSIC float __tanf(float);
__BOOTH_INTRINSIC float __tanhf(float);
__BOOTH_INTRINSIC float fdividef(float, float);
__BOOTH_MATH_DEVICE void __sincosf(float, float*, float*);

#ifndef __BOOTH_MATH_CUDA

// OpenCL C's own. CUDA programs use these names for functions of theirs.
#define __BOOTH_OPENCL(T, f) \
  __BOOTH_PURE(T pown##f(T, int)) \
  __BOOTH_PURE(T rootn##f(T, int)) \
  __BOOTH_IMPURE(T fract##f(T, T*)) \
  __BOOTH_IMPURE(T lgamma##f##_r(T, int*))
__BOOTH_UNARY(acospi) __BOOTH_UNARY(asinpi) __BOOTH_UNARY(atanpi) __BOOTH_UNARY(tanpi)
__BOOTH_BINARY(atan2pi) __BOOTH_BINARY(maxmag) __BOOTH_BINARY(minmag) __BOOTH_BINARY(powr)
__BOOTH_OPENCL(float, f)
__BOOTH_OPENCL(double, )

#else

// Has a `type` if all of the arguments are numbers: C++ takes mixed and integer ones as double.
template <bool, class Result> struct __booth_when {};
template <class Result> struct __booth_when<true, Result> { using type = Result; };
template <class Result, class A, class B = int, class C = int>
struct __booth_for_numbers
    : __booth_when<__is_arithmetic(A) && __is_arithmetic(B) && __is_arithmetic(C), Result> {};

#define __BOOTH_OVERLOAD static inline __attribute__((device, always_inline, nodebug))
#define __BOOTH_PROMOTED(...) __BOOTH_OVERLOAD typename __booth_for_numbers<__VA_ARGS__>::type

#define __BOOTH_OVERLOAD_UNARY(name) \
  __BOOTH_OVERLOAD float name(float __x) { return name##f(__x); } \
  template <class __A> __BOOTH_PROMOTED(double, __A) name(__A __x) { return name((double)__x); }
#define __BOOTH_OVERLOAD_BINARY(name) \
  __BOOTH_OVERLOAD float name(float __x, float __y) { return name##f(__x, __y); } \
  template <class __A, class __B> __BOOTH_PROMOTED(double, __A, __B) name(__A __x, __B __y) { \
    return name((double)__x, (double)__y); \
  }
#define __BOOTH_OVERLOAD_INTEGER(Integer, name) \
  __BOOTH_OVERLOAD Integer name(float __x) { return name##f(__x); } \
  template <class __A> __BOOTH_PROMOTED(Integer, __A) name(__A __x) { return name((double)__x); }
#define __BOOTH_OVERLOAD_SECOND(name, Second) \
  __BOOTH_OVERLOAD float name(float __x, Second __y) { return name##f(__x, __y); } \
  template <class __A> __BOOTH_PROMOTED(double, __A) name(__A __x, Second __y) { \
    return name((double)__x, __y); \
  }
#define __BOOTH_CLASSIFY(name) \
  __BOOTH_OVERLOAD bool name(float __x) { return __builtin_##name(__x); } \
  __BOOTH_OVERLOAD bool name(double __x) { return __builtin_##name(__x); } \
  template <class __A> __BOOTH_PROMOTED(bool, __A) name(__A __x) { return name((double)__x); }

__BOOTH_STANDARD_UNARY(__BOOTH_OVERLOAD_UNARY)
__BOOTH_CUDA_UNARY(__BOOTH_OVERLOAD_UNARY)
__BOOTH_STANDARD_BINARY(__BOOTH_OVERLOAD_BINARY)
__BOOTH_TO_INTEGER(__BOOTH_OVERLOAD_INTEGER)
__BOOTH_OVERLOAD_SECOND(frexp, int*)
__BOOTH_OVERLOAD_SECOND(ldexp, int)
__BOOTH_OVERLOAD_SECOND(scalbn, int)
__BOOTH_OVERLOAD_SECOND(scalbln, long)
__BOOTH_CLASSIFY(isfinite) __BOOTH_CLASSIFY(isinf) __BOOTH_CLASSIFY(isnan)
__BOOTH_CLASSIFY(isnormal) __BOOTH_CLASSIFY(signbit)

__BOOTH_OVERLOAD float fma(float __x, float __y, float __z) { return fmaf(__x, __y, __z); }
template <class __A, class __B, class __C>
__BOOTH_PROMOTED(double, __A, __B, __C) fma(__A __x, __B __y, __C __z) {
  return fma((double)__x, (double)__y, (double)__z);
}
__BOOTH_OVERLOAD float jn(int __n, float __x) { return jnf(__n, __x); }
__BOOTH_OVERLOAD float yn(int __n, float __x) { return ynf(__n, __x); }
__BOOTH_OVERLOAD float modf(float __x, float* __whole) { return modff(__x, __whole); }
__BOOTH_OVERLOAD float remquo(float __x, float __y, int* __n) { return remquof(__x, __y, __n); }
__BOOTH_OVERLOAD void sincos(float __x, float* __s, float* __c) { sincosf(__x, __s, __c); }
__BOOTH_OVERLOAD void sincospi(float __x, float* __s, float* __c) { sincospif(__x, __s, __c); }

__BOOTH_OVERLOAD float abs(float __x) { return __builtin_fabsf(__x); }
__BOOTH_OVERLOAD double abs(double __x) { return __builtin_fabs(__x); }
__BOOTH_OVERLOAD int abs(int __x) { return __builtin_elementwise_abs(__x); }
__BOOTH_OVERLOAD long abs(long __x) { return __builtin_elementwise_abs(__x); }
__BOOTH_OVERLOAD long long abs(long long __x) { return __builtin_elementwise_abs(__x); }
__BOOTH_OVERLOAD long labs(long __x) { return abs(__x); }
__BOOTH_OVERLOAD long long llabs(long long __x) { return abs(__x); }

namespace std {
#define __BOOTH_USING(name) using ::name; using ::name##f;
#define __BOOTH_USING_INTEGER(Integer, name) __BOOTH_USING(name)
__BOOTH_STANDARD_UNARY(__BOOTH_USING)
__BOOTH_STANDARD_BINARY(__BOOTH_USING)
__BOOTH_TO_INTEGER(__BOOTH_USING_INTEGER)
__BOOTH_USING(fma) __BOOTH_USING(frexp) __BOOTH_USING(ldexp) __BOOTH_USING(modf)
__BOOTH_USING(nan) __BOOTH_USING(remquo) __BOOTH_USING(scalbln) __BOOTH_USING(scalbn)
using ::abs; using ::labs; using ::llabs;
using ::isfinite; using ::isinf; using ::isnan; using ::isnormal; using ::signbit;
}  // namespace std

// nvcc gives every file <math.h>'s constants.
#define HUGE_VAL (__builtin_huge_val ())
#define HUGE_VALF (__builtin_huge_valf ())
#define INFINITY (__builtin_inff ())
#define NAN (__builtin_nanf (""))
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

#endif
    // clang-format on
