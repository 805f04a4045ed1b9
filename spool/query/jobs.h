#pragma once

#include "spool/query/job_selection.h"

namespace booth {

/// A job with its steps.
Result<JobRecord> read_job(Database& database, JobId id);

/// As they all stood at one moment.
Result<std::vector<JobRecord>> read_jobs(Database& database, const JobSelection& selection);

using JobVisitor = std::function<Status(JobRecord&)>;

/// Visits the jobs in order, with their steps, holding only a batch of them. It takes no lock that
/// lasts into a visit, which may therefore be slow.
Status visit_jobs(Database& database, const JobSelection& selection, const JobVisitor& visit);

/// The job stands for `alike` jobs: itself, and those of its name that wait behind it.
using AlikeVisitor = std::function<Status(JobRecord& job, uint64_t alike)>;

/// Visits, without their steps and as they stood at one moment, all but the jobs that passed at the
/// first attempt. Once their submission has ended, those take no time.
Status visit_unusual_jobs(Database& database, const JobSelection& selection,
                          const AlikeVisitor& visit);

/// The selection without the jobs before its first that has not ended; empty if all have.
Result<JobSelection> from_first_unended(Database& database, const JobSelection& selection);

enum class WhichSteps : uint8_t { all, failed_or_retried };

Status read_steps(Database& database, JobRecord& job, WhichSteps which);

class JobCounts {
 public:
  /// They count as ok, until `add` tells otherwise of them.
  explicit JobCounts(uint64_t jobs = 0) : outcomes_{jobs}, states_{0, 0, 0, jobs} {}
  void add(const JobRecord& job, uint64_t alike = 1);

  uint64_t of(JobOutcome outcome) const { return outcomes_[size_t(outcome)]; }
  uint64_t of(JobState state) const { return states_[size_t(state)]; }

 private:
  std::array<uint64_t, job_outcome_names.size()> outcomes_;
  std::array<uint64_t, job_state_names.size()> states_;
};

Result<JobCounts> count_jobs(Database& database, const JobSelection& selection);

/// From the first submission to the latest end.
struct TimeSpan {
  WallTime start = WallTime::max();
  WallTime end = WallTime::min();
};

Result<TimeSpan> time_span_of(Database& database, const JobSelection& selection);

}  // namespace booth
