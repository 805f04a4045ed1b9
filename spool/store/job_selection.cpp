#include "spool/store/job_selection.h"

#include <algorithm>

namespace booth {

void JobSelection::add(JobId first, JobId last) {
  if (last < first) return;
  const auto start = std::ranges::lower_bound(ranges_, first - 1, {}, &JobRange::last);
  auto end = start;
  for (; end != ranges_.end() && end->first <= last + 1; ++end) {
    first = std::min(first, end->first);
    last = std::max(last, end->last);
  }
  ranges_.insert(ranges_.erase(start, end), {first, last});
}

void JobSelection::add(const JobSelection& other) {
  for (const JobRange& range : other.ranges_) add(range.first, range.last);
}

JobSelection JobSelection::without(const JobSelection& other) const {
  JobSelection rest;
  for (auto [first, last] : ranges_) {
    auto gap = std::ranges::lower_bound(other.ranges_, first, {}, &JobRange::last);
    for (; gap != other.ranges_.end() && gap->first <= last; ++gap) {
      rest.add(first, gap->first - 1);
      first = gap->last + 1;
    }
    rest.add(first, last);
  }
  return rest;
}

uint64_t JobSelection::size() const {
  uint64_t jobs = 0;
  for (const JobRange& range : ranges_) jobs += range.size();
  return jobs;
}

bool JobSelection::contains(JobId id) const {
  const auto range = std::ranges::lower_bound(ranges_, id, {}, &JobRange::last);
  return range != ranges_.end() && range->first <= id;
}

std::vector<JobId> JobSelection::ids() const {
  std::vector<JobId> ids;
  for (const auto [first, last] : ranges_) {
    for (JobId id = first; id <= last; ++id) ids.push_back(id);
  }
  return ids;
}

}  // namespace booth
