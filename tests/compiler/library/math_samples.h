#pragma once

#include <span>
#include <string>
#include <vector>

#include "tests/compiler/library/math_cases.h"

namespace booth {

struct Sample {
  Arguments arguments;
  double correct = 0;  ///< The exact value, correctly rounded.
  double excess = 0;   ///< The exact value less `correct`, in ulps.
};

constexpr size_t most_special_samples = 400;

/// The special values, then `count` seeded ones: any bit pattern, the domain, and its hard spots.
std::vector<Sample> samples_for(const MathCase& function, size_t count);

struct Verdict {
  double worst_ulps = 0;      ///< From the exact value, where the bound is in ulps.
  double worst_absolute = 0;  ///< Where the bound is absolute.
  std::string failure;        ///< Describes the first result that is out of bounds.
};

Verdict judge(const MathCase& function, std::span<const Sample> samples,
              std::span<const double> results);

}  // namespace booth
