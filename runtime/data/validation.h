#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/data/description.h"

namespace booth {

/// Bounds are finite and not negative; `outliers` is a share below 1.
struct Tolerance {
  std::optional<double> abs;
  std::optional<double> rel;
  std::optional<double> ulp;
  double outliers = 0;
};

/// A verdict that has not passed is RC 8. An Error in its place is RC 12.
struct Verdict {
  bool passed = false;
  uint64_t elements = 0;
  uint64_t mismatches = 0;  ///< Those that `outliers` excuses too.
  /// Over the elements where both values are finite. Absent for text, and if nothing was compared.
  std::optional<double> max_abs, max_rel, max_ulp;
  std::string summary;  ///< One line: the cause of a failure, or what passed.
  std::string report;   ///< For SYSPRINT; whole lines.
};

/// Compares `result`, the buffer called `name`, with what `expect` describes.
Result<Verdict> validate_buffer(const Buffer& result, const BufferName& name,
                                const DataDescription& expect, const Tolerance& tolerance,
                                const DataContext& context);

/// All of them must hold.
struct TextExpectation {
  std::vector<std::string> contains;
  std::vector<std::string> matches;  ///< RE2 patterns, found anywhere; ^ and $ work on lines.
};

/// `name` is such as "GO.SYSPRINT".
Result<Verdict> validate_text(std::string_view text, std::string_view name,
                              const TextExpectation& expect);

/// Says what is wrong with a pattern for `matches`.
Status check_pattern(const std::string& pattern);

}  // namespace booth
