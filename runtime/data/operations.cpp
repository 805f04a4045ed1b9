#include "runtime/data/operations.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <type_traits>

namespace booth {
namespace {

template <class Function>
constexpr size_t arity_of = std::is_invocable_v<Function, double>           ? 1
                            : std::is_invocable_v<Function, double, double> ? 2
                                                                            : 3;

template <class Function, class Real>
Real call(Real first, [[maybe_unused]] Real second, [[maybe_unused]] Real third) {
  if constexpr (arity_of<Function> == 1) {
    return Function()(first);
  } else if constexpr (arity_of<Function> == 2) {
    return Function()(first, second);
  } else {
    return Function()(first, second, third);
  }
}

template <class Function>
void apply(std::array<const double*, 3> operands, double* results, size_t count) {
  for (size_t at = 0; at < count; ++at) {
    results[at] = call<Function>(operands[0][at], operands[1][at], operands[2][at]);
  }
}

template <class Function>
constexpr Operation real(std::string_view name, Function) {
  return {name, arity_of<Function>, apply<Function>, nullptr};
}

template <class Function>
constexpr Operation whole(std::string_view name, Function) {
  return {name, arity_of<Function>, apply<Function>, call<Function, Number>};
}

// Takes the sign of the divisor, as Python's % does.
constexpr auto floored_remainder = [](auto a, auto b) {
  const auto remainder = std::fmod(a, b);
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
};

// C's fmod takes a step for each bit of the quotient; `i % n` is too common for that.
constexpr auto truncated_remainder = [](auto a, auto b) -> decltype(a) {
  if (a > 0 && b >= 1 && a < exact_double_limit && b < exact_double_limit) {
    const auto whole_a = static_cast<int64_t>(a), whole_b = static_cast<int64_t>(b);
    if (whole_a == a && whole_b == b) return whole_a % whole_b;
  }
  return std::fmod(a, b);
};

// On whole numbers in two's complement, wide enough for both i64 and u64; otherwise NaN.
template <class Combine>
constexpr auto bitwise = [](auto a, auto b) -> decltype(a) {
  const auto has_bits = [](auto value) {
    return std::abs(value) <= 0x1p64 && std::trunc(value) == value;
  };
  if (!has_bits(a) || !has_bits(b)) return std::numeric_limits<double>::quiet_NaN();
  return Combine()(static_cast<__int128_t>(a), static_cast<__int128_t>(b));
};

constexpr auto power = [](auto a, auto b) { return b == 2 ? a * a : std::pow(a, b); };
constexpr auto smaller = [](auto a, auto b) { return a < b || std::isnan(a) ? a : b; };
constexpr auto larger = [](auto a, auto b) { return a > b || std::isnan(a) ? a : b; };
constexpr auto magnitude = [](auto a) { return std::abs(a); };

constexpr Operation operations[] = {
    whole("+", [](auto a, auto b) { return a + b; }),
    whole("-", [](auto a, auto b) { return a - b; }),
    whole("*", [](auto a, auto b) { return a * b; }),
    whole("/", [](auto a, auto b) { return a / b; }),
    whole("//", [](auto a, auto b) { return std::floor(a / b); }),
    whole("%", truncated_remainder),
    whole("**", power),
    whole("<<", [](auto a, auto b) { return a * std::exp2(b); }),
    whole(">>", [](auto a, auto b) { return std::floor(a / std::exp2(b)); }),
    whole("&", bitwise<std::bit_and<>>),
    whole("|", bitwise<std::bit_or<>>),
    whole("xor", bitwise<std::bit_xor<>>),
    whole("<", [](auto a, auto b) { return a < b; }),
    whole("<=", [](auto a, auto b) { return a <= b; }),
    whole(">", [](auto a, auto b) { return a > b; }),
    whole(">=", [](auto a, auto b) { return a >= b; }),
    whole("==", [](auto a, auto b) { return a == b; }),
    whole("!=", [](auto a, auto b) { return a != b; }),
    real("and", [](double a, double b) { return a != 0 && b != 0; }),
    real("or", [](double a, double b) { return a != 0 || b != 0; }),
    real("not", [](double a) { return a == 0; }),
    whole("negate", [](auto a) { return -a; }),
    whole("where", [](auto a, auto b, auto c) { return a != 0 ? b : c; }),
    whole("abs", magnitude),
    whole("fabs", magnitude),
    whole("min", smaller),
    whole("max", larger),
    whole("clamp", [](auto a, auto b, auto c) { return smaller(larger(a, b), c); }),
    whole("floor", [](auto a) { return std::floor(a); }),
    whole("ceil", [](auto a) { return std::ceil(a); }),
    whole("trunc", [](auto a) { return std::trunc(a); }),
    whole("round", [](auto a) { return std::round(a); }),
    whole("rint", [](auto a) { return std::rint(a); }),
    whole("fmod", truncated_remainder),
    whole("mod", floored_remainder),
    whole("pow", power),
    real("fmin", [](double a, double b) { return std::fmin(a, b); }),
    real("fmax", [](double a, double b) { return std::fmax(a, b); }),
    real("fma", [](double a, double b, double c) { return std::fma(a, b, c); }),
    real("sign", [](double a) { return a > 0 ? 1 : (a < 0 ? -1 : a); }),
    real("copysign", [](double a, double b) { return std::copysign(a, b); }),
    real("isnan", [](double a) { return std::isnan(a); }),
    real("isinf", [](double a) { return std::isinf(a); }),
    real("isfinite", [](double a) { return std::isfinite(a); }),
    real("f32", [](double a) { return static_cast<float>(a); }),
    real("sqrt", [](double a) { return std::sqrt(a); }),
    real("rsqrt", [](double a) { return 1 / std::sqrt(a); }),
    real("cbrt", [](double a) { return std::cbrt(a); }),
    real("hypot", [](double a, double b) { return std::hypot(a, b); }),
    real("exp", [](double a) { return std::exp(a); }),
    real("exp2", [](double a) { return std::exp2(a); }),
    real("exp10", [](double a) { return std::pow(10.0, a); }),
    real("expm1", [](double a) { return std::expm1(a); }),
    real("log", [](double a) { return std::log(a); }),
    real("log2", [](double a) { return std::log2(a); }),
    real("log10", [](double a) { return std::log10(a); }),
    real("log1p", [](double a) { return std::log1p(a); }),
    real("sin", [](double a) { return std::sin(a); }),
    real("cos", [](double a) { return std::cos(a); }),
    real("tan", [](double a) { return std::tan(a); }),
    real("asin", [](double a) { return std::asin(a); }),
    real("acos", [](double a) { return std::acos(a); }),
    real("atan", [](double a) { return std::atan(a); }),
    real("atan2", [](double a, double b) { return std::atan2(a, b); }),
    real("sinh", [](double a) { return std::sinh(a); }),
    real("cosh", [](double a) { return std::cosh(a); }),
    real("tanh", [](double a) { return std::tanh(a); }),
    real("asinh", [](double a) { return std::asinh(a); }),
    real("acosh", [](double a) { return std::acosh(a); }),
    real("atanh", [](double a) { return std::atanh(a); }),
    real("erf", [](double a) { return std::erf(a); }),
    real("erfc", [](double a) { return std::erfc(a); }),
    real("tgamma", [](double a) { return std::tgamma(a); }),
    real("lgamma", [](double a) { return std::lgamma(a); }),
    real("j0", [](double a) { return j0(a); }),
    real("j1", [](double a) { return j1(a); }),
    real("y0", [](double a) { return y0(a); }),
    real("y1", [](double a) { return y1(a); }),
};

}  // namespace

std::span<const Operation> all_operations() { return operations; }

const Operation* find_operation(std::string_view name) {
  const auto* const found = std::ranges::find(operations, name, &Operation::name);
  return found == std::end(operations) ? nullptr : found;
}

Number apply_to_numbers(const Operation& operation, const std::array<Number, 3>& operands) {
  std::array<double, 3> rounded{};
  std::ranges::copy(operands, rounded.begin());
  double result = 0;
  operation.apply({rounded.data(), &rounded[1], &rounded[2]}, &result, 1);
  if (operation.exact == nullptr) return result;

  const auto is_large = [](Number value) { return std::abs(value) >= exact_double_limit; };
  const auto is_integer = [](Number value) {
    return is_whole(value) && std::abs(value) <= 0x1p64L;
  };
  // With one operand, as in floor(a / b), the fraction that the division kept must count.
  const bool loses_digits =
      operation.arity == 1 || ((is_large(result) || std::ranges::any_of(operands, is_large)) &&
                               std::ranges::all_of(operands, is_integer));
  if (!loses_digits) return result;
  const Number exact = operation.exact(operands[0], operands[1], operands[2]);
  return std::abs(exact) <= 0x1p64L ? exact : result;
}

}  // namespace booth
