#include <algorithm>
#include <cerrno>

#include "runtime/scheduler/dispatcher.h"
#include "runtime/scheduler/recovery.h"
#include "runtime/scheduler/run_folder.h"
#include "spool/query/jobs.h"

// How submissions and jobs come and go.
namespace booth {
namespace {

// A change to a very large matrix is committed in parts, which keeps the write-ahead log short.
constexpr size_t changes_in_a_commit = 4096;

const JobEnd cancelled{.abend = "S222", .cause = "BTH0532E the job was cancelled"};

}  // namespace

Status Dispatcher::recover(const Stoppage& interruption) {
  BOOTH_TRY(replay_journals(books_));
  std::vector<std::pair<SubmissionId, std::string>> open;
  BOOTH_TRY(BOOTH_TRY(books_.store())
                ->database()
                .run("SELECT id, ticket FROM submission WHERE ended IS NULL ORDER BY id", {},
                     [&](Row row) { open.emplace_back(row[0].integer(), row[1].text()); }));
  for (const auto& [id, ticket] : open) {
    Status status = load(id, ticket, interruption, false);
    if (status) continue;
    if (status.error().number != EBADMSG) return status;
    BOOTH_TRY(end_lost_submission(books_, id, ticket.empty() ? "" : status.error().message));
  }
  BOOTH_TRY(drop_doomed());
  BOOTH_TRY(commit(Durability::cache));
  return remove_leftovers(books_);
}

Status Dispatcher::load(SubmissionId id, const std::string& ticket, const Stoppage& interruption,
                        bool is_new) {
  LoadedSubmission loaded =
      BOOTH_TRY(load_submission(*BOOTH_TRY(books_.store()), id, ticket, machine_cores_, queue_));
  const JobId first = loaded.submission.jobs.first;
  loaded.submission.is_committed = !is_new;
  if (loaded.submission.open_jobs == 0) emptied_.push_back(first);
  submissions_[first] = std::move(loaded.submission);
  for (const JobId job : loaded.suspects) {
    BOOTH_TRY(BOOTH_TRY(books_.ledger(job))->suspect_next_step());
    if (queue_.find(job)->state == JobState::running) continue;
    queue_.set_state(job, JobState::running);
    loaded.running.push_back(job);
  }
  for (const JobId job : loaded.running) {
    recovered_.insert(job);
    if (BOOTH_TRY(books_.ledger(job))->is_cancelled()) running_[job].fate = cancelled;
    BOOTH_TRY(interrupt({job}, interruption));
  }
  std::ranges::move(loaded.doomed, std::back_inserter(doomed_));
  return {};
}

bool Dispatcher::has_caught_up() {
  std::erase_if(recovered_, [&](JobId job) {
    const Ledger* ledger = books_.find_ledger(job);
    return ledger == nullptr || ledger->running_since({}) > WallTime();
  });
  return recovered_.empty();
}

Result<Dispatcher::Admission> Dispatcher::admit(const std::string& ticket,
                                                const std::string& refusal) {
  // By itself, so that a refusal takes nothing else with it.
  if (books_.has_uncommitted()) BOOTH_TRY(commit(Durability::cache));
  Store& store = *BOOTH_TRY(books_.store());
  if (const auto known = BOOTH_TRY(
          store.database().integer("SELECT id FROM submission WHERE ticket = ?1", {ticket}))) {
    return Admission{BOOTH_TRY(jobs_of_submission(store.database(), *known))};
  }
  const Result<SubmissionId> entered =
      refusal.empty() ? enter_submission(store, ticket) : Error{refusal};
  if (!entered) {
    BOOTH_TRY(books_.roll_back());
    return Admission{.refusal = entered.error().message};
  }
  BOOTH_TRY(load(*entered, ticket, {}, true));
  const JobRange jobs = submissions_.rbegin()->second.jobs;
  return Admission{{jobs.first, jobs.last}, true};
}

Status Dispatcher::drop_task(JobId id) {
  RunningJob& job = running_[id];
  if (job.fate) job.tasks -= queue_.withdraw(id);
  if (--job.tasks > 0) return {};
  // With no task left and no fate, an initiator has said that it was done but not how it ended.
  const JobEnd fate = job.fate.value_or(
      JobEnd{.abend = "G0FF", .cause = "BTH0533E the job's process sent a damaged report"});
  Ledger& ledger = *BOOTH_TRY(books_.ledger(id));
  const JobEvent event = ledger.record().state == JobState::running ? JobEvent::finish
                         : fate.abend == cancelled.abend            ? JobEvent::cancel
                                                                    : JobEvent::drop;
  BOOTH_TRY(ledger.cut_short(event, fate, queue_.needs_of(id).keeps_failed));
  return end_job(id);
}

Status Dispatcher::end_job(JobId job) {
  const JobRecord& record = books_.find_ledger(job)->record();
  hooks_.job_ended(record);
  std::ranges::move(queue_.end(job, weight_of(record.end->outcome, record.end->maxcc)),
                    std::back_inserter(doomed_));
  BOOTH_TRY(books_.close_ledger(job));
  running_.erase(job);
  Submission& submission = submission_of(job);
  if (--submission.open_jobs == 0) emptied_.push_back(submission.jobs.first);
  return {};
}

Status Dispatcher::drop_doomed() {
  for (; !doomed_.empty(); doomed_.pop_front()) {
    const auto [job, cause, follows_failure] = doomed_.front();
    const JobQueue::Member* member = queue_.find(job);
    if (member == nullptr || member->state == JobState::ended) continue;
    BOOTH_TRY(
        BOOTH_TRY(books_.ledger(job))
            ->cut_short(JobEvent::drop,
                        {JobOutcome::skipped,
                         follows_failure ? std::optional(rc_mismatch) : std::nullopt, "", cause},
                        true));
    BOOTH_TRY(end_job(job));
  }
  return {};
}

Status Dispatcher::retire_submissions() {
  const RunFolder run(books_.home());
  for (const JobId first : std::exchange(emptied_, {})) {
    const Submission& submission = submissions_.at(first);
    BOOTH_TRY(BOOTH_TRY(books_.store())->end_submission(submission.id, wall_time_now()));
    books_.remove_when_synced(run.submission_file(submission.ticket));
    books_.remove_when_synced(run.route_markers(submission.ticket));
    queue_.remove_submission(first);
    submissions_.erase(first);
  }
  return {};
}

Status Dispatcher::cancel_running(JobId id) {
  Ledger& ledger = *BOOTH_TRY(books_.ledger(id));
  // One that is with an initiator may begin at any moment, so it counts as running.
  if (ledger.record().state == JobState::queued) {
    BOOTH_TRY(ledger.apply(JobEvent::dispatch, wall_time_now()));
  }
  BOOTH_TRY(ledger.apply(JobEvent::cancel, wall_time_now()));
  RunningJob& job = running_[id];
  job.fate = cancelled;
  ++job.tasks;
  return drop_task(id);
}

Result<size_t> Dispatcher::cancel(const JobSelection& jobs) {
  BOOTH_TRY(read_all());
  std::vector<JobId> started;
  for (const auto& [job, running] : running_) {
    if (jobs.contains(job)) started.push_back(job);
  }
  const size_t count = BOOTH_TRY(change(jobs, JobEvent::cancel));
  for (const JobId job : started) BOOTH_TRY(cancel_running(job));
  BOOTH_TRY(commit(Durability::cache));
  for (const std::unique_ptr<Initiator>& initiator : initiators_) {
    if (initiator->task && jobs.contains(initiator->task->job)) initiator->dismiss();
  }
  return count + started.size();
}

Result<size_t> Dispatcher::hold(const JobSelection& jobs) { return change(jobs, JobEvent::hold); }
Result<size_t> Dispatcher::release(const JobSelection& jobs) {
  return change(jobs, JobEvent::release);
}

Result<size_t> Dispatcher::change(const JobSelection& jobs, JobEvent event) {
  std::vector<JobId> chosen;
  for (const JobRange& range : jobs.ranges()) {
    queue_.visit_open(range.first, range.last, [&](JobId job, const JobQueue::Member& member) {
      if (member.state != JobState::running && state_after(member.state, event)) {
        chosen.push_back(job);
      }
    });
  }
  for (size_t done = 0; const JobId job : chosen) {
    Ledger& ledger = *BOOTH_TRY(books_.ledger(job));
    if (event == JobEvent::cancel) {
      BOOTH_TRY(ledger.cut_short(
          event, {.abend = cancelled.abend, .cause = cancelled.cause + " while it was queued"},
          true));
      BOOTH_TRY(end_job(job));
    } else {
      BOOTH_TRY(ledger.apply(event, wall_time_now()));
      queue_.set_state(job, ledger.record().state);
      BOOTH_TRY(books_.close_ledger(job));
      BOOTH_TRY(withdraw_claim(job));
    }
    ++done;
    if (done % changes_in_a_commit == 0 && done < chosen.size()) {
      BOOTH_TRY(commit(Durability::cache));
    }
  }
  return chosen.size();
}

}  // namespace booth
