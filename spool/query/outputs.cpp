#include "spool/query/outputs.h"

#include <algorithm>

#include "spool/base/spelling.h"
#include "spool/store/reading.h"

namespace booth {
namespace {

constexpr std::string_view select_outputs = R"sql(
    SELECT output.id, job, name, member, step, dd, output.class, lines, bytes, overflow_bytes,
           overflow_file
      FROM output CROSS JOIN job ON job.id = output.job)sql";

OutputRecord output_of(Row row) {
  return {.id = row[0].integer(),
          .job = row[1].integer(),
          .job_name = row[2].text(),
          .member = row[3].text(),
          .key = {row[4].text(), row[5].text(), row[6].text()},
          .lines = row[7].integer(),
          .bytes = row[8].integer(),
          .overflow_bytes = row[9].integer(),
          .overflow_file = row[10].text()};
}

/// The step itself, or one within it: `CALL.GO` and `CALL[N=1].GO` are within `CALL`. A name that
/// leaves out an instance, as `CALL.GO` does, means them all.
bool is_within(std::string_view full_step, std::string_view full_name) {
  const std::string step = upper_case(full_step), name = upper_case(full_name);
  size_t at = 0;
  for (const char letter : name) {
    if (letter == '.' && at < step.size() && step[at] == '[') {
      at = std::min(step.find(']', at), step.size() - 1) + 1;
    }
    if (at == step.size() || step[at] != letter) return false;
    ++at;
  }
  return at == step.size() || step[at] == '.' || step[at] == '[';
}

/// `name` is `SYSPRINT`, or `GO.SYSPRINT` as a header has it.
bool is_called(const OutputKey& key, std::string_view name) {
  const size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return upper_case(name) == upper_case(key.dd);
  return is_within(key.step, name.substr(0, dot)) && is_called(key, name.substr(dot + 1));
}

/// Outputs get their ids as they are first stored, and a long one may overtake those before it.
Status sort_by_step(Database& database, std::vector<OutputRecord>& outputs) {
  std::map<std::string, int64_t, std::less<>> numbers;
  BOOTH_TRY(database.run("SELECT name, number FROM step WHERE job = ?1", {outputs[0].job},
                         [&](Row row) { numbers.emplace(row[0].text(), row[1].integer()); }));
  std::vector<std::pair<std::pair<int64_t, int64_t>, size_t>> order;
  int64_t latest = 0;  // For a name that is no step's own.
  for (const OutputRecord& output : outputs) {
    if (const auto step = numbers.find(output.key.step); step != numbers.end()) {
      latest = step->second;
    }
    order.push_back({{output.key.step.empty() ? -1 : latest, output.id}, order.size()});
  }
  std::ranges::sort(order);
  std::vector<OutputRecord> sorted;
  sorted.reserve(outputs.size());
  for (const auto& [place, index] : order) sorted.push_back(std::move(outputs[index]));
  outputs = std::move(sorted);
  return {};
}

}  // namespace

bool OutputFilter::passes(const OutputKey& key) const {
  return (classes.empty() || upper_case(classes).find(key.output_class) != std::string::npos) &&
         (step.empty() || is_within(key.step, step)) && (dd.empty() || is_called(key, dd));
}

Result<std::vector<OutputRecord>> find_outputs(Database& database, JobId job,
                                               const OutputFilter& filter) {
  static const std::string sql =
      fmt::format("{} WHERE job = ?1 ORDER BY output.id", select_outputs);
  std::vector<OutputRecord> outputs;
  BOOTH_TRY(database.run(sql, {job}, [&](Row row) {
    OutputRecord output = output_of(row);
    if (filter.passes(output.key)) outputs.push_back(std::move(output));
  }));
  if (outputs.size() > 1) BOOTH_TRY(sort_by_step(database, outputs));
  return outputs;
}

Status visit_outputs(Database& database, const JobSelection& jobs, const OutputFilter& filter,
                     const std::function<Status(const OutputRecord&)>& visit) {
  for (const JobRange range : jobs.ranges()) {
    JobId next = range.first;
    while (const auto job = BOOTH_TRY(database.integer(
               "SELECT min(job) FROM output WHERE job BETWEEN ?1 AND ?2", {next, range.last}))) {
      for (const OutputRecord& output : BOOTH_TRY(find_outputs(database, *job, filter))) {
        BOOTH_TRY(visit(output));
      }
      next = *job + 1;
    }
  }
  return {};
}

Result<ChunkId> latest_chunk(Database& database) {
  return BOOTH_TRY(database.integer("SELECT max(rowid) FROM chunk")).value_or(0);
}

Result<int64_t> lines_until(Database& database, const OutputRecord& output, ChunkId chunk) {
  const auto later = BOOTH_TRY(database.integer(
      "SELECT min(first_line) FROM chunk WHERE output = ?1 AND +rowid > ?2", {output.id, chunk}));
  return later ? std::min(output.lines, *later - 1) : output.lines;
}

Result<std::vector<OutputGain>> gains_after(Database& database, ChunkId& chunk,
                                            const JobSelection& jobs, const OutputFilter& filter) {
  static const std::string sql = fmt::format("{} WHERE output.id = ?1", select_outputs);
  std::vector<OutputGain> gains;
  BOOTH_TRY(for_each_row(database, R"sql(
      SELECT chunk.rowid, job, output, first_line,
             (SELECT min(first_line) - 1 FROM chunk AS next
               WHERE next.output = chunk.output AND next.first_line > chunk.first_line)
        FROM chunk LEFT JOIN output ON output.id = chunk.output
       WHERE chunk.rowid > ?1 ORDER BY chunk.rowid LIMIT 1024)sql",
                         {chunk}, [&](Row stored) -> Status {
                           chunk = stored[0].integer();
                           if (!jobs.contains(stored[1].integer())) return {};
                           return database.run(sql, {stored[2]}, [&](Row row) {
                             OutputRecord output = output_of(row);
                             output.lines = stored[4].get<int64_t>().value_or(output.lines);
                             if (!filter.passes(output.key)) return;
                             gains.push_back({std::move(output), stored[3].integer()});
                           });
                         }));
  return gains;
}

}  // namespace booth
