#pragma once

#include <span>
#include <vector>

#include "spool/store/records.h"

namespace booth {

struct JobRange {
  JobId first = 0;
  JobId last = 0;

  uint64_t size() const { return last - first + 1; }
};

/// A set of jobs. It stays small, since the ids of a submission are consecutive. Reports count by
/// it, so give it only ids that exist.
class JobSelection {
 public:
  JobSelection() = default;
  JobSelection(JobId first, JobId last) { add(first, last); }

  /// Nothing, if `last` is before `first`.
  void add(JobId first, JobId last);
  void add(const JobSelection& other);
  JobSelection without(const JobSelection& other) const;

  /// In order, with a gap between any two.
  std::span<const JobRange> ranges() const { return ranges_; }
  bool empty() const { return ranges_.empty(); }
  uint64_t size() const;
  bool contains(JobId id) const;
  std::vector<JobId> ids() const;

 private:
  std::vector<JobRange> ranges_;
};

}  // namespace booth
