// The hyperbolic functions and their inverses.
#pragma once

#include "compiler/library/math/exponential.h"
#include "compiler/library/math/logarithm.h"

namespace booth::math {

/// (e^a + sign * e^-a) / 2 for a >= 0.
template <class T>
T mean_of_exponentials(T a, Real<T> sign) {
  a = at_most(a, (bias<T> + T{2.25}) * ln_2<T>.high);
  const Octaves n(a, log2_e<T>.high);
  const Pair<T> growth = one_plus(exp_excess({a}, n));
  // A quarter of e^a is finite wherever the result is.
  const T scale = n.power(-2);
  const T decay = sign / 16 / (scale * growth.high);
  return 2 * fma(scale, growth.high, fma(scale, growth.low, decay));
}

template <class T>
T cosh(T x) {
  return mean_of_exponentials(fabs(x), 1);
}

template <class T>
T sinh(T x) {
  const T a = fabs(x);
  const T z = a * a;
  // (sinh(a) - a) / a^3 in a^2, for a <= 1.
  const T near = fma(a * z,
                     polynomial(z, {0.16666667f, 0.008333315f, 0.00019841664f, 2.7899996e-06f},
                                {0.16666666666666669, 0.008333333333332969, 0.0001984126984153284,
                                 2.7557319129808467e-06, 2.505212694965429e-08,
                                 1.605699322161237e-10, 7.766116394212639e-13}),
                     a);
  const T far = mean_of_exponentials(a, -1);
  return copysign(a < 1 ? near : far, x);
}

template <class T>
T tanh(T x) {
  const T a = at_most(fabs(x), 20);
  const T z = a * a;
  // (tanh(a) - a) / a^3 in a^2, up to where `far` takes over.
  const T near =
      fma(a * z,
          polynomial(z, {-0.3333328f, 0.13331416f, -0.05373794f, 0.020634118f, -0.005700092f},
                     {-0.33333333333333, 0.13333333333295566, -0.053968253953290087,
                      0.021869488235510128, -0.008863231934858698, 0.003592100080692901,
                      -0.00145568517237828, 0.0005894619307581961, -0.000237575668964311,
                      9.378889437263517e-05, -3.4653820960112515e-05, 1.090394535940098e-05,
                      -2.4773335458564376e-06, 2.90757621038605e-07}),
          a);

  // `far` depends so little on a large `a` that one word of ln(2) is enough.
  const Octaves n(a, 2 * log2_e<T>.high);
  const T r = fma(n.count(), -ln_2<T>.high, a + a);
  const T growth = fma(fma(exp_curve(r), r, 1), r, 1);
  const T far = 1 - 2 / fma(growth, n.power(0), 1);
  return copysign(a < pick<T>(0.625, 0.9) ? near : far, x);
}

/// From here on, sqrt(x^2 +- 1) rounds to x, and the inverses are log(2x).
template <class T>
constexpr T inverse_is_logarithm = two_to<T>(fraction_bits<T> + 5);

template <class T>
T asinh(T x) {
  const T a = fabs(x);
  const bool large = a > inverse_is_logarithm<T>;
  const T excess = fma(a, a / (1 + sqrt(fma(a, a, 1))), a);
  return copysign(log1p(large ? a : excess, large ? 1 : 0), x);
}

template <class T>
T acosh(T x) {
  const T t = x - 1;
  const bool large = x > inverse_is_logarithm<T>;
  const T excess = t + sqrt(fma(t, t, t + t));
  const T result = log1p(large ? x : excess, large ? 1 : 0);
  return x >= 1 ? result : not_a_number<T>;
}

template <class T>
T atanh(T x) {
  const T a = fabs(x);
  const T ratio = (a + a) / (1 - a);
  // The same ratio again, with its rounding errors scaled down by `a`.
  const T result = copysign(log1p(fma(ratio, a, a + a)) / 2, x);
  return a <= 1 ? result : not_a_number<T>;
}

}  // namespace booth::math
