#pragma once

#include <map>
#include <set>

#include "spool/report/table.h"
#include "spool/store/records.h"

namespace booth {

/// Collects why jobs failed or were skipped, in bounded memory.
class FailureList {
 public:
  /// Of the job's steps, only those that failed are needed.
  void add(const JobRecord& job);

  /// A few failures each in full; of many, those with the same cause together.
  std::string failures_text(const Style& style) const;
  /// How many jobs were skipped for each cause.
  std::string skips_text(const Style& style) const;

 private:
  struct Failure {
    std::string job;
    std::string what;
    std::string cause;
    uint64_t alike = 0;         ///< Further failures with this result and cause.
    std::vector<JobId> others;  ///< The first few other jobs among them.
    JobId id = 0;
  };
  using CountByText = std::map<std::string, uint64_t>;

  void add(const JobRecord& job, const std::string& step, const std::string& result,
           const std::string& cause);

  uint64_t failures_ = 0;
  std::vector<Failure> first_;
  std::vector<Failure> distinct_;
  std::map<std::string, size_t> places_;  ///< In `distinct_`, by result and cause.
  std::set<std::string> results_;
  CountByText left_out_;  ///< By result.
  CountByText unstarted_;
  CountByText skipped_;
};

}  // namespace booth
