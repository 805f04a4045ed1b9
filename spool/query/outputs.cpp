#include "spool/query/outputs.h"

#include "spool/base/spelling.h"
#include "spool/base/text.h"

namespace booth {
namespace {

struct StoredChunk {
  int64_t first_line = 0;
  std::string tag;
  std::string data;
};

/// The step itself, or one within it: `CALL.GO` and `CALL[N=1].GO` are within `CALL`.
bool is_within(std::string_view step, std::string_view name) {
  if (!upper_case(step).starts_with(upper_case(name))) return false;
  return step.size() == name.size() || step[name.size()] == '.' || step[name.size()] == '[';
}

bool passes(const OutputKey& key, const OutputFilter& filter) {
  return (filter.classes.empty() ||
          upper_case(filter.classes).find(key.output_class) != std::string::npos) &&
         (filter.step.empty() || is_within(key.step, filter.step)) &&
         (filter.dd.empty() || upper_case(filter.dd) == key.dd);
}

/// A batch of chunks, starting with the one that holds `line`.
Result<std::vector<StoredChunk>> read_chunks(Database& database, int64_t output, int64_t line) {
  std::vector<StoredChunk> chunks;
  BOOTH_TRY(database.run(R"sql(
      SELECT first_line, tag, data FROM chunk
       WHERE output = ?1 AND first_line >= (SELECT max(first_line) FROM chunk
                                             WHERE output = ?1 AND first_line <= ?2)
       ORDER BY first_line LIMIT 256)sql",
                         {output, line}, [&](Row row) {
                           chunks.push_back({row[0].integer(), row[1].text(), row[2].text()});
                         }));
  return chunks;
}

Status read_from(Database& database, const OutputRecord& output, int64_t next,
                 const std::optional<LinePattern>& pattern,
                 const std::function<void(const OutputLine&)>& visit) {
  while (next <= output.lines) {
    const int64_t first = next;
    for (const StoredChunk& chunk : BOOTH_TRY(read_chunks(database, output.id, first))) {
      int64_t number = chunk.first_line;
      for (const std::string_view line : lines_of(chunk.data)) {
        if (number++ < next || next > output.lines) continue;
        if (!pattern || pattern->matches(chomp(line))) visit({next, chunk.tag, line});
        ++next;
      }
    }
    if (next == first) {
      return error("the spool is damaged: {} of {} has no line {}", output.key.dd,
                   job_label(output.job), next);
    }
  }
  return {};
}

}  // namespace

Result<std::vector<OutputRecord>> find_outputs(Database& database, JobId job,
                                               const OutputFilter& filter) {
  std::vector<OutputRecord> outputs;
  BOOTH_TRY(database.run(R"sql(
      SELECT output.id, name, member, step, dd, output.class, lines, bytes
        FROM job JOIN output ON output.job = job.id WHERE job.id = ?1
       ORDER BY step IS NOT NULL, output.id)sql",
                         {job}, [&](Row row) {
                           OutputKey key{row[3].text(), row[4].text(), row[5].text()};
                           if (!passes(key, filter)) return;
                           outputs.push_back({row[0].integer(), job, row[1].text(), row[2].text(),
                                              std::move(key), row[6].integer(), row[7].integer()});
                         }));
  return outputs;
}

Result<LinePattern> LinePattern::compile(const std::string& expression) {
  auto compiled = std::make_unique<regex_t>();
  if (const int code = regcomp(compiled.get(), expression.c_str(), REG_EXTENDED | REG_NOSUB)) {
    std::array<char, 128> cause{};
    regerror(code, compiled.get(), cause.data(), cause.size());
    return error("`{}` is not a regular expression: {}", expression, cause.data());
  }
  LinePattern pattern;
  pattern.compiled_.reset(compiled.release(), [](regex_t* unused) {
    regfree(unused);
    delete unused;
  });
  return pattern;
}

bool LinePattern::matches(std::string_view line) const {
  regmatch_t range{0, static_cast<regoff_t>(line.size())};
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): `range` gives the length.
  return regexec(compiled_.get(), line.data(), 1, &range, REG_STARTEND) == 0;
}

Status read_lines(Database& database, const OutputRecord& output, const LineFilter& filter,
                  const std::function<void(const OutputLine&)>& visit) {
  int64_t first = 1;
  if (filter.tail && !filter.pattern) first = std::max(first, output.lines - *filter.tail + 1);
  if (filter.tail && filter.pattern) {
    std::vector<int64_t> matches;
    BOOTH_TRY(read_from(database, output, 1, filter.pattern,
                        [&](const OutputLine& line) { matches.push_back(line.number); }));
    matches.push_back(output.lines + 1);
    first = matches[std::max<int64_t>(0, std::ssize(matches) - 1 - *filter.tail)];
  }
  return read_from(database, output, first, filter.pattern, visit);
}

}  // namespace booth
