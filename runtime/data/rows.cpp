#include "runtime/data/rows.h"

namespace booth {
namespace {

std::string_view trimmed(std::string_view cell) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  while (!cell.empty()) {
    if (cell.front() == ' ' || cell.front() == '\t') {
      cell.remove_prefix(1);
    } else if (cell.back() == ' ' || cell.back() == '\t') {
      cell.remove_suffix(1);
    } else if (cell.starts_with(no_break_space)) {
      cell.remove_prefix(no_break_space.size());
    } else if (cell.ends_with(no_break_space)) {
      cell.remove_suffix(no_break_space.size());
    } else {
      break;
    }
  }
  return cell;
}

}  // namespace

bool RowReader::at_cell_end() const {
  return at_ >= text_.size() || text_[at_] == separator_ || text_[at_] == '\n' ||
         text_[at_] == '\r';
}

bool RowReader::ends_line(size_t at) const {
  return text_[at] == '\n' || (text_[at] == '\r' && !text_.substr(at + 1).starts_with('\n'));
}

std::string_view RowReader::next_cell(Row& row) {
  while (!at_cell_end() && text_[at_] == ' ') ++at_;
  const size_t start = at_;
  const bool quoted = text_.substr(at_).starts_with('"');
  if (quoted) {
    // A doubled quote closes the cell and opens it again.
    bool open = true;
    for (++at_; at_ < text_.size() && (open || text_[at_] == '"'); ++at_) {
      if (text_[at_] == '"') open = !open;
      if (ends_line(at_)) ++line_;
    }
    row.unclosed_quote = open;
  }
  while (!at_cell_end()) ++at_;
  const std::string_view cell = trimmed(text_.substr(start, at_ - start));
  if (!quoted || cell.size() < 2 || cell.back() != '"') return cell;
  return trimmed(cell.substr(1, cell.size() - 2));
}

bool RowReader::next(Row& row) {
  row.cells.clear();
  while (row.cells.empty() && at_ < text_.size()) {
    row.line = line_;
    const size_t start = at_;
    row.cells.push_back(next_cell(row));
    while (at_ < text_.size() && text_[at_] == separator_) {
      ++at_;
      row.cells.push_back(next_cell(row));
    }
    const bool is_gap = keeps_quoted_gaps_ && text_.substr(start, at_ - start) == "\"\"";
    if (at_ < text_.size() && ends_line(at_)) ++line_;
    ++at_;
    if (is_gap) break;
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
  }
  return !row.cells.empty();
}

size_t most_rows(std::string_view text) {
  const char end = text.find('\n') != std::string_view::npos ? '\n' : '\r';
  size_t rows = 1;
  for (size_t at = text.find(end); at != std::string_view::npos; at = text.find(end, at + 1)) {
    ++rows;
  }
  return rows;
}

}  // namespace booth
