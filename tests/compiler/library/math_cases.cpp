// Every function of the math library, with its exact value from MPFR and its bound. The bounds are
// those of the CUDA C++ Programming Guide or, for what only OpenCL C has, of its specification.
#include "tests/compiler/library/math_cases.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <numbers>

namespace booth {
namespace {

using Exact = std::function<Big(const Arguments&)>;
using std::numbers::ln2;
using std::numbers::pi;

Exact unary(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)) {
  return [=](const Arguments& a) { return Big::of(function, Big(a.x)); };
}

Exact binary(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t)) {
  return [=](const Arguments& a) { return Big::of(function, Big(a.x), Big(a.y)); };
}

Exact with_integer(int (*function)(mpfr_ptr, mpfr_srcptr, long, mpfr_rnd_t)) {
  return [=](const Arguments& a) { return Big::of(function, Big(a.x), std::lround(a.y)); };
}

Exact of_order(int (*function)(mpfr_ptr, long, mpfr_srcptr, mpfr_rnd_t)) {
  return [=](const Arguments& a) {
    return a.y < 0 ? Big(NAN) : Big::of(function, std::lround(a.y), Big(a.x));
  };
}

Exact reciprocal(const Exact& exact) {
  return [=](const Arguments& a) { return 1 / exact(a); };
}

Big root(const Big& x) { return Big::of(mpfr_sqrt, x); }
Big root_of_pi() { return root(Big::of(mpfr_const_pi)); }

/// MPFR makes 1^NaN one, and OpenCL does not.
Big powr(const Arguments& a) {
  return std::isnan(a.y) ? NAN : Big::of(mpfr_powr, Big(a.x), Big(a.y));
}

Big norm(const Arguments& a) {
  return Big::of(mpfr_hypot, Big::of(mpfr_hypot, Big(a.x), Big(a.y)),
                 Big::of(mpfr_hypot, Big(a.z), Big(a.w)));
}

Big erfcx(const Big& x) {
  if (!(x.to_double() > 100)) return Big::of(mpfr_exp, x * x) * Big::of(mpfr_erfc, x);
  Big sum = 1;
  for (int k = 21; k > 0; k -= 2) sum = 1 - sum * k / (2 * x * x);
  return sum / (x * root_of_pi());
}

/// Newton's method on erf, or on log erfc in the tails, which is concave and so cannot diverge.
Big erfinv(const Big& x, double one_less_size) {
  if (!(one_less_size > 0)) return one_less_size == 0 ? x * INFINITY : NAN;
  if (x.to_double() == 0) return x;
  const bool tail = one_less_size < 0.5;
  const Big size = Big::of(mpfr_abs, x);
  Big y = tail ? std::sqrt(-std::log(one_less_size)) : size;
  for (int step = 0; step < 6; ++step) {
    const Big slope = 2 * Big::of(mpfr_exp, -y * y) / root_of_pi();
    const Big value = Big::of(tail ? mpfr_erfc : mpfr_erf, y);
    y = y + (tail ? Big::of(mpfr_log, value / one_less_size) * value : size - value) / slope;
  }
  return x.to_double() < 0 ? -y : y;
}

Big erfcinv(double x) { return erfinv(1 - Big(x), x < 1 ? x : 2 - x); }

Exact bessel_i(int order) {
  return [=](const Arguments& a) -> Big {
    const Big half = Big(a.x) / 2;
    Big term = order == 0 ? 1 : half;
    if (!(std::abs(a.x) < 800)) return term * std::abs(a.x) * INFINITY;
    const Big square = half * half;
    Big sum = term;
    for (int k = 1; k < 25 + 0.8 * std::abs(a.x); ++k) {
      term = term * square / (k * (k + order));
      sum = sum + term;
    }
    return sum;
  };
}

Big log_gamma(const Arguments& a) {
  int sign = 0;
  return Big::of(mpfr_lgamma, &sign, Big(a.x));
}

Big gamma_sign(const Arguments& a) {
  if (a.x <= 0 && a.x == std::trunc(a.x)) return 0;
  int sign = 0;
  Big::of(mpfr_lgamma, &sign, Big(a.x));
  return std::isnan(a.x) ? 1 : sign;
}

Big remquo_bits(const Arguments& a) {
  long quotient = 0;
  const bool defined = !std::isnan(Big::of(mpfr_remquo, &quotient, Big(a.x), Big(a.y)).to_double());
  return defined ? static_cast<double>(quotient % 128) : NAN;
}

