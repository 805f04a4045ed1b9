#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace booth {

struct Row {
  uint32_t line = 0;  ///< Where it begins, from 1.
  /// Without their quotes or the spaces around them, up to the last that is not empty.
  std::vector<std::string_view> cells;
  bool unclosed_quote = false;  ///< The last cell then runs to the end of the text.
};

/// Splits delimited text as RFC 4180 has it, with any separator and LF, CRLF or CR.
class RowReader {
 public:
  RowReader(std::string_view text, char separator) : text_(text), separator_(separator) {}

  /// Skips rows whose cells are all empty. Returns false at the end of the text.
  bool next(Row& row);

  /// From now on, a row that is just `""` has one cell. That is how Python and pandas write a
  /// missing value in a table of one column.
  void keep_quoted_gaps() { keeps_quoted_gaps_ = true; }

 private:
  std::string_view next_cell(Row& row);
  bool at_cell_end() const;
  bool ends_line(size_t at) const;

  std::string_view text_;
  char separator_;
  size_t at_ = 0;
  uint32_t line_ = 1;
  bool keeps_quoted_gaps_ = false;
};

/// About as many as the text has lines.
size_t most_rows(std::string_view text);

}  // namespace booth
