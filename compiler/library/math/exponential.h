// The exponentials. Each writes its result as 2^n * (1 + e), with n whole and e small.
#pragma once

#include "compiler/library/math/pair.h"

namespace booth::math {

/// Past this many octaves from 1, every result is zero or infinite.
template <class T>
constexpr T octave_limit = bias<T> + fraction_bits<T> + 4;
template <class T>
constexpr T exp_limit = octave_limit<T> * ln_2<T>.high;

/// The whole number n nearest to `x * octaves_per_unit`, and 2^n.
template <class T>
class Octaves {
 public:
  Octaves(T x, Real<T> octaves_per_unit)
      : shifted_(fma(x, octaves_per_unit, offset)), negative_(has_sign(x)) {}

  T count() const { return shifted_ - offset; }

  /// 2^(n + extra), which must be a normal number.
  T power(int extra) const { return over(two_to<T>(-extra)); }

  /// `x * 2^n` for x near 1. It takes two steps, of which only the last can overflow or underflow.
  T scale(T x) const {
    const T last = negative_ ? two_to<T>(-64) : two_to<T>(64);
    return x * over(last) * last;
  }

 private:
  // With two biases added here, one subtraction divides by a power of two and leaves one bias.
  static constexpr T offset = shifter<T> + 2 * bias<T>;

  T over(T power_of_two) const {
    return from_bits<T>((bits(shifted_) << fraction_bits<T>)-bits(power_of_two));
  }

  T shifted_;
  bool negative_;
};

/// (e^r - 1 - r) / r^2 for |r| <= ln(2) / 2.
template <class T>
T exp_curve(T r) {
  return polynomial(
      r, {0.49999994f, 0.1666652f, 0.041668236f, 0.008368818f, 0.0013823512f},
      {0.5000000000000011, 0.1666666666666643, 0.04166666666652679, 0.008333333333483645,
       0.0013888888944424474, 0.00019841269529747045, 2.4801492334676955e-05, 2.755756574861252e-06,
       2.763050686892738e-07, 2.5006599867590025e-08});
}

/// 2^r for |r| <= 1/2.
template <class T>
T exp2_near_zero(T r) {
  return polynomial(
      r, {1.0f, 0.6931472f, 0.24022643f, 0.05550359f, 0.009619001f, 0.0013391305f, 0.00015197099f},
      {1.0, 0.6931471805599453, 0.2402265069591013, 0.0555041086648223, 0.009618129107594384,
       0.0013333558146371189, 0.0001540353045682114, 1.5252733814502422e-05, 1.3215435412358003e-06,
       1.0178083182851388e-07, 7.0737628594998706e-09, 4.45047030709567e-10});
}

template <class T>
T exp(T x) {
  x = within(x, exp_limit<T>);
  const Octaves n(x, log2_e<T>.high);
  const T r = fma(n.count(), -ln_2<T>.low, fma(n.count(), -ln_2<T>.high, x));
  return n.scale(fma(fma(exp_curve(r), r, 1), r, 1));
}

template <class T>
T exp2(T x) {
  x = within(x, octave_limit<T>);
  const Octaves n(x, 1);
  return n.scale(exp2_near_zero(x - n.count()));
}

template <class T>
T exp10(T x) {
  x = within(x, octave_limit<T> * log10_2<T>.high);
  const Octaves n(x, 3.321928094887362);
  const T r = fma(n.count(), -log10_2<T>.low, fma(n.count(), -log10_2<T>.high, x));
  // 10^r for |r| <= log10(2) / 2.
  return n.scale(polynomial(
      r, {1.0f, 2.3025851f, 2.6509483f, 2.0346558f, 1.1713532f, 0.54183763f, 0.20449764f},
      {1.0, 2.302585092994046, 2.650949055239206, 2.0346785922933215, 1.1712551489079883,
       0.5393829292295562, 0.20699584956529912, 0.06808936193895543, 0.019597617626377135,
       0.0050140543060773635, 0.0011575991483138283, 0.0002400509196258435}));
}

/// e^x / 2^n - 1. Its `low` is up to a fifth of its `high`.
template <class T>
Pair<T> exp_excess(Pair<T> x, const Octaves<T>& n) {
  const Pair<T> r =
      ordered_sum(fma(n.count(), -ln_2<T>.high, x.high), fma(n.count(), -ln_2<T>.low, x.low));
  return {r.high, fma(r.high, fma(r.high, exp_curve(r.high), r.low), r.low)};
}

template <class T>
Pair<T> one_plus(Pair<T> excess) {
  const Pair<T> sum = ordered_sum(T{1}, excess.high);
  return ordered_sum(sum.high, sum.low + excess.low);
}

template <class T>
T exp(Pair<T> x) {
  x = {within(x.high, exp_limit<T>), fabs(x.high) < exp_limit<T> ? x.low : 0};
  const Octaves n(x.high, log2_e<T>.high);
  return n.scale(one_plus(exp_excess(x, n)).high);
}

template <class T>
T expm1(T x) {
  constexpr T lowest = -(fraction_bits<T> + 4) * ln_2<T>.high;
  constexpr T highest = (bias<T> + T{1.25}) * ln_2<T>.high;
  const T clamped = at_least(at_most(x, highest), lowest);
  const Octaves n(clamped, log2_e<T>.high);
  const Pair<T> excess = exp_excess({clamped}, n);
  // Half of the result, since 2^n may overflow where the result does not.
  const T scale = n.power(-1);
  const T base = scale - T{0.5};
  const T high = fma(scale, excess.high, base);
  const T half = high + fma(scale, excess.low, fma(scale, excess.high, base - high));
  return fabs(x) < two_to<T>(-60) ? x : half + half;
}

}  // namespace booth::math