Exact saturated(const Exact& whole) {
  return [=](const Arguments& a) {
    return std::isnan(a.x) ? -0x1p63 : std::clamp(whole(a).to_double(), -0x1p63, 0x1p63) + 0.0;
  };
}

/// The cases of one type.
class Table {
 public:
  Table(bool is_float, std::vector<MathCase>& cases) : is_float(is_float), cases_(cases) {}

  template <class Value>
  Value pick(Value for_float, Value for_double) const {
    return is_float ? for_float : for_double;
  }

  /// `$` in the expression is the suffix of the float function, whose name is the case's.
  MathCase& add(std::string expression, std::pair<int, int> bounds, std::vector<Domain> domains,
                Exact exact) {
    for (size_t at = 0; (at = expression.find('$')) != std::string::npos;) {
      expression.replace(at, 1, pick("f", ""));
    }
    const size_t end = expression.find('(', 1);
    const size_t start = expression.find_last_of(" (", end - 1) + 1;
    return cases_.emplace_back(MathCase{.name = expression.substr(start, end - start),
                                        .is_float = is_float,
                                        .expression = expression,
                                        .domains = std::move(domains),
                                        .exact = std::move(exact),
                                        .bound = pick(bounds.first, bounds.second)});
  }

  const bool is_float;
  /// Of the largest number and the smallest denormal, in octaves.
  const double top = pick(128, 1024);
  const double bottom = pick(-150, -1075);

 private:
  std::vector<MathCase>& cases_;
};

void add_exponentials(Table& table) {
  const auto octaves = [&](double unit) -> Domain {
    return {table.bottom * unit,
            table.top * unit,
            {-unit / 2, unit / 2, 1.5 * unit, table.top * unit, table.bottom * unit}};
  };
  table.add("exp$(x)", {2, 1}, {octaves(ln2)}, unary(mpfr_exp));
  table.add("exp2$(x)", {2, 1}, {octaves(1)}, unary(mpfr_exp2));
  table.add("exp10$(x)", {2, 1}, {octaves(std::log10(2))}, unary(mpfr_exp10));
  table.add("expm1$(x)", {1, 1}, {{-40, 40, octaves(ln2).hard_spots}}, unary(mpfr_expm1));

  const Domain positive = {0, 4, {1, std::sqrt(0.5), std::sqrt(2), 10, 1000}};
  table.add("log$(x)", {1, 1}, {positive}, unary(mpfr_log));
  table.add("log2$(x)", {1, 1}, {positive}, unary(mpfr_log2));
  table.add("log10$(x)", {2, 1}, {positive}, unary(mpfr_log10));
  table.add("log1p$(x)", {1, 1}, {{-1, 3, {-1, -0.2929, 0.4142}}}, unary(mpfr_log1p));

  const Domain hyperbolic = {-10, 10, {0.625, 0.9, 1, (table.top + 1) * ln2}};
  table.add("sinh$(x)", {3, 2}, {hyperbolic}, unary(mpfr_sinh));
  table.add("cosh$(x)", {2, 1}, {hyperbolic}, unary(mpfr_cosh));
  table.add("tanh$(x)", {2, 1}, {hyperbolic}, unary(mpfr_tanh));
  table.add("asinh$(x)", {3, 3}, {{-4, 4, {0x1p28, 0x1p57}}}, unary(mpfr_asinh));
  table.add("acosh$(x)", {4, 3}, {{1, 4, {1, 0x1p28, 0x1p57}}}, unary(mpfr_acosh));
  table.add("atanh$(x)", {3, 2}, {{-1, 1, {-1, 1}}}, unary(mpfr_atanh));
}

