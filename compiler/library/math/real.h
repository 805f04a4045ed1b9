// What the math library is written on: the layout of float and double, and the operations that are
// one vector instruction.
//
// The library is scalar code that is inlined into kernels and widened with them. So it prefers
// selects to branches and polynomials to tables, and marks as unlikely the branches that few lanes
// take, which a gang then skips.
//
// Each polynomial and rational function is a minimax fit to the function, over the interval, that
// its comment names: Lawson's reweighted least squares on Chebyshev nodes in 400-bit arithmetic,
// weighted for the relative error of the final result. Coefficients were rounded lowest first,
// and the others fitted again after each.
#pragma once

namespace booth::math {

template <class T>
struct Format;

template <>
struct Format<float> {
  using Real = float;
  using Bits = unsigned;
  using SignedBits = int;
};

template <>
struct Format<double> {
  using Real = double;
  using Bits = unsigned long;
  using SignedBits = long;
};

/// T, as a parameter that takes literals of any type.
template <class T>
using Real = typename Format<T>::Real;
template <class T>
using Bits = typename Format<T>::Bits;
template <class T>
using SignedBits = typename Format<T>::SignedBits;

template <class T>
constexpr bool is_float = sizeof(T) == sizeof(float);
template <class T>
constexpr int fraction_bits = is_float<T> ? 23 : 52;
template <class T>
constexpr int bias = is_float<T> ? 127 : 1023;
template <class T>
constexpr int sign_position = 8 * sizeof(T) - 1;
template <class T>
constexpr Bits<T> fraction_mask = (Bits<T>{1} << fraction_bits<T>)-1;

template <class T>
constexpr Bits<T> bits(T x) {
  return __builtin_bit_cast(Bits<T>, x);
}

template <class T>
constexpr T from_bits(Bits<T> pattern) {
  return __builtin_bit_cast(T, pattern);
}

/// For `exponent` in the normal range.
template <class T>
constexpr T two_to(int exponent) {
  return from_bits<T>(static_cast<Bits<T>>(exponent + bias<T>) << fraction_bits<T>);
}

template <class T>
constexpr T pick(double for_float, double for_double) {
  return static_cast<T>(is_float<T> ? for_float : for_double);
}

template <class T>
constexpr T infinity = __builtin_inff();
template <class T>
constexpr T not_a_number = __builtin_nanf("");
template <class T>
constexpr T smallest_normal = two_to<T>(1 - bias<T>);
/// Adding this rounds a number to an integer, and leaves the integer in the sum's lowest bits.
template <class T>
constexpr T shifter = T{1.5} * two_to<T>(fraction_bits<T>);

// clang-format off
template <class T> T fma(T a, Real<T> b, Real<T> c) { return __builtin_elementwise_fma(a, b, c); }
template <class T> T fabs(T x) { return __builtin_elementwise_abs(x); }
template <class T> T sqrt(T x) { return __builtin_elementwise_sqrt(x); }
template <class T> T floor(T x) { return __builtin_elementwise_floor(x); }
template <class T> T ceil(T x) { return __builtin_elementwise_ceil(x); }
template <class T> T trunc(T x) { return __builtin_elementwise_trunc(x); }
template <class T> T rint(T x) { return __builtin_elementwise_roundeven(x); }
template <class T> T copysign(T x, T sign) { return __builtin_elementwise_copysign(x, sign); }
template <class T> T fmin(T x, T y) { return __builtin_elementwise_minnum(x, y); }
template <class T> T fmax(T x, T y) { return __builtin_elementwise_maxnum(x, y); }

template <class T> bool is_nan(T x) { return __builtin_isnan(x); }
template <class T> bool is_finite(T x) { return fabs(x) < infinity<T>; }
template <class T> bool has_sign(T x) { return static_cast<SignedBits<T>>(bits(x)) < 0; }
template <class T> bool is_odd(T x) { return fabs(x - 2 * trunc(x / 2)) == 1; }
template <class T> Bits<T> sign_of(T x) { return bits(x) & bits(T{-0.0}); }

// These keep a NaN in `x`.
template <class T> T at_most(T x, Real<T> limit) { return limit < x ? limit : x; }
template <class T> T at_least(T x, Real<T> limit) { return limit > x ? limit : x; }
template <class T> T within(T x, Real<T> limit) { return at_least(at_most(x, limit), -limit); }
// clang-format on

/// `sign` is zero or the sign bit.
template <class T>
T flip_sign(T x, Bits<T> sign) {
  return from_bits<T>(bits(x) ^ sign);
}

/// Horner's rule on every `step`th coefficient, from `first` up to the one before `end`.
template <int first, int end, int step, class T>
T horner(T x, const T* coefficients) {
  if constexpr (first + step >= end) {
    return coefficients[first];
  } else {
    return fma(horner<first + step, end, step>(x, coefficients), x, coefficients[first]);
  }
}

/// The constant term comes first.
template <class T, int count>
T polynomial(T x, const Real<T> (&coefficients)[count]) {
  if constexpr (count < 10) {
    return horner<0, count, 1>(x, coefficients);
  } else {
    // One long chain would wait on itself. The first two terms, which set the error, stay in one.
    const T square = x * x;
    const T rest = fma(horner<3, count, 2>(square, coefficients), x,
                       horner<2, count, 2>(square, coefficients));
    return fma(fma(rest, x, coefficients[1]), x, coefficients[0]);
  }
}

/// The one of two polynomials that was fitted for T.
template <class T, int float_count, int double_count>
T polynomial(T x, const float (&for_float)[float_count], const double (&for_double)[double_count]) {
  if constexpr (is_float<T>) {
    return polynomial(x, for_float);
  } else {
    return polynomial(x, for_double);
  }
}

}  // namespace booth::math
