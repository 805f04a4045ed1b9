#pragma once

#include <span>

#include "spool/report/table.h"
#include "spool/store/records.h"

namespace booth {

/// "BLAS", or for a member of a matrix "BLAS[FN=sdot]".
std::string job_title(std::string_view name, std::string_view member);

/// "RC 8", "ABEND G0C4", "flushed", "running" or "pending".
std::string step_result(const StepRecord& step);

/// The job's outcome, or its state if it has none yet.
Cell outcome_cell(const JobRecord& job);

/// The step that says most about a job: the one that failed, or else the latest to start, or null.
const StepRecord* telling_step(const JobRecord& job);

/// A step table for each of a few jobs, or a line for each of many; then the cause of each failure,
/// and the totals.
std::string jobs_report(std::span<const JobRecord> jobs, const Style& style);

/// Only the causes; empty if no job failed.
std::string failures_report(std::span<const JobRecord> jobs, const Style& style);

/// A JSON object.
std::string job_json(const JobRecord& job);

}  // namespace booth