void add_powers(Table& table) {
  // Bases near sqrt(2) with exponents near overflow are the hardest.
  const Domain base = {0, 3, {1, -1, -2, std::sqrt(0.5), std::sqrt(2)}};
  const Domain exponent = {-2 * table.top, 2 * table.top, {2, 3, -3, 0.5, 1e6}};
  const Domain integer = {-40, 40, {INT_MIN, INT_MAX, 16777217}, true};
  table.add("pow$(x, y)", {4, 2}, {base, exponent}, binary(mpfr_pow));
  table.add("powr$(x, y)", {16, 16}, {base, exponent}, powr);
  table.add("pown$(x, (int)y)", {16, 16}, {base, integer}, with_integer(mpfr_pow_si));
  table.add("rootn$(x, (int)y)", {16, 16}, {base, integer}, with_integer(mpfr_rootn_si));

  const Domain any = {-30, 30, {1, 8, 27}};
  table.add("sqrt$(x)", {0, 0}, {{0, 4}}, unary(mpfr_sqrt));
  table.add("rsqrt$(x)", {2, 1}, {{0, 4, {1, 4}}}, reciprocal(unary(mpfr_sqrt)));
  table.add("cbrt$(x)", {1, 1}, {any}, unary(mpfr_cbrt));
  table.add("rcbrt$(x)", {1, 1}, {any}, reciprocal(unary(mpfr_cbrt)));
  table.add("hypot$(x, y)", {3, 2}, {any, any}, norm);
  table.add("rhypot$(x, y)", {2, 1}, {any, any}, reciprocal(norm));
  table.add("norm3d$(x, y, z)", {3, 2}, {any, any, any}, norm);
  table.add("rnorm3d$(x, y, z)", {2, 1}, {any, any, any}, reciprocal(norm));
  table.add("norm4d$(x, y, z, w)", {3, 2}, {any, any, any, any}, norm);
  table.add("rnorm4d$(x, y, z, w)", {2, 1}, {any, any, any, any}, reciprocal(norm));
  // CUDA gives no bound for these two.
  table.add("norm$(4, all)", {3, 2}, {any, any, any, any}, norm);
  table.add("rnorm$(4, all)", {2, 1}, {any, any, any, any}, reciprocal(norm));
}

void add_trigonometry(Table& table) {
  const Domain angle = {
      -100,
      100,
      {pi / 4, pi / 2, pi, 1.5 * pi, 29 * pi / 2, 161 * pi / 2, 3e5 * pi, 0x1p20, 0x1p40}};
  table.add("sin$(x)", {2, 2}, {angle}, unary(mpfr_sin));
  table.add("cos$(x)", {2, 2}, {angle}, unary(mpfr_cos));
  table.add("tan$(x)", {4, 2}, {angle}, unary(mpfr_tan));
  table.add("(sincos$(x, &spare, &y), spare)", {2, 2}, {angle}, unary(mpfr_sin));
  table.add("(sincos$(x, &y, &spare), spare)", {2, 2}, {angle}, unary(mpfr_cos));

  const Domain turns = {-4, 4, {0.25, 0.5, 1, -1.5, 0x1p22, 0x1p23, 0x1p51, 0x1p52}};
  table.add("sinpi$(x)", {1, 2}, {turns}, unary(mpfr_sinpi));
  table.add("cospi$(x)", {1, 2}, {turns}, unary(mpfr_cospi));
  table.add("tanpi$(x)", {6, 6}, {turns}, unary(mpfr_tanpi));
  table.add("(sincospi$(x, &spare, &y), spare)", {1, 2}, {turns}, unary(mpfr_sinpi));
  table.add("(sincospi$(x, &y, &spare), spare)", {1, 2}, {turns}, unary(mpfr_cospi));

  const Domain unit = {-1, 1, {-1, -0.5, 0.5, 1}};
  const Domain slope = {-4, 4, {1}};
  table.add("asin$(x)", {2, 2}, {unit}, unary(mpfr_asin));
  table.add("acos$(x)", {2, 2}, {unit}, unary(mpfr_acos));
  table.add("atan$(x)", {2, 2}, {slope}, unary(mpfr_atan));
  table.add("atan2$(x, y)", {3, 2}, {slope, slope}, binary(mpfr_atan2));
  table.add("asinpi$(x)", {5, 5}, {unit}, unary(mpfr_asinpi));
  table.add("acospi$(x)", {5, 5}, {unit}, unary(mpfr_acospi));
  table.add("atanpi$(x)", {5, 5}, {slope}, unary(mpfr_atanpi));
  table.add("atan2pi$(x, y)", {6, 6}, {slope, slope}, binary(mpfr_atan2pi));
}

