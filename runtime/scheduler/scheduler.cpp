#include "runtime/scheduler/scheduler.h"

#include <poll.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <list>

#include "runtime/scheduler/initiator.h"
#include "runtime/steps/run_job.h"
#include "spool/query/jobs.h"

namespace booth {
namespace {

using Clock = Initiator::Clock;

// A commit costs as much as a small step, so a report waits this long for others to share one.
constexpr std::chrono::milliseconds commit_delay{5};
constexpr std::chrono::milliseconds progress_period{100};

Status end_without_initiator(Store& store, JobId id, JobEvent event,
                             const Interruption& interruption) {
  Ledger ledger = BOOTH_TRY(Ledger::open(store, id, nullptr, nullptr));
  if (ledger.record().state == JobState::ended) return {};
  return ledger.stop(event, interruption, wall_time_now());
}

Status recover(Store& store) {
  if (BOOTH_TRY(store.abandoned_submissions()).empty()) return {};
  return store.commit([&]() -> Status {
    // Another command may have got here first.
    for (const SubmissionId submission : BOOTH_TRY(store.abandoned_submissions())) {
      for (const JobId id : BOOTH_TRY(jobs_of_submission(store.database(), submission)).ids()) {
        BOOTH_TRY(
            end_without_initiator(store, id, JobEvent::lose,
                                  {"S2F3", "BTH0534E booth or the machine died under the job"}));
      }
      BOOTH_TRY(store.end_submission(submission, wall_time_now()));
    }
    return {};
  });
}

/// A job that has left the queue.
struct Active {
  Job job;
  std::optional<Ledger> ledger;
  std::unique_ptr<Initiator> initiator;  ///< Null until its dispatch is committed.
};

class Scheduler {
 public:
  Scheduler(Store& store, Compiler& compiler, const Decks& decks,
            const SubmissionControls& controls, CoreGate gate)
      : store_(store),
        compiler_(compiler),
        decks_(decks),
        controls_(controls),
        gate_(std::move(gate)) {}

  Result<SubmissionId> run() {
    BOOTH_TRY(store_.commit([&] { return queue_jobs(); }));
    while (true) {
      if (Clock::now() >= commit_due_) BOOTH_TRY(commit_and_act());
      if (active_.empty()) break;
      BOOTH_TRY(wait_for_news());
      show_progress();
    }
    BOOTH_TRY(store_.commit([&] { return store_.end_submission(submission_, wall_time_now()); },
                            Durability::synced));
    return submission_;
  }

 private:
  Status queue_jobs() {
    submission_ = BOOTH_TRY(store_.add_submission(wall_time_now()));
    for (size_t index = 0; index < decks_.member_count(); ++index) {
      ids_.push_back(BOOTH_TRY(enter_job(store_, submission_, decks_.member(index))));
    }
    progress_.jobs = ids_.size();
    return {};
  }

  Status commit_and_act() {
    commit_due_ = Clock::time_point::max();
    const bool cancelling = std::exchange(cancel_asked_, false);
    BOOTH_TRY(store_.commit([&]() -> Status {
      for (Active& active : active_) BOOTH_TRY(record_news(active));
      retire_ended();
      return cancelling ? record_cancel() : record_dispatches();
    }));
    for (Active& active : active_) {
      if (cancelling) active.initiator->kill({"S222", "BTH0532E the job was cancelled"});
      if (active.initiator) continue;
      active.initiator = BOOTH_TRY(
          Initiator::start([&](const Send& send) { run_job(active.job, compiler_, gate_, send); }));
    }
    return {};
  }

  static Status record_news(Active& active) {
    Initiator& initiator = *active.initiator;
    for (; !initiator.inbox.empty(); initiator.inbox.pop_front()) {
      const auto& [message, time] = initiator.inbox.front();
      if (!BOOTH_TRY(active.ledger->add(message, time))) initiator.kill_as_damaged();
    }
    if (!initiator.has_ended()) return {};
    return active.ledger->stop(JobEvent::finish, initiator.interruption(), wall_time_now());
  }

