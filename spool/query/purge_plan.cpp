#include "spool/query/purge_plan.h"

#include <charconv>
#include <cmath>

#include "spool/base/spelling.h"
#include "spool/store/purge.h"

namespace booth {

Result<JobSelection> jobs_older_than(Database& database, WallTime time) {
  return jobs_of_submissions(
      database, "SELECT id FROM submission WHERE submitted <= ?1 AND coalesce(ended, 0) <= ?1",
      {time.time_since_epoch().count()});
}

Result<JobSelection> jobs_of_open_submissions(Database& database) {
  return jobs_of_submissions(database, "SELECT id FROM submission WHERE ended IS NULL");
}

Result<uint64_t> bytes_in_use(Store& store) {
  const int64_t pages = *BOOTH_TRY(store.database().integer(R"sql(
      SELECT (page_count - freelist_count) * page_size
        FROM pragma_page_count, pragma_freelist_count, pragma_page_size)sql"));
  return pages + bytes_at(store.home().overflow_folder()) + bytes_at(store.home().kept_folder());
}

JobWeights::JobWeights(Store& store) : database_(store.database()) {
  for (const auto& [job, path] : job_files(store.home())) file_bytes_[job] += bytes_at(path);
}

Result<uint64_t> JobWeights::bytes_of(const JobSelection& jobs) {
  uint64_t bytes = 0;
  for (const auto [first, last] : jobs.ranges()) {
    // Each constant is about what a row takes with its index entries.
    bytes += *BOOTH_TRY(database_.integer(R"sql(
        SELECT CAST(
          (SELECT 200 * count(*) FROM job WHERE id BETWEEN ?1 AND ?2)
        + (SELECT total(bytes - overflow_bytes + 100) FROM output WHERE job BETWEEN ?1 AND ?2)
        + (SELECT total(100 + coalesce(length(cause), 0) + coalesce(length(remains), 0))
             FROM step WHERE job BETWEEN ?1 AND ?2)
        + (SELECT total(30 + length(value)) FROM symbol WHERE job BETWEEN ?1 AND ?2)
        + (SELECT 45 * count(*) FROM launch WHERE job BETWEEN ?1 AND ?2)
        + (SELECT total(length(snapshot)) FROM deck
            WHERE (SELECT max(id) FROM job WHERE submission =
                    (SELECT max(id) FROM submission WHERE deck_id = deck.id)) BETWEEN ?1 AND ?2
              AND id IN (SELECT deck_id FROM job JOIN submission ON submission.id = job.submission
                          WHERE job.id BETWEEN ?1 AND ?2)) AS INTEGER))sql",
                                          {first, last}));
    for (auto file = file_bytes_.lower_bound(first);
         file != file_bytes_.end() && file->first <= last; ++file) {
      bytes += file->second;
    }
  }
  return bytes;
}

Result<JobSelection> JobWeights::oldest_holding(uint64_t bytes, const JobSelection& excluded) {
  JobSelection taken;
  std::optional<SubmissionId> submission = 0;
  for (uint64_t held = 0; held < bytes;) {
    submission = BOOTH_TRY(database_.integer(
        "SELECT id FROM submission WHERE id > ?1 AND ended IS NOT NULL ORDER BY id LIMIT 1",
        {submission}));
    if (!submission) break;
    const JobSelection jobs =
        BOOTH_TRY(jobs_of_submission(database_, *submission)).without(excluded);
    held += BOOTH_TRY(bytes_of(jobs));
    taken.add(jobs);
  }
  return taken;
}

Result<uint64_t> parse_size(std::string_view text) {
  double count = -1;
  const char* end = std::from_chars(text.begin(), text.end(), count).ptr;
  std::string unit = upper_case({end, text.end()});
  if (unit.starts_with(' ')) unit.erase(0, 1);
  if (unit.ends_with('B')) unit.resize(unit.size() - (unit.size() == 3 && unit[1] == 'I' ? 2 : 1));
  const size_t power = unit.empty() ? 0 : std::string_view("KMGT").find(unit[0]) + 1;
  const double bytes = std::ldexp(count, 10 * power);
  if (unit.size() == (power > 0 ? 1 : 0) && bytes >= 0 && bytes < 1e18) {
    return static_cast<uint64_t>(bytes);
  }
  return error("`{}` is not a size, such as 500M or 2G", text);
}

}  // namespace booth
