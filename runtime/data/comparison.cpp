#include "runtime/data/comparison.h"

#include <cfloat>

#include "runtime/data/element.h"

namespace booth {
namespace {

class Comparer {
 public:
  Comparer(ScalarType type, const Tolerance& tolerance)
      : floats_(is_float(type)),
        abs_(tolerance.abs.value_or(0)),
        rel_(tolerance.rel.value_or(0)),
        ulp_(tolerance.ulp.value_or(0)) {
    if (!floats_) return;
    least_normal_ = std::ldexp(1.0, float_format(type).least_exponent);
    epsilon_ = std::ldexp(1.0, 1 - float_format(type).digits);
  }

  void add(const ValueBlock& results, const ValueBlock& expected) {
    const bool exact = !floats_ && (results.has_exact || expected.has_exact);
    for (size_t at = 0; at < results.count; ++at) {
      const double result = results.values[at], wanted = expected.values[at];
      double difference = std::abs(result - wanted), bound = 0;
      if (std::isfinite(result) && std::isfinite(wanted)) {
        if (exact) difference = static_cast<double>(std::abs(results.at(at) - expected.at(at)));
        bound = add_finite(results.first + at, std::abs(wanted), difference);
        if (difference <= bound) continue;
      } else {
        if (add_unusual(result, wanted, expected.at(at))) continue;
        difference = HUGE_VAL;
      }
      add_mismatch({results.first + at, results.at(at), expected.at(at), difference, bound});
    }
  }

  Comparison found;

 private:
  // The distance between neighbouring values of the result's type, around `magnitude`.
  double spacing(double magnitude) const {
    if (!floats_) return 1;
    const auto power = std::bit_cast<double>(std::bit_cast<uint64_t>(magnitude) >> 52 << 52);
    return std::max(power, least_normal_) * epsilon_;
  }

  // Returns the element's bound.
  double add_finite(uint64_t index, double magnitude, double difference) {
    // Sparse data would otherwise spend its time on the subnormal spacing of zero.
    if (magnitude == 0 && difference == 0) {
      ++found.zero_passes;
      return 0;
    }
    const double unit = spacing(magnitude);
    const double bound = std::min(std::max({abs_, rel_ * magnitude, ulp_ * unit}), DBL_MAX);
    found.zero_passes += magnitude <= bound ? 1 : 0;
    found.expects_only_zeros &= magnitude == 0;
    if (difference > found.abs.size) found.abs = {std::min(difference, DBL_MAX), index};
    if (difference > found.rel.size * magnitude && magnitude != 0) {
      found.rel = {std::min(difference / magnitude, DBL_MAX), index};
    }
    if (difference > found.ulp.size * unit) {
      found.ulp = {std::min(difference / unit, DBL_MAX), index};
    }
    return bound;
  }

  // Returns whether the two match. `precise` may be finite where `wanted` has overflowed.
  bool add_unusual(double result, double wanted, Number precise) {
    if (std::isfinite(wanted)) add_finite(0, std::abs(wanted), 0);
    found.expects_only_zeros &= wanted == 0;
    found.expects_nan |= std::isnan(wanted);
    if (is_poison(result) || is_poison(wanted)) {
      ++found.unwritten;
      return false;
    }
    if (std::isnan(result) != std::isnan(wanted)) ++found.nans;
    return std::isnan(result) ? std::isnan(wanted) : result == precise;
  }

  void add_mismatch(const Mismatch& mismatch) {
    const auto badness = [](const Mismatch& one) {
      return std::pair(one.bound == 0 ? HUGE_VAL : one.difference / one.bound, one.difference);
    };
    if (found.mismatches++ == 0) found.first = found.worst = mismatch;
    if (badness(mismatch) > badness(found.worst)) found.worst = mismatch;
  }

  bool floats_;
  double abs_, rel_, ulp_;
  double least_normal_ = 0, epsilon_ = 0;
};

}  // namespace

Tolerance with_default_bound(Tolerance tolerance, ScalarType type) {
  if (is_float(type) && !tolerance.abs && !tolerance.rel && !tolerance.ulp) tolerance.ulp = 4;
  return tolerance;
}

Result<Comparison> compare(const Buffer& result, const ValueStream& expected,
                           const Tolerance& tolerance) {
  Comparer comparer(result.type(), tolerance);
  ValueBlock results, wanted;
  for (uint64_t first = 0; first < result.count(); first += ValueBlock::capacity) {
    results.first = wanted.first = first;
    results.count = wanted.count = std::min<uint64_t>(ValueBlock::capacity, result.count() - first);
    read_block(result, results);
    BOOTH_TRY(expected(wanted));
    comparer.add(results, wanted);
  }
  return comparer.found;
}

}  // namespace booth