  void retire_ended() {
    active_.remove_if([&](const Active& active) {
      const JobRecord& job = active.ledger->record();
      if (!job.end) return false;
      ++progress_.ended;
      if (job.end->outcome != JobOutcome::ok) ++progress_.failed;
      if (controls_.on_job_end) controls_.on_job_end(job);
      return true;
    });
  }

  Status record_dispatches() {
    for (; next_ < ids_.size() && active_.size() < controls_.initiators; ++next_) {
      Active& active = active_.emplace_back(Active{decks_.member(next_)});
      active.ledger = BOOTH_TRY(Ledger::open(store_, ids_[next_], &active.job, &route_files_));
      BOOTH_TRY(active.ledger->dispatch(wall_time_now()));
    }
    return {};
  }

  Status record_cancel() {
    for (Active& active : active_) {
      BOOTH_TRY(active.ledger->stop(JobEvent::cancel, {}, wall_time_now()));
    }
    for (; next_ < ids_.size(); ++next_) {
      BOOTH_TRY(
          end_without_initiator(store_, ids_[next_], JobEvent::cancel,
                                {"S222", "BTH0532E the job was cancelled while it was queued"}));
    }
    return {};
  }

  int milliseconds_to_wait() const {
    const Clock::time_point now = Clock::now();
    Clock::time_point wake = std::min(commit_due_, now + std::chrono::hours(1));
    if (controls_.on_progress) wake = std::min(wake, progress_due_);
    for (const Active& active : active_) wake = std::min(wake, active.initiator->deadline());
    return wake <= now ? 0 : std::chrono::ceil<std::chrono::milliseconds>(wake - now).count();
  }

  Status wait_for_news() {
    std::vector<pollfd> watched = {{cancel_, POLLIN}};
    for (const Active& active : active_) {
      watched.push_back({active.initiator->descriptor(), POLLIN});
    }
    if (poll(watched.data(), watched.size(), milliseconds_to_wait()) < 0) {
      return errno == EINTR ? Status() : os_error("wait for initiators");
    }
    const Clock::time_point now = Clock::now();
    if (watched[0].revents != 0) {
      cancel_ = -1;
      cancel_asked_ = true;
      commit_due_ = now;
    }
    size_t index = 0;
    for (const Active& active : active_) {
      Initiator& initiator = *active.initiator;
      // What is still in the pipe may move the deadline.
      watched[++index].revents != 0 ? initiator.receive() : initiator.enforce_deadline(now);
      if (!initiator.inbox.empty()) commit_due_ = std::min(commit_due_, now + commit_delay);
      if (initiator.has_ended()) commit_due_ = now;
    }
    return {};
  }

  void show_progress() {
    if (!controls_.on_progress || Clock::now() < progress_due_) return;
    progress_.running.clear();
    for (const Active& active : active_) progress_.running.push_back(&active.ledger->record());
    controls_.on_progress(progress_);
    progress_due_ = Clock::now() + progress_period;
  }

  Store& store_;
  Compiler& compiler_;
  const Decks& decks_;
  const SubmissionControls& controls_;
  CoreGate gate_;
  RouteFiles route_files_;
  SubmissionId submission_ = 0;
  std::vector<JobId> ids_;  ///< By member.
  size_t next_ = 0;         ///< The first member that is still queued.
  std::list<Active> active_;
  int cancel_ = controls_.cancel;
  bool cancel_asked_ = false;
  Clock::time_point commit_due_;
  Progress progress_;
  Clock::time_point progress_due_ = Clock::now() + progress_period;
};

}  // namespace

Result<SubmissionId> run_submission(Store& store, Compiler& compiler, const Decks& decks,
                                    const SubmissionControls& controls) {
  const Descriptor locks(memfd_create("booth-cores", MFD_CLOEXEC));
  CoreGate gate = BOOTH_TRY(CoreGate::open(fmt::format("/proc/self/fd/{}", locks.get())));
  return Scheduler(store, compiler, decks, controls, std::move(gate)).run();
}

Result<Store> open_recovered(const Home& home) {
  Store store = BOOTH_TRY(Store::open(home));
  BOOTH_TRY(recover(store));
  return store;
}

}  // namespace booth
