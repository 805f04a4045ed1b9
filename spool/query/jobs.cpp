#include "spool/query/jobs.h"

#include <charconv>
#include <ctime>

#include "spool/base/spelling.h"
#include "spool/store/store.h"

namespace booth {
namespace {

Result<std::vector<JobId>> select_ids(Database& database, std::string_view sql,
                                      std::initializer_list<Value> values = {}) {
  std::vector<JobId> ids;
  BOOTH_TRY(database.run(sql, values, [&](Row row) { ids.push_back(row[0].integer()); }));
  return ids;
}

std::optional<JobId> parse_id(std::string_view text) {
  if (upper_case(text).starts_with("JOB")) text.remove_prefix(3);
  JobId id = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), id);
  return failure == std::errc() && end == text.end() ? std::optional(id) : std::nullopt;
}

Error no_such_job(Database& database, std::string_view job) {
  std::vector<std::string> names = {"last"};
  BOOTH_TRY(database.run("SELECT DISTINCT name FROM job", {},
                         [&](Row row) { names.push_back(row[0].text()); }));
  const auto nearest = nearest_spelling(job, names);
  return error("the spool has no job {}{}", job,
               nearest ? fmt::format("; did you mean {}?", *nearest) : "");
}

std::optional<WallTime> time_of(const Value& value) {
  if (value.is_null()) return std::nullopt;
  return WallTime(std::chrono::milliseconds(value.integer()));
}

Result<JobRecord> job_of(JobId id, Row row) {
  JobRecord job{.id = id,
                .submission = row[0].integer(),
                .name = row[1].text(),
                .member = row[2].text(),
                .deck = row[3].text(),
                .job_class = row[4].text(),
                .msgclass = row[5].text(),
                .state = BOOTH_TRY(stored_enum<JobState>(job_state_names, row[6].bytes())),
                .submitted = *time_of(row[7]),
                .started = time_of(row[8]),
                .ended = time_of(row[9]),
                .priority = static_cast<int>(row[14].integer()),
                .restart_of = row[15].get<int64_t>()};
  if (row[10].is_null()) return job;
  job.end = {.outcome = BOOTH_TRY(stored_enum<JobOutcome>(job_outcome_names, row[10].bytes())),
             .maxcc = row[11].get<int64_t>(),
             .abend = row[12].text(),
             .cause = row[13].text()};
  return job;
}

Result<StepRecord> step_of(Row row) {
  const StepState state = BOOTH_TRY(stored_enum<StepState>(step_state_names, row[2].bytes()));
  return StepRecord{.name = row[0].text(),
                    .verb = row[1].text(),
                    .state = state,
                    .end = {.rc = row[3].get<int64_t>(),
                            .abend = row[4].text(),
                            .failed = row[5].integer() != 0,
                            .seconds = row[6].get<double>(),
                            .summary = row[7].text(),
                            .cause = row[8].text(),
                            .attempts = static_cast<uint32_t>(row[9].integer())}};
}

std::optional<WallTime> parse_age(std::string_view text, WallTime now) {
  constexpr std::string_view units = "smhd";
  constexpr std::array<double, 4> unit_seconds = {1, 60, 3600, 86400};
  double count = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), count);
  const bool in_range = count >= 0 && count < 1e9;
  if (failure != std::errc() || end + 1 != text.end() || !in_range) return {};
  const size_t unit = units.find(*end);
  if (unit == std::string_view::npos) return {};
  return now - std::chrono::milliseconds(static_cast<int64_t>(count * unit_seconds[unit] * 1e3));
}

}  // namespace

Result<std::vector<JobId>> jobs_of_submission(Database& database, SubmissionId submission) {
  return select_ids(database, "SELECT id FROM job WHERE submission = ?1 ORDER BY id", {submission});
}

Result<std::vector<JobId>> find_jobs(Database& database, std::string_view job) {
  if (lower_case(job) == "last") {
    const auto latest = BOOTH_TRY(database.integer("SELECT max(id) FROM submission"));
    return jobs_of_submission(database, latest.value_or(0));
  }
  auto ids = BOOTH_TRY(select_ids(database, "SELECT id FROM job WHERE id = ?1", {parse_id(job)}));
  if (!ids.empty()) return ids;
  ids = BOOTH_TRY(select_ids(database, R"sql(
      SELECT id FROM job
       WHERE name = ?1 AND submission = (SELECT max(submission) FROM job WHERE name = ?1)
       ORDER BY id)sql",
                             {job}));
  if (ids.empty()) return no_such_job(database, job);
  return ids;
}

Result<std::vector<JobId>> jobs_submitted_since(Database& database, WallTime time) {
  return select_ids(database, R"sql(
      SELECT id FROM job WHERE submission IN (SELECT id FROM submission WHERE submitted >= ?1)
       ORDER BY submission, id)sql",
                    {time.time_since_epoch().count()});
}

Result<std::vector<JobId>> current_jobs(Database& database) {
  return select_ids(database, R"sql(
      SELECT id FROM job
       WHERE submission IN (SELECT id FROM submission WHERE ended IS NULL
                            UNION ALL SELECT max(id) FROM submission)
       ORDER BY submission, id)sql");
}

Result<JobRecord> read_job(Database& database, JobId id) {
  Result<JobRecord> job = error("the spool has no job {}", job_label(id));
  BOOTH_TRY(database.run(R"sql(
      SELECT submission, name, member, deck, class, msgclass, state, submitted, started, job.ended,
             outcome, maxcc, abend, cause, priority, restart_of
        FROM job JOIN submission ON submission.id = job.submission WHERE job.id = ?1)sql",
                         {id}, [&](Row row) { job = job_of(id, row); }));
  BOOTH_TRY(database.run(R"sql(
      SELECT name, verb, state, rc, abend, failed, seconds, summary, cause, attempts
        FROM step WHERE job = ?1 ORDER BY number)sql",
                         {id}, [&](Row row) {
                           Result<StepRecord> step = step_of(row);
                           if (!step) job = step.error();
                           if (job) job->steps.push_back(*std::move(step));
                         }));
  return job;
}

Result<std::vector<JobRecord>> read_jobs(Database& database, std::span<const JobId> ids) {
  std::vector<JobRecord> jobs;
  jobs.reserve(ids.size());
  BOOTH_TRY(database.transaction(Database::Access::read, [&]() -> Status {
    for (const JobId id : ids) jobs.push_back(BOOTH_TRY(read_job(database, id)));
    return {};
  }));
  return jobs;
}

Result<WallTime> parse_since(std::string_view text, WallTime now) {
  if (const auto time = parse_age(text, now)) return *time;
  const std::string whole(text);
  for (const char* form : {"%F", "%F %R", "%F %T", "%FT%R", "%FT%T"}) {
    std::tm parts{.tm_isdst = -1};
    if (strptime(whole.c_str(), form, &parts) == whole.data() + whole.size()) {
      return WallTime(std::chrono::seconds(std::mktime(&parts)));
    }
  }
  return error("`{}` is neither an age, such as 90s, 10m, 2h or 7d, nor a date, such as 2026-03-01",
               text);
}

}  // namespace booth
