#pragma once

#include "compiler/module/compiler.h"
#include "runtime/deck/deck.h"
#include "spool/store/store.h"

namespace booth {

struct Progress {
  size_t jobs = 0;
  size_t ended = 0;
  size_t failed = 0;  ///< Of those that ended.
  std::vector<const JobRecord*> running;
};

/// How a submission's owner steers it and watches it. The functions may be empty.
struct SubmissionControls {
  size_t initiators = 1;
  int cancel = -1;  ///< A descriptor that becomes readable to cancel every job that is left.
  std::function<void(const Progress&)> on_progress;  ///< Called about ten times a second.
  std::function<void(const JobRecord&)> on_job_end;
};

/// Queues every member of the decks, runs each in an initiator of its own, and returns when all
/// have ended and the spool has them durably. The process must have no other threads. An Error
/// means that the spool or the system failed: the initiators are then killed, and the next
/// `open_recovered` ends their jobs.
Result<SubmissionId> run_submission(Store& store, Compiler& compiler, const Decks& decks,
                                    const SubmissionControls& controls);

/// Opens the spool, and ends with S2F3 the jobs of every submission whose scheduler has died.
Result<Store> open_recovered(const Home& home);

}  // namespace booth
