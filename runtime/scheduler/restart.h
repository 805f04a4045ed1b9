#pragma once

#include "spool/store/job_selection.h"
#include "spool/store/store.h"

namespace booth {

struct RestartPlan {
  std::string ticket;              ///< Of the submission to make; empty if every job has succeeded.
  std::vector<std::string> notes;  ///< What the user should know first, such as changed inputs.
  JobSelection latest;             ///< The jobs that were named, or their latest restarts.
  std::string refusal;             ///< If not empty, nothing was written.
};

/// Writes a submission with a new job for each of `jobs` that did not succeed, or else for its
/// latest restart. Each keeps the steps before `from`, by default before its first that failed.
Result<RestartPlan> plan_restart(Store& store, const JobSelection& jobs, std::string_view from);

}  // namespace booth
