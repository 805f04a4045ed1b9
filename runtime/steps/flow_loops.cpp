#include <algorithm>

#include "runtime/steps/flow.h"
#include "runtime/steps/job_log.h"
#include "runtime/steps/loop_run.h"
#include "runtime/steps/verdicts.h"

namespace booth {
namespace {

template <class Map>
void erase_steps(Map& map, StepRange steps) {
  map.erase(map.lower_bound(steps.first), map.lower_bound(steps.end));
}

/// The loop takes on the result of the step that stopped it or, failing that, first failed.
void fail_with(const PastStep& failed, std::string_view name, uint64_t iteration,
               StepReport& report) {
  const std::string cause = fmt::format("BTH0546E step {} ended with {} in iteration {}", name,
                                        result_text(failed), iteration);
  failed.end.rc ? report.end_with(*failed.end.rc, cause) : report.abend(failed.end.abend, cause);
  report.end.failed = true;
}

}  // namespace

Status Flow::run_loop(uint32_t index, StepReport& report) {
  const Step& step = job_.steps[index];
  const StepRange body{index + 1, extent_of(index).end};
  const size_t first_call =
      std::ranges::lower_bound(job_.calls, body.first, {},
                               [](const Call& call) { return call.steps.first; }) -
      job_.calls.begin();
  const Outcomes outcomes_before = so_far_;
  const double seconds_before = seconds_used_;
  StepReport failure;
  int highest = 0;
  LoopRun loop(std::get<LoopStep>(step.action), step, work_);
  Result<bool> more = true;
  for (Gate gate; !gate.halted && !stop_ && !runner_.is_spoilt() && !work_.clock.has_run_out();) {
    if (more = loop.next(); !more || !*more) break;
    erase_steps(history_, body);
    walk(body, first_call, gate);
    for (auto one = history_.lower_bound(body.first);
         one != history_.end() && one->first < body.end; ++one) {
      const PastStep& past = one->second;
      if (!past.remains.was_expected) highest = std::max(highest, past.end.rc.value_or(0));
      const bool is_worse = !failure.end.failed || (failure.end.rc && !past.end.rc);
      if (past.end.failed && is_worse) {
        fail_with(past, job_.steps[past.index].name, loop.iterations(), failure);
      }
    }
  }
  so_far_ = outcomes_before;
  seconds_used_ = seconds_before;
  if (stop_ == Stop::spoilt) stop_.reset();
  if (stop_) return {};
  if (runner_.is_spoilt() && !failure.end.failed) {
    return error("BTH0547E a loop cannot go on after a kernel's fault, even one that is expected");
  }
  if (!runner_.is_spoilt()) BOOTH_TRY(loop.finish(report));
  if (!more) return more.error();
  report.end.failed = report.end.rc > step.maxrc;
  report.end.rc = std::max(highest, report.end.rc.value_or(0));
  failure.end.attempts = report.end.attempts;
  if (failure.end.failed) report.end = std::move(failure.end);
  if (loop.iterations() == 0) {
    for (uint32_t inner = body.first; inner < body.end; ++inner) {
      hold({{inner, StepState::skipped, {.summary = "the loop's count is 0"}}});
    }
  }
  return {};
}

// Of a step's iterations, the first that failed is told of, or else the last with the highest code.
void Flow::hold(Finished finished) {
  if (!finished.step.is_over()) return;
  const auto [entry, is_new] = held_.try_emplace(finished.step.index, std::move(finished));
  if (is_new) return;
  PastStep& held = entry->second.step;
  PastStep& next = finished.step;  // NOLINT(bugprone-use-after-move): it was not inserted.
  if (held.ran() && !next.ran()) return;
  if (next.ran()) {
    held.end.seconds = next.end.seconds =
        held.end.seconds.value_or(0) + next.end.seconds.value_or(0);
  }
  held.end.attempts = next.end.attempts = std::max(held.end.attempts, next.end.attempts);
  if (!held.end.failed && (next.end.failed || next.code() >= held.code())) {
    entry->second = std::move(finished);
  }
}

void Flow::conclude_loop(PastStep& loop) {
  const StepRange body{loop.index + 1, extent_of(loop.index).end};
  erase_steps(history_, body);
  if (!loop.is_over()) return erase_steps(held_, body);
  for (auto one = held_.lower_bound(body.first); one != held_.end() && one->first < body.end;
       ++one) {
    PastStep& past = one->second.step;
    if (loop.remains.was_expected && past.end.failed) {
      past.end.failed = false;
      past.remains.was_expected = true;
    }
    if (past.state == StepState::flushed) {
      Admission unreached = unreached_in(loop);
      past.state = unreached.state;
      past.end.summary = std::move(unreached.reason);
    }
    history_[past.index] = past;
    if (work_.loop == nullptr) runner_.publish(std::move(one->second));
  }
  if (work_.loop == nullptr) held_.clear();
  // Going round and doing nothing is no success.
  if (loop.end.failed || outcomes_of(history_, body, true).ran) return;
  loop.state = StepState::skipped;
  loop.end = {.summary = "none of its steps ran; " + loop.end.summary};
}

}  // namespace booth
