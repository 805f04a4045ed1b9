#pragma once

#include <functional>

#include "runtime/scheduler/protocol.h"
#include "spool/store/store.h"

// A command's side of the scheduler.
namespace booth {

struct AskControls {
  /// A signalfd, whose signals cancel what a `submit` request has submitted.
  int cancel = -1;
  std::function<void(const Progress&)> on_progress;
  std::function<void(std::string_view)> on_delay;  ///< Told once why the request is held up.
};

/// Starts the spool's scheduler if there is none, and another if it dies before it has answered.
/// After an Error with the number ECANCELED, the request has had no effect.
Result<Reply> ask_scheduler(const Home& home, Request request, const AskControls& controls = {});

/// Opens the spool. If its scheduler has died with work in hand, another first takes that over;
/// should it fail to, that is said on the standard error, and the spool is opened all the same.
Result<Store> open_recovered(const Home& home);

/// Why each of the queued jobs among these waits; empty for any other. It asks at its first use.
std::function<std::string(JobId)> wait_reasons(const Home& home, const JobSelection& jobs);

}  // namespace booth