void add_error_functions(Table& table) {
  const double limit = table.pick(10.125, 27.375);
  table.add("erf$(x)", {2, 2}, {{-6, 6, {1, 4}}}, unary(mpfr_erf));
  table.add("erfc$(x)", {4, 5}, {{-4, limit, {limit}}}, unary(mpfr_erfc));
  table.add("erfcx$(x)", {4, 4}, {{-limit, 2 * limit, {limit}}},
            [](const Arguments& a) { return erfcx(a.x); });
  table.add("normcdf$(x)", {5, 5}, {{-1.5 * limit, 6}},
            [](const Arguments& a) { return Big::of(mpfr_erfc, -a.x / root(2)) / 2; });
  table.add("erfinv$(x)", {2, 5}, {{-1, 1, {-1, 0.99876, 1}}},
            [](const Arguments& a) { return erfinv(a.x, 1 - std::abs(a.x)); });
  table.add("erfcinv$(x)", {4, 6}, {{0, 2, {0, 0.00124, 1, 2}}},
            [](const Arguments& a) { return erfcinv(a.x); });
  table.add("normcdfinv$(x)", {5, 8}, {{0, 1, {0, 0.00062, 0.5, 1}}},
            [](const Arguments& a) { return 0 - root(2) * erfcinv(2 * a.x); });
}

void add_gamma(Table& table) {
  const double overflow = table.pick(35.04, 171.62);
  const Domain near = {-12, 12, {-3, -2.457, -1, -0.5, 0.5, 1, 1.5, 2, 2.5, 7.5}};
  table.add("tgamma$(x)", {5, 10}, {near}, unary(mpfr_gamma));
  table.add("tgamma$(x)", {5, 10}, {{-1.2 * overflow, overflow, {overflow}}}, unary(mpfr_gamma));

  // Among its negative zeros CUDA promises nothing, so the bound there is our own.
  const auto among_zeros = [is_float = table.is_float](const Arguments& a) {
    const bool inside = a.x < -2.2637 && a.x > (is_float ? -10.001 : -23.0001);
    return !inside ? 0 : is_float ? 0x1p-22 : 0x1p-51;
  };
  table.add("lgamma$(x)", {6, 4}, {near}, log_gamma).absolute_bound = among_zeros;
  table.add("lgamma$_r(x, &integer)", {6, 4}, {{-1000, 1000}}, log_gamma).absolute_bound =
      among_zeros;
  table.add("(lgamma$_r(x, &integer), integer)", {0, 0}, {near}, gamma_sign);
}

void add_bessel(Table& table) {
  // CUDA allows 2.2e-6 and 5e-12.
  const double absolute = table.pick(1e-7, 2e-15);
  const auto add = [&](const char* expression, std::vector<double> zeros, const Exact& exact) {
    zeros.push_back(8);
    table.add(expression, {9, 7}, {{-1, 12, zeros}}, exact).absolute_bound =
        [=](const Arguments& a) { return std::abs(a.x) < 8 ? 0 : absolute; };
  };
  add("j0$(x)", {2.404825557695773, 5.520078110286311, 1.5, 4, 6.5}, unary(mpfr_j0));
  add("j1$(x)", {3.8317059702075125, 7.015586669815619, 2.25, 5.25}, unary(mpfr_j1));
  add("y0$(x)", {0.8935769662791675, 3.957678419314858, 7.086051060301773, 0.625}, unary(mpfr_y0));
  add("y1$(x)", {2.197141326031017, 5.429681040794135, 1.5, 3.5, 6.5}, unary(mpfr_y1));

  // CUDA has no bound for most orders of these.
  const auto oscillating = [=](const Arguments& a) { return std::abs(a.x) < a.y ? 0 : absolute; };
  table.add("jn$((int)y, x)", {2, 2}, {{-200, 200}, {-1, 12, {128}, true}}, of_order(mpfr_jn))
      .absolute_bound = [=](const Arguments&) { return absolute; };
  table.add("yn$((int)y, x)", {2, 64}, {{0, 40}, {-1, 12, {20}, true}}, of_order(mpfr_yn))
      .absolute_bound = oscillating;

  const Domain growing = {-20, 20, {8, table.pick(91.9, 713.98)}};
  table.add("cyl_bessel_i0$(x)", {6, 6}, {growing}, bessel_i(0));
  table.add("cyl_bessel_i1$(x)", {6, 6}, {growing}, bessel_i(1));
}

