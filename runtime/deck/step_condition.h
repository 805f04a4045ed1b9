#pragma once

#include <functional>
#include <memory>
#include <string>

#include "runtime/data/description.h"

namespace booth {

/// Indices in Job::steps, from `first` up to but not including `end`.
struct StepRange {
  uint32_t first = 0;
  uint32_t end = 0;

  bool holds(size_t index) const { return first <= index && index < end; }
  bool operator==(const StepRange&) const = default;
  BOOTH_FIELDS(first, end)
};

/// What has become of some steps, taken together.
struct Outcomes {
  bool ran = false;   ///< Whether any ended or abended.
  int rc = 0;         ///< The highest; an abend counts as 12.
  std::string abend;  ///< The latest code; empty if there is none.
  bool failed = false;
};

struct ConditionFacts {
  Outcomes so_far;
  std::function<Outcomes(StepRange)> of_steps;  ///< One step, or those of a call.
  std::function<bool(const std::string& device)> has;
  std::function<bool(const DatasetReference&)> exists;
};

/// An `if`, with its symbols replaced and its steps found. Cheap to copy.
struct StepCondition {
  std::string text;            ///< As the expanded deck shows it.
  bool names_outcome = false;  ///< If so, it is tested even after a failure.
  std::function<Result<bool>(const ConditionFacts&)> holds;
};

}  // namespace booth
