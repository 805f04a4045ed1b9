#pragma once

#include "spool/query/job_selection.h"
#include "spool/store/store.h"

// Which jobs a purge takes.
namespace booth {

/// Those that ended before the time, and those that were submitted before it and have not ended.
Result<JobSelection> jobs_older_than(Database& database, WallTime time);

Result<JobSelection> jobs_of_open_submissions(Database& database);

/// The database's pages in use, the overflow files and the kept results.
Result<uint64_t> bytes_in_use(Store& store);

/// Estimates the room that jobs take.
class JobWeights {
 public:
  explicit JobWeights(Store& store);

  Result<uint64_t> bytes_of(const JobSelection& jobs);

  /// Whole submissions that have ended, the oldest first, until they hold `bytes` or there are no
  /// more. The jobs in `excluded` are neither taken nor counted.
  Result<JobSelection> oldest_holding(uint64_t bytes, const JobSelection& excluded);

 private:
  Database& database_;
  std::map<JobId, uint64_t> file_bytes_;
};

/// Bytes, or with a unit that counts in 1024s: `500K`, `1.5G`, `2 GiB`, `10mb`.
Result<uint64_t> parse_size(std::string_view text);

}  // namespace booth
