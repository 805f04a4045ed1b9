#pragma once

#include "runtime/deck/job.h"
#include "runtime/scheduler/job_state.h"
#include "runtime/scheduler/route_files.h"
#include "runtime/steps/messages.h"

namespace booth {

/// Why a job stopped short, if it did.
struct Interruption {
  std::string code;
  std::string cause;
};

/// Queues the job, and returns its id.
Result<JobId> enter_job(Store& store, SubmissionId submission, const Job& job);

/// Writes what happens to one job into the spool: its events, steps, routed outputs and job log.
/// Call it inside a commit.
class Ledger {
 public:
  /// `job` may be null for a job that is only to be ended. Otherwise it must outlive the ledger.
  static Result<Ledger> open(Store& store, JobId id, const Job* job, RouteFiles* files);

  const JobRecord& record() const { return record_; }

  Status dispatch(WallTime time);
  /// False for a message that cannot come next, which is left out.
  Result<bool> add(const Message& message, WallTime time);

  /// If the event ends the job, records its outcome. `interruption` abends the step that was
  /// running, or else the job; it is ignored if the job had no more to do.
  Status stop(JobEvent event, const Interruption& interruption, WallTime time);

 private:
  Ledger(Store& store, JobRecord record, const Job* job, RouteFiles* files)
      : store_(&store), record_(std::move(record)), job_(job), files_(files) {}

  /// The first step that has not ended, unless an earlier one failed.
  std::optional<size_t> current_step() const;
  Status end_step(size_t index, const StepReport& report, WallTime time);
  Status interrupt(const Interruption& interruption, JobEnd& end, WallTime time);
  Status write(std::string_view step, const OutputPiece& piece, std::string output_class);
  void write_file(const Route& route, std::string_view text);
  Status log(WallTime time, std::string_view message);

  Store* store_;
  JobRecord record_;
  const Job* job_;
  RouteFiles* files_;
  std::optional<WallTime> step_started_;
  std::string route_failure_;
};

}  // namespace booth
