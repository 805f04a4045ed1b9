#pragma once

#include "runtime/steps/step_runner.h"

namespace booth {

/// What a stint borrows from its initiator.
struct StintTools {
  Facilities& facilities;
  DiskRoom& room;
  ResultKeeper& keeper;
  Fingerprints& fingerprints;
  const Tell& tell;
};

/// What a stint needs of its submission.
struct SubmissionFacts {
  const std::vector<std::string>& environment;
  Path route_markers;
  const std::vector<std::string>& warnings;  ///< For each job's log.
};

struct StintResult {
  std::optional<StintEnded> end;  ///< None if the process was told to end. The caller tells it.
  bool retire = false;            ///< Whether the process must take no more work.
};

/// Runs the assignment's strand in this process, as far as it can go, and tells of each step.
StintResult run_stint(const Job& job, const Assignment& assignment,
                      const SubmissionFacts& submission, const StintTools& tools);

}  // namespace booth
