#include "tests/compiler/library/math_samples.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <limits>
#include <random>

namespace booth {
namespace {

template <class T>
std::vector<double> special_values(const Domain& domain) {
  using Limits = std::numeric_limits<T>;
  std::vector<double> sizes = {0, 1, 2, 3};
  if (!domain.whole) {
    sizes.insert(sizes.end(), {0.5, Limits::denorm_min(), Limits::min(), Limits::max(),
                               Limits::infinity(), Limits::quiet_NaN()});
  }
  std::vector<double> values;
  for (const double size : sizes) values.insert(values.end(), {size, -size});
  return values;
}

template <class T>
class Sampler {
 public:
  double draw(const Domain& domain) {
    const double inside = domain.low + (domain.high - domain.low) * unit();
    const auto kind = random_() % 8;
    if (domain.whole) return whole(kind == 0 ? one_of(domain.hard_spots) : inside);
    if (kind == 0) return any_bits();
    if (kind == 1) return static_cast<T>(std::ldexp(inside, -below(30)));
    if (kind == 2) return static_cast<T>(std::ldexp(inside, below(digits)));
    if (kind == 3 && !domain.hard_spots.empty()) return beside(one_of(domain.hard_spots));
    return static_cast<T>(inside);
  }

  double one_of(const std::vector<double>& values) { return values[below(values.size())]; }

 private:
  static constexpr int digits = std::numeric_limits<T>::digits;

  double unit() { return std::ldexp(static_cast<double>(random_() >> 11), -53); }
  int below(size_t limit) { return static_cast<int>(random_() % limit); }

  /// Rounded toward zero, so that the largest int does not become a float past it.
  static double whole(double value) {
    const auto rounded = static_cast<T>(std::round(value));
    return std::abs(rounded) > std::abs(std::round(value)) ? std::nextafter(rounded, T{0})
                                                           : rounded;
  }

  double any_bits() {
    using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    const T value = std::bit_cast<T>(static_cast<Bits>(random_()));
    return std::isnan(value) ? NAN : value;
  }

  /// At every distance, down to the spot itself.
  double beside(double spot) {
    const double offset = std::ldexp(unit() - 0.5, -below(digits + 4));
    return static_cast<T>(spot + offset * (spot == 0 ? 1 : spot));
  }

  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): failures must repeat.
};

constexpr double Arguments::* slots[] = {&Arguments::x, &Arguments::y, &Arguments::z,
                                         &Arguments::w};

template <class T>
std::vector<Arguments> arguments_for(const std::vector<Domain>& domains, size_t count) {
  Sampler<T> sampler;
  // Every pair of special values, with any in the later places.
  std::vector<Arguments> all;
  for (const double x : special_values<T>(domains[0])) {
    for (const double y : domains.size() > 1 ? special_values<T>(domains[1]) : std::vector{0.0}) {
      Arguments& arguments = all.emplace_back(Arguments{x, y});
      for (size_t slot = 2; slot < domains.size(); ++slot) {
        arguments.*slots[slot] = sampler.one_of(special_values<T>(domains[slot]));
      }
    }
  }
  for (size_t index = 0; index < count; ++index) {
    Arguments& arguments = all.emplace_back();
    for (size_t slot = 0; slot < domains.size(); ++slot) {
      arguments.*slots[slot] = sampler.draw(domains[slot]);
    }
  }
  return all;
}

double ulp_of(double value, bool is_float) {
  const int exponent = std::max(std::ilogb(value), is_float ? -126 : -1022);
  return std::ldexp(1, exponent - (is_float ? 23 : 52));
}

/// Its place among all the numbers of its type, in order.
int64_t rank_of(double value, bool is_float) {
  const double size = std::abs(value);
  const int64_t rank =
      is_float ? std::bit_cast<int32_t>(static_cast<float>(size)) : std::bit_cast<int64_t>(size);
  return value < 0 ? -rank : rank;
}

bool within_steps(const MathCase& function, const Sample& sample, double result) {
  if (std::isnan(sample.correct) || std::isnan(result)) {
    return std::isnan(sample.correct) && std::isnan(result);
  }
  if (std::signbit(sample.correct) != std::signbit(result)) {
    return function.any_zero && result == sample.correct;
  }
  const bool is_special = (sample.correct == 0 || std::isinf(sample.correct)) && sample.excess == 0;
  const int64_t steps =
      rank_of(result, function.is_float) - rank_of(sample.correct, function.is_float);
  return std::abs(steps) <= (is_special ? 0 : function.bound);
}

}  // namespace

std::vector<Sample> samples_for(const MathCase& function, size_t count) {
  mpfr_set_default_prec(128);
  mpfr_set_default_rounding_mode(function.rounding);
  std::vector<Sample> samples;
  for (const Arguments& arguments : function.is_float
                                        ? arguments_for<float>(function.domains, count)
                                        : arguments_for<double>(function.domains, count)) {
    const Big exact = function.exact(arguments);
    const double correct = function.is_float ? exact.to_float() : exact.to_double();
    const double excess = ((exact - correct) / ulp_of(correct, function.is_float)).to_double();
    samples.push_back({arguments, correct, std::isnan(excess) ? 0 : excess});
  }
  return samples;
}

Verdict judge(const MathCase& function, std::span<const Sample> samples,
              std::span<const double> results) {
  Verdict verdict;
  for (size_t index = 0; index < samples.size(); ++index) {
    const auto& [arguments, correct, excess] = samples[index];
    const double result = results[index];
    const double allowed = function.absolute_bound ? function.absolute_bound(arguments) : 0;
    const double ulp = ulp_of(correct, function.is_float);
    const double ulps = std::abs((result - correct) / ulp - excess);
    const bool close = within_steps(function, samples[index], result);
    if (std::isfinite(ulps)) {
      double& worst = allowed > 0 ? verdict.worst_absolute : verdict.worst_ulps;
      worst = std::max(worst, allowed > 0 ? (close ? 0 : ulps * ulp) : ulps);
    }
    if (close || (allowed > 0 && ulps * ulp <= allowed) || !verdict.failure.empty()) continue;
    verdict.failure = fmt::format("{} of {:a}, {:a}, {:a}, {:a} is {:a}, not {:a}: {:.2f} ulps",
                                  function.expression, arguments.x, arguments.y, arguments.z,
                                  arguments.w, result, correct, ulps);
  }
  return verdict;
}

}  // namespace booth
