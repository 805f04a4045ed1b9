// Sine, cosine and tangent, of radians and of half turns, and their inverses.
#pragma once

#include "compiler/library/math/host.h"
#include "compiler/library/math/pair.h"

namespace booth::math {

/// Up to here three words of pi reduce an angle with no loss. glibc takes larger ones.
template <class T>
constexpr T largest_angle = pick<T>(0x1p20, 0x1p40);

/// What `half_pi` leaves out.
template <class T>
constexpr T half_pi_rest = pick<T>(-1.7151245e-15, -1.4973849048591698e-33);

/// x - count * pi/2, where `count` is a multiple of 1/2.
template <class T>
T less_quarter_turns(T x, T count) {
  const T rough = fma(count, -half_pi<T>.high, x);
  return fma(count, -half_pi_rest<T>, fma(count, -half_pi<T>.low, rough));
}

/// The whole number nearest to `x * per_unit`, with its lowest bits at hand.
template <class T>
class Turns {
 public:
  Turns(T x, Real<T> per_unit) : shifted_(fma(x, per_unit, shifter<T>)) {}

  T count() const { return shifted_ - shifter<T>; }

  /// The sign bit, if `count() + extra` has the bit at `position`.
  Bits<T> sign_from_bit(int position, Bits<T> extra = 0) const {
    return (bits(shifted_) + extra) >> position << sign_position<T>;
  }

  bool odd() const { return (bits(shifted_) & 1) != 0; }

 private:
  T shifted_;
};

template <class T>
struct SineCosine {
  T sine;
  T cosine;

