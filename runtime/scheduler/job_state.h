#pragma once

#include "spool/store/store.h"

namespace booth {

enum class JobEvent : uint8_t {
  dispatch,  ///< It is given to an initiator.
  cancel,
  finish,  ///< Its initiator has ended, for whatever reason.
  lose,    ///< Its scheduler is found dead.
};

/// None if the event cannot happen in that state.
std::optional<JobState> state_after(JobState state, JobEvent event);

/// The one place where a job's state changes. Logs the event and returns the new state; an event
/// that cannot happen is refused and changes nothing. Call it inside a commit, and act afterwards.
Result<JobState> apply_event(Store& store, JobId job, JobEvent event, WallTime time);

}  // namespace booth
