#include "spool/query/lines.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "spool/base/text.h"

namespace booth {
namespace {

using LinesVisitor = std::function<void(const OutputLines&)>;

/// Reads one output a chunk at a time, from the database or from its overflow file.
class ChunkReader {
 public:
  ChunkReader(Store& store, const OutputRecord& output) : store_(store), output_(output) {}

  /// The chunk that holds `line`, until the next call.
  Result<OutputLines> read(int64_t line) {
    int64_t first = 0;
    std::optional<int64_t> position;
    // The job is checked because the id of a purged output may be given out again.
    BOOTH_TRY(store_.database().run(R"sql(
        SELECT first_line, tag, data, position, size,
               coalesce((SELECT min(first_line) FROM chunk WHERE output = ?1 AND first_line > ?2),
                        lines + 1)
          FROM output CROSS JOIN chunk
         WHERE output.id = ?1 AND job = ?3 AND chunk.output = ?1 AND first_line <= ?2
         ORDER BY first_line DESC LIMIT 1)sql",
                                    {output_.id, line, output_.job}, [&](Row row) {
                                      first = row[0].integer();
                                      tag_ = row[1].bytes();
                                      bytes_ = row[2].bytes();
                                      position = row[3].get<int64_t>();
                                      if (position) bytes_.resize(row[4].integer());
                                      end_ = row[5].integer();
                                    }));
    if (first == 0 || end_ <= line) {
      return error("{} of {} has no line {}: the job was just purged, or the spool is damaged",
                   output_.key.dd, job_label(output_.job), line);
    }
    if (position) BOOTH_TRY(read_overflow(*position));
    return OutputLines{first, tag_, bytes_};
  }

  /// The number of the line after the latest chunk.
  int64_t end() const { return end_; }

 private:
  Status read_overflow(int64_t position) {
    const Path path = store_.home().overflow_folder() / output_.overflow_file;
    if (!file_) file_ = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    const ssize_t count = file_ ? pread(file_.get(), bytes_.data(), bytes_.size(), position) : -1;
    if (count == std::ssize(bytes_)) return {};
    const std::string doing = fmt::format("read the rest of {} of {} from {}", output_.key.dd,
                                          job_label(output_.job), path.string());
    return count < 0 ? os_error(doing) : error("cannot {}: the file ends early", doing);
  }

  Store& store_;
  const OutputRecord& output_;
  Descriptor file_;
  std::string tag_;
  std::string bytes_;
  int64_t end_ = 0;
};

void visit_matches(OutputLines lines, const LinePattern& pattern, const LinesVisitor& visit) {
  if (!pattern.may_match_within(lines.bytes)) return;
  for (; !lines.bytes.empty(); ++lines.first) {
    const std::string_view line = take_line(lines.bytes);
    if (pattern.matches(chomp(line))) visit({lines.first, lines.tag, line});
  }
}

/// The number of the first of the last `count` lines that match. It reads from the end.
Result<int64_t> start_of_matches(ChunkReader& reader, int64_t last, const LinePattern& pattern,
                                 int64_t count) {
  int64_t start = last + 1;
  std::vector<int64_t> matches;
  while (last > 0 && count > 0) {
    const OutputLines chunk = BOOTH_TRY(reader.read(last));
    matches.clear();
    visit_matches(chunk, pattern, [&](const OutputLines& line) { matches.push_back(line.first); });
    const int64_t taken = std::min(count, std::ssize(matches));
    if (taken > 0) start = *(matches.end() - taken);
    count -= taken;
    last = chunk.first - 1;
  }
  return start;
}

}  // namespace

Result<LinePattern> LinePattern::compile(const std::string& expression) {
  auto compiled = std::make_unique<regex_t>();
  if (const int code =
          regcomp(compiled.get(), expression.c_str(), REG_EXTENDED | REG_NOSUB | REG_NEWLINE)) {
    std::array<char, 128> cause{};
    regerror(code, compiled.get(), cause.data(), cause.size());
    return error("`{}` is not a regular expression: {}", expression, cause.data());
  }
  LinePattern pattern;
  pattern.anchored_ =
      expression.find_first_of("`'") != expression.npos && expression.find('\\') != expression.npos;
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

std::string_view take_line(std::string_view& bytes) {
  const std::string_view line = bytes.substr(0, std::min(bytes.find('\n'), bytes.size()) + 1);
  bytes.remove_prefix(line.size());
  return line;
}

Status read_lines(Store& store, const OutputRecord& output, const LineFilter& filter,
                  const LinesVisitor& visit) {
  ChunkReader reader(store, output);
  int64_t next = filter.first_line;
  if (filter.tail && filter.pattern) {
    next = BOOTH_TRY(start_of_matches(reader, output.lines, *filter.pattern, *filter.tail));
  } else if (filter.tail) {
    next = std::max<int64_t>(1, output.lines - *filter.tail + 1);
  }
  for (; next <= output.lines; next = reader.end()) {
    OutputLines lines = BOOTH_TRY(reader.read(next));
    for (; lines.first < next; ++lines.first) take_line(lines.bytes);
    if (filter.pattern) {
      visit_matches(lines, *filter.pattern, visit);
    } else {
      visit(lines);
    }
  }
  return {};
}

}  // namespace booth
