#include "runtime/steps/verdicts.h"

#include <algorithm>

#include "runtime/steps/job_log.h"

namespace booth {
namespace {

bool meets(const StepEnd& end, const ExpectedEnd& expected) {
  return expected && (expected.rc ? end.rc == expected.rc : end.abend == expected.abend);
}

// These say nothing of what the step would have done.
bool is_accident(const StepEnd& end) { return end.abend == "S2F3" || end.abend == "SB37"; }

}  // namespace

bool judge(StepReport& report, int maxrc, const ExpectedEnd& own, const ExpectedEnd& of_call) {
  StepEnd& end = report.end;
  const bool as_expected = meets(end, own ? own : of_call);
  end.failed = !as_expected && (end.failed || !end.rc || *end.rc > maxrc);
  if (!as_expected && !is_accident(end) && (own || (of_call && end.failed))) {
    miss_expectation(end, own ? own : of_call);
  }
  if (!end.failed) end.cause.clear();
  return as_expected;
}

void miss_expectation(StepEnd& end, const ExpectedEnd& expected) {
  end.summary =
      fmt::format("BTH0542E it ended with {}, but {} was expected", result_text({.end = end}),
                  result_text({.end = {.rc = expected.rc, .abend = expected.abend}}));
  end.cause.insert(0, end.summary + '\n');
  end.rc = rc_mismatch;
  end.abend.clear();
  end.failed = true;
}

void add_outcome(Outcomes& sum, const PastStep& step, bool with_expected) {
  if (!step.ran()) return;
  const bool counts = with_expected || !step.remains.was_expected;
  add_outcomes(sum,
               {true, counts ? step.code() : 0, counts ? step.end.abend : "", step.end.failed});
}

void add_outcomes(Outcomes& sum, const Outcomes& more) {
  sum.ran = sum.ran || more.ran;
  sum.rc = std::max(sum.rc, more.rc);
  if (!more.abend.empty()) sum.abend = more.abend;
  sum.failed = sum.failed || more.failed;
}

Outcomes outcomes_of(const History& history, StepRange steps, bool with_expected) {
  Outcomes sum;
  for (auto step = history.lower_bound(steps.first);
       step != history.end() && step->first < steps.end; ++step) {
    add_outcome(sum, step->second, with_expected);
  }
  return sum;
}

}  // namespace booth
