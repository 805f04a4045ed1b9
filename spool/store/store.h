#pragma once

#include <set>

#include "spool/store/database.h"
#include "spool/store/home.h"
#include "spool/store/records.h"

namespace booth {

/// Writes the spool. Any number of processes may have it open, each once. Call the functions that
/// write inside `commit`, as many as are at hand: the commit is what costs. Steps count from 0.
class Store {
 public:
  /// Makes or upgrades the spool if need be.
  static Result<Store> open(const Home& home);

  /// Every commit survives the death of booth. A `synced` one, and all before it, survive a power
  /// cut too.
  Status commit(const std::function<Status()>& work, Durability durability = Durability::cache);

  /// This process owns the submission until it dies.
  Result<SubmissionId> add_submission(WallTime time);
  /// Fails if the spool was deleted meanwhile, which SQLite would not notice.
  Status end_submission(SubmissionId id, WallTime time);
  /// Those that have not ended, and whose owner is dead.
  Result<std::vector<SubmissionId>> abandoned_submissions();

  /// Queues a job with its steps pending.
  Result<JobId> add_job(const JobRecord& job, std::span<const SymbolRecord> symbols);
  Result<JobState> job_state(JobId job);
  /// Logs the event, with the state that it leads to.
  Status add_event(JobId job, std::string_view event, JobState state, WallTime time);
  /// Steps that never started are flushed.
  Status end_job(JobId job, const JobEnd& end);

  Status start_step(JobId job, size_t step);
  Status end_step(JobId job, size_t step, const StepEnd& end);

  /// Adds any bytes to an output, starting on a new line.
  Status append(JobId job, const OutputKey& output, std::string_view tag, std::string_view bytes);

  Status add_launches(JobId job, std::string_view step, const LaunchRecord& launches);
  Status add_validation(JobId job, std::string_view step, const ValidationRecord& validation);
  Status add_abend(JobId job, std::string_view step, std::string_view code,
                   const AbendPlace& place);

  const Home& home() const { return home_; }
  Database& database() { return database_; }

 private:
  Home home_;
  Database database_;
  Descriptor owners_;  ///< The owner of submission N holds a lock on byte N.
  std::set<SubmissionId> owned_;
};

/// The enumerator whose name the spool holds.
template <class Enum>
Result<Enum> stored_enum(std::span<const std::string_view> names, std::string_view name) {
  for (size_t index = 0; index < names.size(); ++index) {
    if (names[index] == name) return static_cast<Enum>(index);
  }
  return error("the spool is damaged: `{}` is not a state or an outcome", name);
}

}  // namespace booth
