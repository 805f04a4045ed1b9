#pragma once

#include <span>

#include "spool/query/jobs.h"
#include "spool/report/job_text.h"

namespace booth {

/// Why a queued job waits, as `JobRecord::waiting` has it; empty if that is not known.
using WaitReason = std::function<std::string(JobId)>;

/// A step table for each of a few jobs, or a line for each of many; then the cause of each failure,
/// and the totals. Its length is bounded, however many jobs and steps there are.
std::string jobs_report(std::span<const JobRecord> jobs, const Style& style);
/// The same, in bounded memory. `reason` is asked only about jobs that are shown, with no lock
/// held.
Result<std::string> jobs_report(Database& database, const JobSelection& selection,
                                const Style& style, const WaitReason& reason = {});

/// Only the causes; empty if no job failed.
std::string failures_report(std::span<const JobRecord> jobs, const Style& style);
Result<std::string> failures_report(Database& database, const JobSelection& selection,
                                    const Style& style);

}  // namespace booth
