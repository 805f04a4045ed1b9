#include "runtime/scheduler/job_state.h"

namespace booth {
namespace {

struct Transition {
  JobState from;
  JobEvent on;
  JobState to;
};

constexpr std::array<std::string_view, 4> event_names = {"dispatch", "cancel", "finish", "lose"};

// Every legal move.
constexpr Transition transitions[] = {
    {JobState::queued, JobEvent::dispatch, JobState::running},
    {JobState::queued, JobEvent::cancel, JobState::ended},
    {JobState::queued, JobEvent::lose, JobState::ended},
    // A cancelled job runs until its initiator has really gone.
    {JobState::running, JobEvent::cancel, JobState::running},
    {JobState::running, JobEvent::finish, JobState::ended},
    {JobState::running, JobEvent::lose, JobState::ended},
};

}  // namespace

std::optional<JobState> state_after(JobState state, JobEvent event) {
  for (const Transition& transition : transitions) {
    if (transition.from == state && transition.on == event) return transition.to;
  }
  return std::nullopt;
}

Result<JobState> apply_event(Store& store, JobId job, JobEvent event, WallTime time) {
  const std::string_view name = event_names[static_cast<size_t>(event)];
  const JobState state = BOOTH_TRY(store.job_state(job));
  const std::optional<JobState> next = state_after(state, event);
  if (!next) return error("cannot {} {}: it is {}", name, job_label(job), name_of(state));
  BOOTH_TRY(store.add_event(job, name, *next, time));
  return *next;
}

}  // namespace booth
