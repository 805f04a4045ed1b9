// The logarithms. Each writes its argument as 2^n * (1 + f), with 1 + f from sqrt(1/2) to sqrt(2).
#pragma once

#include "compiler/library/math/pair.h"

namespace booth::math {

template <class T>
struct LogParts {
  /// Where the logarithm is infinite or NaN, so is this, and `f` is still finite.
  T n;
  T f;
};

template <class T>
LogParts<T> normal_log_parts(T x) {
  constexpr Bits<T> lowest = bits(static_cast<T>(0.7071067811865476));
  const Bits<T> offset = bits(x) - lowest;
  const T f = from_bits<T>((offset & fraction_mask<T>)+lowest) - 1;
  if constexpr (is_float<T>) {
    return {static_cast<T>(static_cast<int>(offset) >> fraction_bits<T>), f};
  } else {
    // AVX2 has neither an arithmetic shift nor a conversion for 64-bit integers.
    const Bits<T> biased = (offset + bits(T{1})) >> fraction_bits<T>;
    return {from_bits<T>(biased | bits(shifter<T>)) - (shifter<T> + bias<T>), f};
  }
}

template <class T>
LogParts<T> log_parts(T x) {
  constexpr Bits<T> normal_count = bits(infinity<T>) - bits(smallest_normal<T>);
  LogParts<T> parts = normal_log_parts(x);
  if (bits(x) - bits(smallest_normal<T>) >= normal_count) [[unlikely]] {
    parts = normal_log_parts(x * two_to<T>(64));
    parts.n = x == infinity<T> ? x : parts.n - 64;
    parts.n = x > 0 ? parts.n : x == 0 ? -infinity<T> : not_a_number<T>;
  }
  return parts;
}

/// log(1 + f) - f + addend.
inline float log_tail(float f, float addend) {
  // (log(1 + f) - f) / f^2.
  return fma(f * f,
             polynomial(f, {-0.49999985f, 0.33334088f, -0.25002524f, 0.19956926f, -0.16548784f,
                            0.14950901f, -0.14472641f, 0.08841963f}),
             addend);
}

inline double log_tail(double f, double addend) {
  // (2 atanh(s) - 2s) / s^3 in s^2. A polynomial in f would have three times the terms.
  const double s = f / (2 + f);
  const double square = s * s;
  return fma(s,
             fma(square,
                 polynomial(square, {0.6666666666666734, 0.39999999999417, 0.2857142874191201,
                                     0.22222198618739367, 0.18183562098511644, 0.15314104453004942,
                                     0.1479543781730307}),
                 -f),
             addend);
}

/// n ln(2) + log(1 + f) + small, for finite n.
template <class T>
T log(LogParts<T> x, T small) {
  return fma(x.n, ln_2<T>.high, x.f + log_tail(x.f, fma(x.n, ln_2<T>.low, small)));
}

inline float log(float x) {
  // ln(2) happens to be within 0.04 ulp of a float.
  const auto [n, f] = log_parts(x);
  return fma(n, ln_2<float>.high, log_tail(f, f));
}

inline double log(double x) {
  static_assert(ln_2<double>.low > 0, "an infinite n must stay infinite");
  return log(log_parts(x), -0.0);
}

/// The logarithm whose value is `of_two` at 2 and `of_e` at e.
template <class T>
T scaled_log(T x, Pair<T> of_two, Pair<T> of_e) {
  const auto [n, f] = log_parts(x);
  const T whole = n * of_two.high;
  const T high = fma(f, of_e.high, whole);
  T low = fma(f, of_e.low, fma(f, of_e.high, whole - high));
  if (of_two.low != 0) low = fma(n, of_two.low, low);
  return Pair<T>{high, fma(log_tail(f, T{-0.0}), of_e.high, low)}.rounded();
}

template <class T>
T log2(T x) {
  return scaled_log(x, {1}, log2_e<T>);
}

template <class T>
T log10(T x) {
  return scaled_log(x, shortened(log10_2<T>),
                    constant<T>(0.4342944819032518, 1.098319650216765e-17));
}

/// log(1 + x) + octaves * ln(2).
template <class T>
T log1p(T x, Real<T> octaves = -0.0) {
  const T sum = 1 + x;
  const auto [n, f] = log_parts(sum);
  const T result = log<T>({n + octaves, f}, (x - (sum - 1)) / sum);
  return x == 0 ? x : is_finite(n) ? result : n;
}

/// The logarithm to 11 bits more than T holds, which is what e^(y log x) needs.
template <class T>
Pair<T> precise_log(T x) {
  // log(1 + f) = 2 atanh(s) = 2s + s^3 (2/3 + s^2 (2/5 + ...)), where s = f / (2 + f).
  const auto [n, f] = log_parts(x);
  const T inverse = 1 / (2 + f);
  const T s = f * inverse;
  const T s_error = fma(-s, f, fma(s, -2, f)) * inverse;
  const Pair<T> square = exact_product(s, s);
  const T z = square.high;

  constexpr Pair<T> two_thirds = constant<T>(0.6666666666666666, 3.700743415417188e-17);
  const T series = polynomial(
      z, {0.40000153f, 0.28547096f, 0.2341939f},
      {0.3999999999999998, 0.2857142857144379, 0.22222222217807155, 0.1818181884158404,
       0.1538455859911819, 0.1333625793537321, 0.11675911475698203, 0.11980695473452309});
  const Pair<T> cubic = square * s * ordered_sum(two_thirds.high, fma(z, series, two_thirds.low));

  constexpr Pair<T> octave = shortened(ln_2<T>);
  const Pair<T> linear = ordered_sum(n * octave.high, s + s);
  const Pair<T> sum = ordered_sum(linear.high, cubic.high);
  const T slope = fma(z, fma(z, 2, 2), 2);
  return {sum.high, fma(n, octave.low, fma(s_error, slope, cubic.low) + linear.low + sum.low)};
}

template <class T>
Pair<T> precise_log(Pair<T> x) {
  const Pair<T> result = precise_log(x.high);
  return {result.high, result.low + x.low / x.high};
}

}  // namespace booth::math