void add_rounding(Table& table) {
  const Domain halves = {-10, 10, {0.5, -0.5, 1.5, 2.5, 0x1p22, 0x1p23, 0x1p51, 0x1p52, 0x1p63}};
  const auto add = [&](const char* expression, const Exact& exact) {
    table.add(expression, {0, 0}, {halves}, exact);
  };
  add("floor$(x)", unary(mpfr_rint_floor));
  add("ceil$(x)", unary(mpfr_rint_ceil));
  add("trunc$(x)", unary(mpfr_rint_trunc));
  add("round$(x)", unary(mpfr_rint_round));
  add("rint$(x)", unary(mpfr_rint));
  add("nearbyint$(x)", unary(mpfr_rint));
  add("lrint$(x)", saturated(unary(mpfr_rint)));
  add("llrint$(x)", saturated(unary(mpfr_rint)));
  add("lround$(x)", saturated(unary(mpfr_rint_round)));
  add("llround$(x)", saturated(unary(mpfr_rint_round)));
  add("modf$(x, &spare)", unary(mpfr_frac));
  add("(modf$(x, &spare), spare)", unary(mpfr_rint_trunc));
  add("(fract$(x, &spare), spare)", unary(mpfr_rint_floor));
  add("fract$(x, &spare)", [below_one = table.pick(1 - 0x1p-24, 1 - 0x1p-53)](const Arguments& a) {
    if (a.x == 0 || std::isinf(a.x)) return Big(std::copysign(0, a.x));
    const Big fraction = Big(a.x) - std::floor(a.x);
    return fraction.to_double() > below_one ? below_one : fraction;
  });
}

/// Where MPFR has no such function, glibc's exact one is the reference.
void add_parts(Table& table) {
  const Domain any = {-10, 10, {1, 2, -2}};
  const Domain exponent = {-2200, 2200, {INT_MIN, INT_MAX, table.top, table.bottom}, true};
  const auto add = [&](const char* expression, std::vector<Domain> domains, const Exact& exact) {
    return &table.add(expression, {0, 0}, std::move(domains), exact);
  };
  add("fabs$(x)", {any}, unary(mpfr_abs));
  add("nan$(\"\")", {any}, [](const Arguments&) { return NAN; });
  add("logb$(x)", {any}, [](const Arguments& a) { return std::logb(a.x); });
  add("ilogb$(x)", {any},
      [](const Arguments& a) { return std::isnan(a.x) ? INT_MIN : std::ilogb(a.x); });
  add("frexp$(x, &integer)", {any}, [](const Arguments& a) {
    int ignored = 0;
    return std::frexp(a.x, &ignored);
  });
  add("(frexp$(x, &integer), integer)", {any},
      [](const Arguments& a) { return std::isfinite(a.x) && a.x != 0 ? std::ilogb(a.x) + 1 : 0; });
  add("ldexp$(x, (int)y)", {any, exponent}, with_integer(mpfr_mul_2si));
  add("scalbn$(x, (int)y)", {any, exponent}, with_integer(mpfr_mul_2si));
  add("scalbln$(x, (long)y)", {any, {-300, 300, {-0x1p40, 0x1p40}, true}},
      with_integer(mpfr_mul_2si));

  add("copysign$(x, y)", {any, any}, [](const Arguments& a) { return std::copysign(a.x, a.y); });
  add("nextafter$(x, y)", {any, any}, [is_float = table.is_float](const Arguments& a) {
    return is_float ? std::nextafterf(a.x, a.y) : std::nextafter(a.x, a.y);
  });
  add("fdim$(x, y)", {any, any}, binary(mpfr_dim));
  add("fmin$(x, y)", {any, any}, binary(mpfr_min))->any_zero = true;
  add("fmax$(x, y)", {any, any}, binary(mpfr_max))->any_zero = true;
  add("minmag$(x, y)", {any, any}, [](const Arguments& a) { return fminmag(a.x, a.y); })->any_zero =
      true;
  add("maxmag$(x, y)", {any, any}, [](const Arguments& a) { return fmaxmag(a.x, a.y); })->any_zero =
      true;

  const std::vector<Domain> division = {{-1000, 1000, {3, 5, 0x1p23, 0x1p52}}, any};
  add("fmod$(x, y)", division, binary(mpfr_fmod));
  add("remainder$(x, y)", division, binary(mpfr_remainder));
  add("remquo$(x, y, &integer)", division, binary(mpfr_remainder));
  add("(isnan(remquo$(x, y, &integer)) ? NAN : integer)", division, remquo_bits)->name =
      table.pick("remquof", "remquo");
}

