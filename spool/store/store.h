#pragma once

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

  /// For the scheduler, until it dies: no other release upgrades the spool meanwhile.
  Status own();
  /// Fails if the spool was deleted or replaced, which SQLite would not notice.
  Status check_still_there();

  /// `snapshot` is that of its decks; submissions that have the same share it.
  Result<SubmissionId> add_submission(WallTime time, std::string_view ticket = {},
                                      std::string_view snapshot = {});
  Status end_submission(SubmissionId id, WallTime time);
  /// A command has waited for these jobs, and so for each submission that has none but them left.
  Status note_reported(JobId first, JobId last);

  /// With its steps pending.
  Result<JobId> add_job(const JobRecord& job, std::span<const SymbolRecord> symbols,
                        uint64_t ordinal = 0);
  /// Its state, times and end.
  Status update_job(const JobRecord& job);
  /// Notes the boot in which these may be started; none for jobs that are sure not to have been.
  Status claim_jobs(JobId first, JobId last, std::optional<int64_t> boot);

  Status add_event(JobId job, std::string_view event, WallTime time);
  Result<bool> has_event(JobId job, std::string_view event);

  Status update_step(JobId job, size_t step, StepState state, const StepEnd& end,
                     std::string_view remains);
  Result<std::vector<std::string>> remains_of_steps(JobId job);

  /// How much of an initiator's journal the spool has.
  Result<uint64_t> journal_position(uint64_t mark);
  Status set_journal_position(uint64_t mark, uint64_t position);
  Status forget_journal(uint64_t mark);

  Status add_launches(JobId job, std::string_view step, const LaunchRecord& launches);
  Status add_validation(JobId job, std::string_view step, const ValidationRecord& validation);
  Status add_abend(JobId job, std::string_view step, std::string_view code,
                   const AbendPlace& place);

  const Home& home() const { return home_; }
  Database& database() { return database_; }

 private:
  Home home_;
  Database database_;
  Descriptor owners_;  ///< Byte 0 is locked while the spool is opened, and byte 1 by its scheduler.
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
