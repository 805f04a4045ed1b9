#pragma once

#include "spool/store/records.h"

namespace booth {

enum class JobEvent : uint8_t {
  hold,
  release,
  dispatch,  ///< An initiator has begun it.
  cancel,
  finish,  ///< None of its steps will run any more.
  drop,    ///< It can never start.
};

std::string_view name_of(JobEvent event);

/// None if the event cannot happen in that state.
std::optional<JobState> state_after(JobState state, JobEvent event);

}  // namespace booth
