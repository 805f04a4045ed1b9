// The functions whose results are exact: rounding, remainders and the parts of a number.
#pragma once

#include "compiler/library/math/host.h"
#include "compiler/library/math/real.h"

namespace booth::math {

template <class T>
T round(T x) {
  // Adding a whole half would carry the number just below 1/2 up to 1.
  constexpr T below_half = from_bits<T>(bits(T{0.5}) - 1);
  return trunc(x + copysign(below_half, x));
}

/// Saturates, as a GPU's conversions do. NaN gives the most negative number.
template <class T>
long to_long(T whole) {
  constexpr T limit = two_to<T>(63);
  const auto inside = static_cast<long>(fabs(whole) < limit ? whole : -limit);
  return whole >= limit ? __LONG_MAX__ : inside;
}

template <class T>
T modf(T x, T* whole) {
  *whole = trunc(x);
  return copysign(fabs(x) == infinity<T> ? 0 : x - trunc(x), x);
}

template <class T>
T fract(T x, T* whole) {
  constexpr T below_one = from_bits<T>(bits(T{1}) - 1);
  *whole = floor(x);
  return x == 0 || (fabs(x) == infinity<T>) ? copysign(T{0}, x) : at_most(x - floor(x), below_one);
}

template <class T>
T fdim(T x, T y) {
  return x <= y ? 0 : x - y;
}

template <class T>
T maxmag(T x, T y) {
  return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y);
}

template <class T>
T minmag(T x, T y) {
  return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y);
}

/// The neighbour of x, which is not NaN, on the side that `upward` says.
template <class T>
T neighbour(T x, bool upward) {
  const T start = x != 0 ? x : upward ? T{0} : T{-0.0};
  return from_bits<T>(has_sign(start) == upward ? bits(start) - 1 : bits(start) + 1);
}

template <class T>
T nextafter(T x, T y) {
  return is_nan(x) || is_nan(y) ? x + y : x == y ? y : neighbour(x, y > x);
}

template <class T>
bool is_finite_nonzero(T x) {
  return is_finite(x) && x != 0;
}

template <class T>
T frexp(T x, int* exponent) {
  const bool denormal = fabs(x) < smallest_normal<T>;
  const T normal = x * (denormal ? two_to<T>(64) : 1);
  const auto field = static_cast<int>(bits(fabs(normal)) >> fraction_bits<T>);
  const T fraction = from_bits<T>((bits(normal) & ~bits(infinity<T>)) | bits(T{0.5}));
  *exponent = is_finite_nonzero(x) ? field - (bias<T> - 1) - (denormal ? 64 : 0) : 0;
  return is_finite_nonzero(x) ? fraction : x;
}

template <class T>
int ilogb(T x) {
  int exponent = 0;
  frexp(x, &exponent);
  return is_finite_nonzero(x) ? exponent - 1 : fabs(x) == infinity<T> ? __INT_MAX__ : ~__INT_MAX__;
}

template <class T>
T logb(T x) {
  return is_finite_nonzero(x) ? static_cast<T>(ilogb(x)) : x == 0 ? -infinity<T> : fabs(x);
}

template <class Integer>
int clamp(Integer n, int lowest, int highest) {
  return static_cast<int>(n < lowest ? lowest : n > highest ? highest : n);
}

template <class T, class Integer>
T ldexp(T x, Integer exponent) {
  // Three factors span the whole range. The most extreme is last, so only it can round.
  const int last = clamp(exponent, 1 - bias<T>, bias<T>);
  const int middle = clamp(exponent - last, 1 - bias<T>, bias<T>);
  const int first = clamp(exponent - last - middle, 1 - bias<T>, bias<T>);
  return x * two_to<T>(first) * two_to<T>(middle) * two_to<T>(last);
}

template <class T>
struct Division {
  T quotient;  ///< Whole. Its lowest seven bits are right.
  T remainder;
};

/// Of magnitudes, rounding the quotient down.
template <class T>
Division<T> divide(T dividend, T divisor) {
  T ratio = dividend / divisor;
  if (ratio >= two_to<T>(fraction_bits<T> - 1)) [[unlikely]] {
    dividend = static_cast<T>(__booth_host_fmod(dividend, 128.0 * divisor));
    ratio = dividend / divisor;
  }
  // The ratio may have rounded up to the next whole number.
  const T quotient = trunc(ratio);
  const T remainder = quotient == 0 ? dividend : fma(-quotient, divisor, dividend);
  const bool over = remainder < 0;
  return {over ? quotient - 1 : quotient, over ? remainder + divisor : remainder};
}

template <class T>
T fmod(T x, T y) {
  return copysign(divide(fabs(x), fabs(y)).remainder, x);
}

template <class T>
T remquo(T x, T y, int* quotient) {
  const Division<T> down = divide(fabs(x), fabs(y));
  const auto count = static_cast<int>(bits(down.quotient + shifter<T>) & 127);
  const T shortfall = fabs(y) - down.remainder;
  const bool up = down.remainder > shortfall || (down.remainder == shortfall && (count % 2 != 0));
  const int nearest = (count + up) & 127;
  *quotient = has_sign(x) != has_sign(y) ? -nearest : nearest;
  return flip_sign(up ? -shortfall : down.remainder, sign_of(x));
}

template <class T>
T remainder(T x, T y) {
  int quotient = 0;
  return remquo(x, y, &quotient);
}

}  // namespace booth::math