void add_rounding_mode(Table& table, const std::string& suffix, mpfr_rnd_t rounding) {
  const Domain any = {
      -4, 4, {1, -1, 3, table.pick(0x1p-70, 0x1p-530), table.pick(0x1p64, 0x1p512)}};
  const auto add = [&](const std::string& name, size_t count, const Exact& exact) {
    const std::string arguments = std::string("x, y, z").substr(0, 3 * count - 2);
    table.add(name + suffix + "(" + arguments + ")", {0, 0}, {count, any}, exact).rounding =
        rounding;
  };
  // The precision is what makes the sum exact, so that it is rounded only once.
  const Exact fused = [](const Arguments& a) {
    const mpfr_prec_t usual = mpfr_get_default_prec();
    mpfr_set_default_prec(4400);
    Big sum = Big::of(mpfr_fma, Big(a.x), Big(a.y), Big(a.z));
    mpfr_set_default_prec(usual);
    return sum;
  };
  const std::string prefix = table.pick("__f", "__d");
  add(prefix + "add", 2, binary(mpfr_add));
  add(prefix + "sub", 2, binary(mpfr_sub));
  add(prefix + "mul", 2, binary(mpfr_mul));
  add(prefix + "div", 2, binary(mpfr_div));
  add(prefix + "rcp", 1, [](const Arguments& a) { return 1 / Big(a.x); });
  add(prefix + "sqrt", 1, unary(mpfr_sqrt));
  add(table.pick("__fmaf", "__fma"), 3, fused);
  if (table.is_float) add("__fmaf_ieee", 3, fused);
  if (rounding == MPFR_RNDN) table.add("fma$(x, y, z)", {0, 0}, {3, any}, fused);
}

/// Those that are the plain functions by another name are held to the plain functions' bounds.
void add_fast_intrinsics(Table& table) {
  const auto add = [&](const char* expression, int bound, std::vector<Domain> domains,
                       const Exact& exact) {
    return &table.add(expression, {bound, 0}, std::move(domains), exact);
  };
  const Domain any = {-10, 10, {0, 1}};
  add("__expf(x)", 2, {{-104, 89}}, unary(mpfr_exp))->absolute_bound = [](const Arguments& a) {
    const auto value = static_cast<float>(std::exp(a.x));
    return (2 + std::floor(1.173 * std::abs(a.x))) * (std::nextafter(value, INFINITY) - value);
  };
  // CUDA defines it as exp2f(y * __log2f(x)), with the errors and special values that follow.
  add("__powf(x, y)", 2, {{0, 4}, any}, powr)->absolute_bound = [](const Arguments& a) {
    return (3 + 3 * std::abs(a.y * std::log2(a.x))) * (0x1p-23 * std::pow(a.x, a.y) + 0x1p-149);
  };
  add("__exp10f(x)", 2, {any}, unary(mpfr_exp10));
  add("__logf(x)", 1, {any}, unary(mpfr_log));
  add("__log2f(x)", 1, {any}, unary(mpfr_log2));
  add("__log10f(x)", 2, {any}, unary(mpfr_log10));
  add("__sinf(x)", 2, {any}, unary(mpfr_sin));
  add("__cosf(x)", 2, {any}, unary(mpfr_cos));
  add("__tanf(x)", 4, {any}, unary(mpfr_tan));
  add("(__sincosf(x, &spare, &y), spare)", 2, {any}, unary(mpfr_sin));
  add("(__sincosf(x, &y, &spare), spare)", 2, {any}, unary(mpfr_cos));
  add("__tanhf(x)", 2, {any}, unary(mpfr_tanh));
  add("__fdividef(x, y)", 0, {any, any}, binary(mpfr_div));
  add("fdividef(x, y)", 0, {any, any}, binary(mpfr_div));
  add("__frsqrt_rn(x)", 0, {{0, 4}}, reciprocal(unary(mpfr_sqrt)));
  add("__saturatef(x)", 0, {any}, [](const Arguments& a) { return a.x > 0 ? fmin(a.x, 1) : 0; });
}

std::vector<MathCase> all_cases() {
  std::vector<MathCase> cases;
  for (const bool is_float : {true, false}) {
    Table table(is_float, cases);
    add_exponentials(table);
    add_powers(table);
    add_trigonometry(table);
    add_error_functions(table);
    add_gamma(table);
    add_bessel(table);
    add_rounding(table);
    add_parts(table);
    add_rounding_mode(table, "_rn", MPFR_RNDN);
    add_rounding_mode(table, "_rz", MPFR_RNDZ);
    add_rounding_mode(table, "_ru", MPFR_RNDU);
    add_rounding_mode(table, "_rd", MPFR_RNDD);
    if (is_float) add_fast_intrinsics(table);
  }
  return cases;
}

}  // namespace

const std::vector<MathCase>& math_cases() {
  static const std::vector<MathCase> cases = all_cases();
  return cases;
}

}  // namespace booth
