#pragma once

#include <regex.h>

#include "spool/store/database.h"
#include "spool/store/records.h"

namespace booth {

struct OutputRecord {
  int64_t id = 0;
  JobId job = 0;
  std::string job_name;
  std::string member;
  OutputKey key;
  int64_t lines = 0;
  int64_t bytes = 0;
};

/// Letter case is ignored, and an empty field takes everything.
struct OutputFilter {
  std::string classes;  ///< One character each.
  std::string step;     ///< Also takes the steps of a procedure call with this name.
  std::string dd;
};

/// A job's own outputs, then those of its steps in order.
Result<std::vector<OutputRecord>> find_outputs(Database& database, JobId job,
                                               const OutputFilter& filter);

/// A POSIX extended regular expression, as `grep -E` takes.
class LinePattern {
 public:
  static Result<LinePattern> compile(const std::string& expression);
  bool matches(std::string_view line) const;

 private:
  std::shared_ptr<regex_t> compiled_;
};

struct LineFilter {
  std::optional<LinePattern> pattern;
  std::optional<int64_t> tail;  ///< The last so many of the lines that match.
};

struct OutputLine {
  int64_t number = 0;
  std::string_view tag;
  std::string_view bytes;  ///< With its newline, if it had one.
};

/// Visits an output's lines in order. No lock is held during a visit, so it may be slow.
Status read_lines(Database& database, const OutputRecord& output, const LineFilter& filter,
                  const std::function<void(const OutputLine&)>& visit);

}  // namespace booth