  void store(T* sine_place, T* cosine_place) const {
    *sine_place = sine;
    *cosine_place = cosine;
  }
};

template <class T>
SineCosine<T> rotate(SineCosine<T> start, const Turns<T>& quarters) {
  return {flip_sign(quarters.odd() ? start.cosine : start.sine, quarters.sign_from_bit(1)),
          flip_sign(quarters.odd() ? start.sine : start.cosine, quarters.sign_from_bit(1, 1))};
}

/// For |r| <= pi/4, and in float 0.85: a large angle's count of turns may be one off.
template <class T>
SineCosine<T> sincos_near_zero(T r) {
  const T z = r * r;
  // (sin(r) - r) / r^3 and cos(r), in r^2.
  return {
      fma(r * z,
          polynomial(z, {-0.16666648f, 0.008331745f, -0.00019461509f},
                     {-0.1666666666666663, 0.008333333333321896, -0.00019841269829429887,
                      2.7557313569813715e-06, -2.5050740072487627e-08, 1.5895799372439692e-10}),
          r),
      polynomial(z, {1.0f, -0.5f, 0.041666634f, -0.0013886782f, 2.4374527e-05f},
                 {1.0, -0.5, 0.041666666666666595, -0.0013888888888873331, 2.480158728898849e-05,
                  -2.7557314211278613e-07, 2.0875704385620453e-09, -1.135868621814816e-11})};
}

/// For |x| <= largest_angle.
template <class T>
SineCosine<T> moderate_sincos(T x) {
  const T a = fabs(x);
  const Turns quarters(a, 1 / half_pi<double>.high);
  const auto [sine, cosine] =
      rotate(sincos_near_zero(less_quarter_turns(a, quarters.count())), quarters);
  return {flip_sign(sine, sign_of(x)), cosine};
}

/// For |r| <= 1.71. In float, one polynomial over half a turn is quicker than two over a quarter.
inline float sin_of_half_turn(float r) {
  const float z = r * r;
  // (sin(r) - r) / r^3 in r^2.
  return fma(
      r * z,
      polynomial(z, {-0.16666667f, 0.008333344f, -0.00019841907f, 2.7559408e-06f, -2.4274629e-08f}),
      r);
}

inline float moderate_sin(float x) {
  const float a = fabs(x);
  const Turns halves(a, 1 / pi<double>.high);
  const float r = less_quarter_turns(a, 2 * halves.count());
  return flip_sign(sin_of_half_turn(r), halves.sign_from_bit(0) ^ sign_of(x));
}

inline float moderate_cos(float x) {
  const float a = fabs(x);
  const Turns halves(fma(a, 1 / pi<double>.high, 0.5f), 1);
  const float r = less_quarter_turns(a, fma(halves.count(), 2, -1));
  return flip_sign(sin_of_half_turn(r), halves.sign_from_bit(0));
}

inline double moderate_sin(double x) { return moderate_sincos(x).sine; }
inline double moderate_cos(double x) { return moderate_sincos(x).cosine; }

template <class T>
T moderate_tan(T x) {
  const T a = fabs(x);
  const Turns quarters(a, 1 / half_pi<double>.high);
  const T count = quarters.count();
  // The tangent is steep enough to magnify the rounding of r, so r is a pair.
  Pair<T> r = exact_product(count, -half_pi<T>.low) + fma(count, -half_pi<T>.high, a);
  r.low = fma(count, -half_pi_rest<T>, r.low);
  const T z = r.high * r.high;
  // (tan(r) - r) / r^3 in r^2.
  const T tangent =
      r.high +
      fma(r.high * z,
          polynomial(z,
                     {0.33333394f, 0.13331212f, 0.054216042f, 0.020518698f, 0.012707697f,
                      -0.0021536865f, 0.005422191f},
                     {0.33333333333332765, 0.133333333334163, 0.05396825392587752,
                      0.021869489627799596, 0.00886321890062184, 0.0035922914516810208,
                      0.0014547435635922175, 0.0005951253633091492, 0.00022220088483296014,
                      0.00013689466243582896, -2.690738572835234e-05, 8.993232073544274e-05,
                      -4.5136230495146e-05, 2.0925850683278004e-05}),
          fma(r.low, z, r.low));
  return flip_sign(quarters.odd() ? -1 / tangent : tangent, sign_of(x));
}

/// `moderate`, unless the angle is too large for it.
template <class T>
T for_any_angle(T x, T moderate, double (&host)(double)) {
  if (fabs(x) > largest_angle<T>) [[unlikely]] {
    return static_cast<T>(host(x));
  }
  return moderate;
}

template <class T>
T sin(T x) {
  return for_any_angle(x, moderate_sin(x), __booth_host_sin);
}

template <class T>
T cos(T x) {
  return for_any_angle(x, moderate_cos(x), __booth_host_cos);
}

template <class T>
T tan(T x) {
  return for_any_angle(x, moderate_tan(x), __booth_host_tan);
}

template <class T>
SineCosine<T> sincos(T x) {
  const auto [sine, cosine] = moderate_sincos(x);
  return {for_any_angle(x, sine, __booth_host_sin), for_any_angle(x, cosine, __booth_host_cos)};
}

template <class T>
SineCosine<T> sincospi(T x) {
  const T a = fma(trunc(fabs(x) / 2), -2, fabs(x));
  const Turns quarters(a, 2);
  const T r = fma(quarters.count(), -0.5, a);
  const T z = r * r;
  // sin(pi r) / r less the high word of pi, and cos(pi r), in r^2 for |r| <= 1/4.
  const T sine = fma(r, pi<T>.high,
                     r * polynomial(z, {-9.7078996e-08f, -5.167708f, 2.5497715f, -0.5891246f},
                                    {1.1258872746945006e-16, -5.167712780049954, 2.550164039873329,
                                     -0.5992645289366544, 0.0821458690933347, -0.007370020417426978,
                                     0.00046152588452353093}));
  const SineCosine<T> result =
      rotate({sine, polynomial(z, {1.0f, -4.934802f, 4.058698f, -1.3348167f, 0.22955793f},
                               {1.0, -4.934802200544679, 4.058712126416685, -1.3352627688464112,
                                0.2353306299578545, -0.025806880530947672, 0.001929409334202816,
                                -0.00010332132554074117})},
             quarters);
  // Adding zero makes an exact zero positive.
  return {flip_sign(result.sine + 0, sign_of(x)), result.cosine + 0};
}

template <class T>
T sinpi(T x) {
  return sincospi(x).sine;
}

template <class T>
T cospi(T x) {
  return sincospi(x).cosine;
}

template <class T>
T tanpi(T x) {
  const auto [sine, cosine] = sincospi(x);
  return sine / cosine;
}

/// quarters * pi/2 + lead * (1 + excess).
template <class T>
T angle(Real<T> quarters, T lead, T excess) {
  return fma(quarters, half_pi<T>.high, lead) + fma(lead, excess, quarters * half_pi<T>.low);
}

/// atan(t) / t - 1 for |t| <= 1.
template <class T>
T atan_excess(T t) {
  const T z = t * t;
  return z * polynomial(z,
                        {-0.33333153f, 0.19993769f, -0.14211023f, 0.1066588f, -0.075519525f,
                         0.043208793f, -0.01636605f, 0.0029202239f},
                        {-0.33333333333331855, 0.19999999999754622, -0.14285714271319655,
                         0.1111111067844129, -0.09090901231539109, 0.07692212898181036,
                         -0.0666586017162799, 0.05877306945504674, -0.052392303520829804,
                         0.04673943203296161, -0.04092626503195056, 0.03406764930585206,
                         -0.025826631329770287, 0.016977914078658517, -0.009184498887978464,
                         0.0038559579854159616, -0.0011640710152183275, 0.0002230234161589161,
                         -2.025877648148012e-05});
}

template <class T>
T atan(T x) {
  const T a = fabs(x);
  const bool steep = a > 1;
  const T t = steep ? -1 / a : a;
  return copysign(angle(steep ? 1 : 0, t, atan_excess(t)), x);
}

template <class T>
T atan2(T y, T x) {
  const T rise = fabs(y);
  const T run = fabs(x);
  const bool steep = rise > run;
  T t = (steep ? -run : rise) / (steep ? rise : run);
  t = rise != run ? t : run == 0 ? 0 : 1;
  const T quarters = steep ? 1 : has_sign(x) ? 2 : 0;
  return copysign(angle(quarters, flip_sign(t, sign_of(x)), atan_excess(t)), y);
}

/// `lead * (1 + excess)` is asin(a) up to a = 1/2, and acos(a) after it.
template <class T>
struct Arc {
  bool is_acos;
  T lead;
  T excess;
};

template <class T>
Arc<T> shorter_arc(T a) {
  const bool is_acos = a > T{0.5};
  const T z = is_acos ? fma(a, -0.5, 0.5) : a * a;
  // (asin(t) - t) / t^3 in t^2, for t <= 1/2.
  return {is_acos, is_acos ? 2 * sqrt(z) : a,
          z * polynomial(z, {0.16666752f, 0.0749531f, 0.045469023f, 0.024185468f, 0.042157095f},
                         {0.16666666666665408, 0.07500000000337091, 0.044642856828284116,
                          0.030381959138289064, 0.022371758027001948, 0.017359705025564325,
                          0.013885233565332928, 0.012169220554082198, 0.006527948982192744,
                          0.019528310354707677, -0.016224289849232527, 0.03191227642267402})};
}

template <class T>
T asin(T x) {
  const auto [is_acos, lead, excess] = shorter_arc(fabs(x));
  return copysign(angle(is_acos ? 1 : 0, is_acos ? -lead : lead, excess), x);
}

template <class T>
T acos(T x) {
  const auto [is_acos, lead, excess] = shorter_arc(fabs(x));
  const T quarters = !is_acos ? 1 : has_sign(x) ? 2 : 0;
  return angle(quarters, flip_sign(is_acos ? lead : -lead, sign_of(x)), excess);
}

/// Dividing keeps the right angles exact.
template <class T>
T in_half_turns(T radians) {
  return radians / pi<T>.high;
}

}  // namespace booth::math
