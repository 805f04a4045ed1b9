#include "runtime/steps/history.h"

#include <algorithm>

#include "runtime/steps/messages.h"

namespace booth {

JobEnd conclude_job(const History& history, JobEnd end) {
  bool ran = false;
  bool failed = end.outcome == JobOutcome::failed;
  if (failed || !end.abend.empty()) end.maxcc = rc_error;
  const bool has_own_abend = !end.abend.empty();
  for (const auto& [index, step] : history) {
    if (!step.ran()) continue;
    ran = true;
    end.maxcc = std::max(end.maxcc.value_or(0), step.remains.was_expected ? 0 : step.code());
    failed = failed || step.end.failed;
    if (step.end.failed && !step.end.abend.empty() && !has_own_abend) end.abend = step.end.abend;
  }
  if (end.outcome == JobOutcome::error) return end;
  end.outcome = !end.abend.empty() ? JobOutcome::abend
                : failed           ? JobOutcome::failed
                : ran              ? JobOutcome::ok
                                   : JobOutcome::skipped;
  return end;
}

}  // namespace booth
