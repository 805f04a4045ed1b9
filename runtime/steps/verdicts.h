#pragma once

#include "runtime/deck/job.h"
#include "runtime/steps/history.h"
#include "runtime/steps/messages.h"

// The rules that turn a code or an abend into success or failure.
namespace booth {

/// Sets `failed` by `maxrc`, unless something else is expected. `of_call` is what the call around
/// the step expects, which a later step of the call may still meet. Returns whether the step ended
/// as expected.
bool judge(StepReport& report, int maxrc, const ExpectedEnd& own, const ExpectedEnd& of_call);

/// Makes the step fail with RC 8, for not ending as expected.
void miss_expectation(StepEnd& end, const ExpectedEnd& expected);

/// An expected code or abend is left out, but for a condition that names its step.
void add_outcome(Outcomes& sum, const PastStep& step, bool with_expected);
void add_outcomes(Outcomes& sum, const Outcomes& more);
Outcomes outcomes_of(const History& history, StepRange steps, bool with_expected);

}  // namespace booth
