// The gamma function. Both it and its logarithm come from the logarithm as a pair.
#pragma once

#include "compiler/library/math/exponential.h"
#include "compiler/library/math/logarithm.h"
#include "compiler/library/math/trigonometric.h"

namespace booth::math {

constexpr int first_stirling_integer = 8;

/// What links gamma(x) to gamma(2 + t), where x = k + t: the divisor for k < 2, else the factor.
template <class T>
Pair<T> gamma_steps(T x, T k) {
  Pair<T> product = choose<T>(k == 0, ordered_sum(T{1}, x) * fabs(x), {k == 1 ? x : 1});
#pragma unroll
  for (int step = 1; step + 2 < first_stirling_integer; ++step) {
    product = product * (k >= step + 2 ? x - step : 1);
  }
  return product;
}

/// log|gamma(x)| for x >= -1/2.
template <class T>
Pair<T> unreflected_log_gamma(T x) {
  const T k = rint(x);
  const bool large = k >= first_stirling_integer;
  const Pair<T> logarithm = precise_log(choose<T>(large, {x}, gamma_steps(x, k)));
  if (large) {
    // x times the remainder of Stirling's formula, in 1 / x^2.
    const T inverse = 1 / x;
    const T series =
        polynomial(inverse * inverse, {0.083333254f, -0.0027602136f},
                   {0.08333333333333284, -0.002777777776999407, 0.0007936504392417833,
                    -0.0005951685800453798, 0.0008350544331067632, -0.0015997537096936862});
    return (logarithm + -1) * (x - T{0.5}) + (half_log_2_pi<T> + T{-0.5} + inverse * series);
  }
  // (log gamma(2 + t) - slope * t) / t^2 for |t| <= 1/2, where the slope is 1 less Euler's
  // constant.
  const T t = x - k;
  const T curve = polynomial(
      t,
      {0.32246703f, -0.06735225f, 0.020581366f, -0.0073868874f, 0.0028806194f, -0.0011811847f,
       0.0005666542f, -0.00026319775f},
      {0.32246703342411326, -0.06735230105319806, 0.02058080842777749, -0.007385551028675256,
       0.002890510331160535, -0.0011927539117544278, 0.0005096695127279789, -0.00022315475514521755,
       9.945770520757676e-05, -4.492630600429203e-05, 2.050537286665445e-05, -9.438735111699704e-06,
       4.38557543801842e-06, -2.0439190285728154e-06, 9.181794881960522e-07, -4.323332240584958e-07,
       2.8041678896961594e-07, -1.3248609649879702e-07});
  const Pair<T> near_two =
      (constant<T>(0.42278433509846713, 4.942915152430645e-18) + t * curve) * t;
  return near_two + choose(k < 2, -logarithm, logarithm);
}

template <class T>
Pair<T> log_gamma(T x) {
  const bool reflect = x < T{-0.5};
  Pair<T> result = unreflected_log_gamma(reflect ? -x : x);
  if (reflect) [[unlikely]] {
    // gamma(x) gamma(-x) = -pi / (x sin(pi x)).
    const Pair<T> wave = precise_log(exact_product(-x, fabs(sinpi(x))));
    result = constant<T>(1.1447298858494002, 1.0265951162707826e-17) - wave - result;
    result.high = trunc(x) == x ? infinity<T> : result.high;
  }
  return result;
}

template <class T>
bool gamma_is_negative(T x) {
  return has_sign(x) && (x == 0 || is_odd(floor(x)));
}

template <class T>
T lgamma(T x) {
  return log_gamma(x).rounded();
}

/// The sign is 0 at a pole, as OpenCL has it.
template <class T>
T lgamma_r(T x, int* sign) {
  *sign = x <= 0 && (trunc(x) == x) ? 0 : gamma_is_negative(x) ? -1 : 1;
  return lgamma(x);
}

template <class T>
T tgamma(T x) {
  const T size = exp(log_gamma(x));
  return x < 0 && (trunc(x) == x) ? not_a_number<T> : gamma_is_negative(x) ? -size : size;
}

}  // namespace booth::math
