// The error function, its relatives and their inverses.
#pragma once

#include "compiler/library/math/exponential.h"
#include "compiler/library/math/logarithm.h"

namespace booth::math {

/// From here on erfc rounds to zero.
template <class T>
constexpr T erfc_limit = pick<T>(10.125, 27.375);

template <class T>
struct Ratio {
  T numerator;
  T denominator;
};

/// 2 erfcx(a) for a from 0 to erfc_limit.
template <class T>
Ratio<T> twice_erfcx(T a) {
  // It is 1 / (a + p/q). The fit p/q is the smaller term, which damps its rounding errors.
  // q starts at 1.25, because a number just above a power of two rounds worst.
  const T p = polynomial(
      a, {0.625f, 0.2281488f, -0.046853848f, -0.08599852f, -0.032448716f, -0.004635093f},
      {0.625, 0.9181038255555781, 0.5931399322643689, 0.13946144371353122, -0.07665124689836182,
       -0.08887510281922338, -0.044442122934166196, -0.014286897364285534, -0.0031597308966727195,
       -0.00047498263963022605, -4.4659451232240816e-05, -2.0273054990435017e-06});
  const T q =
      polynomial(a, {1.25f, 1.5458231f, 0.9121241f, 0.28535357f, 0.040735874f},
                 {1.25, 2.9257336922417654, 3.3948608712982846, 2.5232889294857133,
                  1.3179870222607784, 0.5032110051023622, 0.14203425880521017, 0.029301015670768194,
                  0.004244223990729107, 0.000392530934147439, 1.781885131528158e-05});
  return {q, fma(a, q, p)};
}

/// `weight * erfc(x)`, given a = |x| up to erfc_limit. e^(-a^2) would magnify any rounding in `a`,
/// so a^2 comes apart from it, as the exact product `left * right`.
template <class T>
T weighted_erfc(Real<T> weight, Bits<T> sign, T a, T left, T right) {
  constexpr Pair<T> octave = shortened(ln_2<T>);
  const Octaves n(left * right, -log2_e<T>.high);
  const T r = fma(n.count(), -octave.low, fma(-left, right, n.count() * -octave.high));
  const T excess = fma(r * r, exp_curve(r), r);
  const auto [numerator, denominator] = twice_erfcx(a);
  const T raised = fma(numerator, excess, numerator) / denominator * n.power(64);
  return fma(raised, flip_sign(weight * two_to<T>(-65), sign), sign != 0 ? 2 * weight : 0);
}

template <class T>
T erfc(T x) {
  const T a = at_most(fabs(x), erfc_limit<T>);
  return weighted_erfc(1, sign_of(x), a, a, a);
}

template <class T>
T normcdf(T x) {
  constexpr Pair<T> root_half = constant<T>(0.7071067811865476, -4.833646656726457e-17);
  const T a = at_most(fabs(x), erfc_limit<T> / root_half.high);
  return weighted_erfc(0.5, sign_of(-x), fma(a, root_half.high, a * root_half.low), a, a / 2);
}

template <class T>
T erf(T x) {
  const T a = at_most(fabs(x), pick<T>(4, 6));
  // erf(a) / a - 1 in a^2, for a <= 1.
  const T near =
      fma(a,
          polynomial(a * a,
                     {0.12837917f, -0.3761263f, 0.11283619f, -0.026855174f, 0.0051908446f,
                      -0.0008031836f, 7.9241305e-05f},
                     {0.12837916709551256, -0.37612638903183476, 0.11283791670943444,
                      -0.0268661706430603, 0.0052239776059885635, -0.0008548325931369718,
                      0.00012055293796912554, -1.4924718566476366e-05, 1.6447226173364187e-06,
                      -1.6207131082212158e-07, 1.3714799261141063e-08, -7.786970868528666e-10}),
          a);
  // log2(erfc(a)) in a - 1, from a = 1 to where erf rounds to 1.
  const T exponent = polynomial(
      a - 1, {-2.668417f, -3.807206f, -1.2165836f, -0.058972996f, 0.0127493655f, -0.0015476506f},
      {-2.6684166967815997, -3.8072253458535434, -1.2163466576901063, -0.059959989948198636,
       0.014475749071223698, -0.002853503288709961, 0.0003423543116412248, 3.799678211598111e-05,
       -3.9356931293467535e-05, 1.411880050820457e-05, -3.246576027269478e-06,
       4.239124240784171e-07, 1.3427104081814927e-08, -2.0582983185485737e-08, 4.73553042775198e-09,
       -5.368666367106906e-10, 2.580165744083834e-11});
  const Octaves n(exponent, 1);
  const T far = fma(exp2_near_zero(exponent - n.count()), -n.power(0), 1);
  return copysign(a < 1 ? near : far, x);
}

template <class T>
T erfcx(T x) {
  const T a = fabs(x);
  const auto [numerator, denominator] = twice_erfcx(a);
  T result = numerator / (2 * denominator);
  if (a > erfc_limit<T>) {
    // a erfcx(a) in 1 / a^2.
    result = polynomial(1 / (a * a), {0.5641896f, -0.28211832f, 0.4277297f, -1.2827132f},
                        {0.5641895835477563, -0.2820947917737536, 0.4231421870774438,
                         -1.0578542967351436, 3.701355223667257, -16.13677208711108}) /
             a;
  }
  if (x < 0) result = fma(exp(exact_product(a, a)), 2, -result);
  return result;
}

/// erfinv(x), given also 1 - x^2, which keeps its precision where x does not.
template <class T>
T inverse_erf(T x, T one_less_square) {
  const T w = -log(one_less_square);
  // erfinv(x) / x - 1 in w - 2, for w <= 6: all but one x in 800.
  T result =
      fma(x,
          polynomial(w - 2,
                     {0.3772152f, 0.24976805f, -0.0019681035f, -0.0016920903f, 0.00021587669f,
                      7.543407e-06f, -4.8369902e-06f, 3.2283725e-07f, 5.9084076e-08f, -1.17187e-08f,
                      6.240417e-10f},
                     {0.37721521151481846,     0.2497680688707509,      -0.0019681435417810886,
                      -0.0016921483697720351,  0.00021593778927810723,  7.581550378985443e-06,
                      -4.8744706974776575e-06, 3.169428790770047e-07,   6.906214833395652e-08,
                      -1.2896039427448507e-08, -2.5632913680761484e-10, 2.939144576731002e-10,
                      -2.1234246997095995e-11, -4.328638107343743e-12,  8.452136770501826e-13,
                      1.6399224824858256e-14,  -1.9626889895763822e-14, 1.4402290352517753e-15,
                      2.7972484105233463e-16,  -5.603498681845665e-17,  2.963011687153037e-19,
                      9.121849641944098e-19,   -1.0803296133174918e-19, 4.257350980564812e-21}),
          x);
  if (w > 6) [[unlikely]] {
    // erfinv(x) / sqrt(w) - 1 in w^(-1/4) - 7/16, as far as the smallest denormal.
    const T root = sqrt(w);
    const T size = fma(
        root,
        polynomial(1 / sqrt(root) - T{0.4375},
                   {-0.028288025f, -0.17598614f, -0.22979565f, 0.4719737f, 1.0374596f, -0.32486698f,
                    -0.98054475f, 4.6384335f, -29.093672f, -186.52953f, 550.59265f},
                   {-0.028288023583334508,  -0.17598583006220977,   -0.22980004954539754,
                    0.47171475707460286,    1.0395572567248437,     -0.2660547164406715,
                    -1.3664617770540812,    -0.5194214447390161,    0.7102226650035829,
                    -9.785527767775658,     -165.11051260013096,    -1680.0774130632437,
                    -11824.284293870813,    -34788.14901527969,     340028.7681625086,
                    4686739.225199265,      13320923.896556169,     -163237309.81853428,
                    -1354775748.725969,     2241426215.851427,      61277456678.56293,
                    65364509254.28725,      -1953135831003.831,     -5372104875392.48,
                    47420410029934.32,      199201787268035.0,      -873045934441025.0,
                    -5073132836344201.0,    1.1493221195242606e+16, 9.480138337546784e+16,
                    -9.013051878691347e+16, -1.29950186502373e+18,  3.2155285826030508e+16,
                    1.2641405161077453e+19, 8.516054149780558e+18,  -8.147724500241274e+19,
                    -9.959383901770205e+19, 3.035889113084778e+20,  5.053683419961655e+20,
                    -4.660309566336243e+20, -9.444142182663212e+20}),
        root);
    result = copysign(w == infinity<T> ? w : size, x);
  }
  return result;
}

template <class T>
T erfinv(T x) {
  return copysign(inverse_erf(x, fma(-x, x, 1)), x);
}

template <class T>
T erfcinv(T x) {
  const T nearer_end = at_most(x, 2 - x);
  return inverse_erf(1 - x, fma(-nearer_end, nearer_end, 2 * nearer_end));
}

template <class T>
T normcdfinv(T x) {
  constexpr Pair<T> root_two = constant<T>(1.4142135623730951, -9.667293313452913e-17);
  const T scaled = erfcinv(x + x);
  return 0 - (root_two * scaled).rounded();
}

}  // namespace booth::math
