#include "runtime/scheduler/job_state.h"

namespace booth {
namespace {

struct Transition {
  JobState from;
  JobEvent on;
  JobState to;
};

// Every legal move. Ledger::apply makes them, live and in recovery alike.
constexpr Transition transitions[] = {
    {JobState::held, JobEvent::release, JobState::queued},
    {JobState::held, JobEvent::cancel, JobState::ended},
    {JobState::held, JobEvent::drop, JobState::ended},
    {JobState::queued, JobEvent::hold, JobState::held},
    {JobState::queued, JobEvent::dispatch, JobState::running},
    {JobState::queued, JobEvent::cancel, JobState::ended},
    {JobState::queued, JobEvent::drop, JobState::ended},
    // A cancelled job keeps its slots until its initiators have really gone.
    {JobState::running, JobEvent::cancel, JobState::running},
    {JobState::running, JobEvent::finish, JobState::ended},
};

}  // namespace

std::string_view name_of(JobEvent event) {
  constexpr std::string_view names[] = {"hold", "release", "dispatch", "cancel", "finish", "drop"};
  return names[static_cast<size_t>(event)];
}

std::optional<JobState> state_after(JobState state, JobEvent event) {
  for (const Transition& transition : transitions) {
    if (transition.from == state && transition.on == event) return transition.to;
  }
  return std::nullopt;
}

}  // namespace booth
