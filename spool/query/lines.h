#pragma once

#include <regex.h>

#include "spool/query/outputs.h"
#include "spool/store/store.h"

namespace booth {

/// A POSIX extended regular expression, as `grep -E` takes.
class LinePattern {
 public:
  static Result<LinePattern> compile(const std::string& expression);
  bool matches(std::string_view line) const;
  /// False only if none of the lines matches. Far quicker than asking of each.
  bool may_match_within(std::string_view lines) const { return anchored_ || matches(lines); }

 private:
  std::shared_ptr<regex_t> compiled_;
  bool anchored_ = false;  ///< To the ends of the whole text, by \` or \'.
};

struct LineFilter {
  std::optional<LinePattern> pattern;
  std::optional<int64_t> tail;  ///< The last so many of the lines that match.
  int64_t first_line = 1;       ///< Unless there is a `tail`.
};

/// One or more lines that follow one another.
struct OutputLines {
  int64_t first = 0;
  std::string_view tag;
  std::string_view bytes;  ///< Only the last line may lack its newline.
};

/// Removes the first line, with its newline, and returns it.
std::string_view take_line(std::string_view& bytes);

/// Visits an output's lines in order, in constant memory. It takes no lock that lasts into a visit,
/// which may therefore be slow.
Status read_lines(Store& store, const OutputRecord& output, const LineFilter& filter,
                  const std::function<void(const OutputLines&)>& visit);

}  // namespace booth
