#pragma once

#include "spool/report/formats.h"
#include "spool/report/job_report.h"

namespace booth {

/// A JSON object.
std::string job_json(const JobRecord& job);

/// A JSON array of them, written as they are read. No lock is held in `reason` or `write`.
Status write_jobs_json(Database& database, const JobSelection& selection, const WaitReason& reason,
                       const TextSink& write);

}  // namespace booth
