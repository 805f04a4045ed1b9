#pragma once

#include <list>
#include <set>

#include "runtime/scheduler/job_state.h"
#include "runtime/steps/news.h"
#include "spool/store/output_writer.h"

namespace booth {

/// One job's page in the spool, while things happen to it. It gathers changes until `flush`, so a
/// short job's rows are each written once. Use it inside a transaction, and flush before its end.
class Ledger {
 public:
  static Result<Ledger> open(Store& store, JobId id);

  const JobRecord& record() const { return record_; }
  bool is_cancelled() const { return is_cancelled_; }
  /// Whether any of the job's stints has begun.
  bool has_begun() const { return has_begun_; }

  /// The one place where a job's state changes. An event that cannot happen is refused, and changes
  /// nothing.
  Status apply(JobEvent event, WallTime time);

  /// False for news that cannot be true, which is left out.
  Result<bool> add(News news);

  /// Ends the job with no initiator's help: steps that were running get `own`'s abend, and the rest
  /// are flushed.
  Status cut_short(JobEvent event, JobEnd own, bool keeps_results);

  /// After the machine died, the next step may have started unseen. Takes it to be running.
  Status suspect_next_step();

  /// Large pieces of output are dropped from now on, and their steps abend SB37.
  void spare_the_disk() { spares_disk_ = true; }

  Status log(std::string_view message);
  Status flush();

  /// What an initiator needs for the strand.
  std::vector<PastStep> history(const Strand& strand = {}) const;
  /// When the strand's running step began; none if none runs, and the epoch if it is not known.
  std::optional<WallTime> running_since(const Strand& strand) const;

  /// Known to be false for most jobs, whose end then need not ask the catalogue.
  bool may_have_datasets = true;

  /// To be removed once the job's end is synced.
  std::vector<Path> unwanted;

 private:
  Ledger(Store& store, JobRecord record) : store_(&store), record_(std::move(record)) {}

  Result<bool> take(const StintBegan& news);
  Result<bool> take(const StepBegan& news);
  Result<bool> take(const Watch&) { return true; }
  Result<bool> take(const Printed& news);
  Result<bool> take(const Launched& news);
  Result<bool> take(StepEnded& news);
  Result<bool> take(StintEnded& news);
  Status end(JobEnd end, bool keeps_results);
  Status write(const OutputKey& key, std::string_view tag, std::string_view text);
  Status write_own(const char* dd, std::string_view text);
  StepRange range_of(const Strand& strand) const;

  Store* store_;
  JobRecord record_;
  std::vector<Remains> remains_;
  std::map<uint32_t, WallTime> began_;  ///< Of running steps.
  std::set<uint32_t> changed_steps_;
  std::list<OutputWriter> outputs_;
  std::set<std::string> steps_cut_;  ///< That have lost output.
  bool job_has_changed_ = false;
  bool had_outputs_ = false;
  bool has_begun_ = false;
  bool has_kept_folder_ = false;
  bool is_cancelled_ = false;
  bool spares_disk_ = false;
  bool has_lost_output_ = false;
};

}  // namespace booth
