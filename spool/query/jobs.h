#pragma once

#include "spool/store/database.h"
#include "spool/store/records.h"

namespace booth {

/// The jobs that `job` names, in order: an id (`JOB00042` or `42`), a name (every member of its
/// latest run) or `last` (the latest submission, if there is one). Any other text is an error that
/// offers the nearest name.
Result<std::vector<JobId>> find_jobs(Database& database, std::string_view job);

Result<std::vector<JobId>> jobs_of_submission(Database& database, SubmissionId submission);
Result<std::vector<JobId>> jobs_submitted_since(Database& database, WallTime time);

/// The jobs of every submission that has not ended, and of the latest one.
Result<std::vector<JobId>> current_jobs(Database& database);

/// A job with its steps.
Result<JobRecord> read_job(Database& database, JobId id);

/// As they all stood at one moment.
Result<std::vector<JobRecord>> read_jobs(Database& database, std::span<const JobId> ids);

/// A moment given as an age (`90s`, `10m`, `2h`, `7d`), or as a local date with an optional time
/// (`2026-03-01`, `2026-03-01 14:30`).
Result<WallTime> parse_since(std::string_view text, WallTime now);

}  // namespace booth
