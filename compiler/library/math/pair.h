// Arithmetic at about twice the precision of T, for the steps that would lose too many bits.
#pragma once

#include "compiler/library/math/real.h"

namespace booth::math {

/// The sum `high + low`. No operation here folds `low` back into `high`, so `high` is always what
/// plain arithmetic gives, infinities included; `low` means nothing unless `high` is finite.
template <class T>
struct Pair {
  T high;
  T low = 0;

  T rounded() const { return is_finite(high) ? high + low : high; }
  Pair operator-() const { return {-high, -low}; }
};

/// A constant that is known to 106 bits.
template <class T>
constexpr Pair<T> constant(double high, double low) {
  return {static_cast<T>(high), static_cast<T>(high - static_cast<T>(high) + low)};
}

template <class T>
constexpr Pair<T> half_pi = constant<T>(1.5707963267948966, 6.123233995736766e-17);
template <class T>
constexpr Pair<T> pi = {2 * half_pi<T>.high, 2 * half_pi<T>.low};
template <class T>
constexpr Pair<T> ln_2 = constant<T>(0.6931471805599453, 2.3190468138462996e-17);
template <class T>
constexpr Pair<T> log2_e = constant<T>(1.4426950408889634, 2.0355273740931033e-17);
template <class T>
constexpr Pair<T> log10_2 = constant<T>(0.3010299956639812, -2.8037281277851704e-18);
template <class T>
constexpr Pair<T> half_log_2_pi = constant<T>(0.9189385332046728, -3.8782941580672414e-17);

/// The same number, with a `high` so short that its product with any exponent of T is exact.
template <class T>
constexpr Pair<T> shortened(Pair<T> x) {
  const T high = from_bits<T>(bits(x.high) & ~Bits<T>{is_float<T> ? 0xff : 0x7ff});
  return {high, x.high - high + x.low};
}

/// Exact if `large` is zero or has at least the exponent of `small`.
template <class T>
Pair<T> ordered_sum(T large, Real<T> small) {
  const T high = large + small;
  return {high, (large - high) + small};
}

template <class T>
Pair<T> exact_sum(T a, Real<T> b) {
  const T high = a + b;
  const T b_part = high - a;
  return {high, (a - (high - b_part)) + (b - b_part)};
}

/// Exact unless it underflows.
template <class T>
Pair<T> exact_product(T a, Real<T> b) {
  const T high = a * b;
  return {high, fma(a, b, -high)};
}

template <class T>
Pair<T> operator+(Pair<T> a, Real<T> b) {
  const Pair<T> sum = exact_sum(a.high, b);
  return {sum.high, sum.low + a.low};
}

template <class T>
Pair<T> operator+(Pair<T> a, Pair<T> b) {
  const Pair<T> sum = a + b.high;
  return {sum.high, sum.low + b.low};
}

template <class T>
Pair<T> operator-(Pair<T> a, Pair<T> b) {
  return a + -b;
}

template <class T>
Pair<T> operator*(Pair<T> a, Real<T> b) {
  const Pair<T> product = exact_product(a.high, b);
  return {product.high, fma(a.low, b, product.low)};
}

template <class T>
Pair<T> operator*(Pair<T> a, Pair<T> b) {
  const Pair<T> product = a * b.high;
  return {product.high, fma(a.high, b.low, product.low)};
}

/// Picks part by part, so that it stays two selects.
template <class T>
Pair<T> choose(bool condition, Pair<T> if_true, Pair<T> if_false) {
  return {condition ? if_true.high : if_false.high, condition ? if_true.low : if_false.low};
}

}  // namespace booth::math
