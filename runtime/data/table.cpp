#include "runtime/data/table.h"

#include <algorithm>

#include "runtime/data/rows.h"
#include "spool/base/spelling.h"
#include "spool/base/suggestion.h"

namespace booth {
namespace {

constexpr std::string_view separators = ",;\t|";
constexpr size_t header_rows = 200;  // The header must be among this many rows.

struct Layout {
  char separator = ',';
  Row header;  // With no cells if there is none.
  size_t column = 0;
};

std::optional<Number> parse_cell(std::string_view cell) {
  if (const auto number = parse_number(cell)) return number;
  constexpr std::string_view typeset_minus = "\u2212";
  std::string plain(cell);
  std::ranges::replace(plain, ',', '.');
  for (int signs = 0; signs < 2; ++signs) {
    const size_t at = plain.find(typeset_minus);
    if (at != std::string::npos) plain.replace(at, typeset_minus.size(), "-");
  }
  return parse_number(plain);
}

bool has_number(const Row& row) {
  return std::ranges::any_of(row.cells,
                             [](std::string_view cell) { return parse_cell(cell).has_value(); });
}

bool has_only_numbers(const Row& row) {
  return std::ranges::all_of(row.cells,
                             [](std::string_view cell) { return parse_cell(cell).has_value(); });
}

// Not just "#", or a spreadsheet's #N/A would drop its row unseen.
bool is_comment(const Row& row) { return row.cells[0] == "#" || row.cells[0].starts_with("# "); }

// NumPy writes its header as a comment.
std::string_view column_name(std::string_view cell) {
  return cell.starts_with('#') ? cell.substr(std::min(cell.find_first_not_of("# "), cell.size()))
                               : cell;
}

std::vector<Row> first_rows(std::string_view text, char separator) {
  std::vector<Row> rows;
  RowReader reader(text.substr(0, table_header_bytes), separator);
  for (Row row; rows.size() < header_rows && reader.next(row);) rows.push_back(row);
  return rows;
}

// The cells that spell `name` exactly or, if there are none, in another letter case.
std::vector<size_t> cells_named(const Row& row, const std::string& name) {
  std::vector<size_t> exact, loose;
  for (size_t at = 0; at < row.cells.size(); ++at) {
    const std::string_view cell = column_name(row.cells[at]);
    if (cell == name) exact.push_back(at);
    if (cell.size() == name.size() && lower_case(cell) == lower_case(name)) loose.push_back(at);
  }
  return exact.empty() ? loose : exact;
}

// A title may hold the name too, so the header is the last row with it before the numbers begin.
std::optional<Layout> find_named(std::string_view text, char separator, const std::string& name) {
  std::optional<Layout> layout;
  for (const Row& row : first_rows(text, separator)) {
    if (layout && has_number(row)) break;
    if (parse_cell(name) && has_only_numbers(row)) break;  // Data, whatever values it holds.
    if (layout && is_comment(row) && !is_comment(layout->header)) continue;
    const std::vector<size_t> found = cells_named(row, name);
    if (!found.empty()) layout = {separator, row, found[0]};
  }
  return layout;
}

// With no name to look for: the widest row of text that has a row of numbers below it.
std::vector<std::string> likely_columns(std::string_view text) {
  std::vector<std::string> names;
  for (const char separator : separators) {
    const std::vector<Row> rows = first_rows(text, separator);
    for (size_t at = 0; at + 1 < rows.size(); ++at) {
      const size_t width = rows[at].cells.size();
      if (width <= names.size() || width != rows[at + 1].cells.size()) continue;
      if (has_number(rows[at]) || !has_number(rows[at + 1])) continue;
      names.clear();
      for (const std::string_view cell : rows[at].cells) names.emplace_back(column_name(cell));
    }
  }
  return names;
}

Result<Layout> named_layout(std::string_view text, const std::string& path,
                            const std::string& name) {
  std::optional<Layout> widest;
  for (const char separator : separators) {
    std::optional<Layout> layout = find_named(text, separator, name);
    if (layout && (!widest || layout->header.cells.size() > widest->header.cells.size())) {
      widest = std::move(layout);
    }
  }
  if (!widest) {
    const std::vector<std::string> names = likely_columns(text);
    if (names.empty()) return error("{} has no header row that names the column {}", path, name);
    return error("{} has no column {}, only {}{}", path, name, name_list(names),
                 as_clause(suggestion(name, names)));
  }
  if (cells_named(widest->header, name).size() > 1) {
    return error("{}:{}: more than one column is called {}", path, widest->header.line, name);
  }
  // One column needs no separator, so a comma in it is a decimal comma.
  if (widest->header.cells.size() == 1 && text.find(",\n") == std::string_view::npos &&
      text.find(",\r") == std::string_view::npos) {
    widest->separator = ';';
  }
  return *widest;
}

Result<Layout> only_layout(std::string_view text, const std::string& path) {
  if (const std::vector<std::string> names = likely_columns(text); names.size() > 1) {
    return error("{} has the columns {}; choose one with `column`", path, name_list(names));
  }
  const std::vector<Row> rows = first_rows(text, ',');
  const auto is_data = [](const Row& row) {
    return has_number(row) || row.cells[0].find_first_of("0123456789+-.") == 0;
  };
  const size_t first = std::ranges::find_if(rows, is_data) - rows.begin();
  if (first == 0) return Layout{};
  // Two rows of text in a run are a title and a header, or a header and a damaged first value.
  const Row& header = rows[first - 1];
  if (first > 1 && !is_comment(header) && !is_comment(rows[first - 2]) &&
      rows[first - 2].line + 1 == header.line) {
    return error(
        "{}:{}: \"{:.40}\" may be the header or a cell that is not a number; name the header with "
        "`column`",
        path, header.line, header.cells[0]);
  }
  if (header.cells.size() > 1 || is_comment(header)) return Layout{.header = {.line = header.line}};
  return named_layout(text, path, std::string(column_name(header.cells[0])));
}

Result<Layout> find_layout(std::string_view& text, const std::string& path,
                           const std::string& column) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (text.substr(0, 256).find('\0') != std::string_view::npos) {
    return error("{} is not UTF-8 text; save it as CSV in UTF-8", path);
  }
  const std::string_view top = text.substr(0, table_header_bytes);
  return column.empty() ? only_layout(top, path) : named_layout(top, path, column);
}

// Watches a column's decimal marks, to refuse what could be read in two ways.
class DecimalMarks {
 public:
  void note(const Row& row, size_t column) {
    point_.note(row.cells[column], '.', row.line);
    comma_.note(row.cells[column], ',', row.line);
    if (point_.is_decimal || table_has_commas_) return;
    table_has_commas_ = std::ranges::any_of(row.cells, [](std::string_view cell) {
      return cell.find(',') != std::string_view::npos && parse_cell(cell);
    });
  }

  Status check(const std::string& path, bool semicolons) const {
    if (comma_.line != 0 && point_.line != 0) {
      return error(
          "{}:{}: a number has a comma, but that on line {} has a point; use one decimal mark and "
          "no thousands separator",
          path, comma_.line, point_.line);
    }
    const Mark& mark = comma_.line != 0 ? comma_ : point_;
    const bool expected = comma_.line != 0 ? semicolons : !table_has_commas_;
    if (mark.line == 0 || mark.is_decimal || expected) return {};
    return error(
        "{}:{}: the {} may mark decimals or thousands; use a decimal point and no thousands "
        "separator",
        path, mark.line, comma_.line != 0 ? "comma" : "point");
  }

 private:
  struct Mark {
    uint32_t line = 0;  // Where it was first seen.
    bool is_decimal = false;

    void note(std::string_view cell, char letter, uint32_t cell_line) {
      const size_t at = cell.find(letter);
      if (at == std::string_view::npos) return;
      if (line == 0) line = cell_line;
      const size_t sign = cell[0] == '+' || cell[0] == '-' ? 1 : 0;
      is_decimal |= cell.size() != at + 4 || at == sign || at > sign + 3 || cell[sign] == '0';
    }
  };

  Mark point_, comma_;
  bool table_has_commas_ = false;
};

Result<Number> number_in(const Row& row, const Layout& layout, const std::string& column) {
  if (row.unclosed_quote) return error("a quote is never closed");
  if (layout.header.cells.empty() && row.cells.size() > 1) {
    return error("it has {} cells, but there is no header to name them", row.cells.size());
  }
  if (row.cells.size() > std::max<size_t>(layout.header.cells.size(), 1)) {
    return error("it has {} cells, but the header on line {} has {}", row.cells.size(),
                 layout.header.line, layout.header.cells.size());
  }
  const std::string_view cell = layout.column < row.cells.size() ? row.cells[layout.column] : "";
  if (cell.empty()) return error("column {} is empty", column);
  const std::optional<Number> number = parse_cell(cell);
  if (!number) return error("\"{:.40}\" in column {} is not a number", cell, column);
  return *number;
}

}  // namespace

Status find_column(std::string_view text, const std::string& path, const std::string& column) {
  BOOTH_TRY(find_layout(text, path, column));
  return {};
}

Result<TableColumn> parse_column(std::string_view text, const std::string& path,
                                 const std::string& column) {
  const Layout layout = BOOTH_TRY(find_layout(text, path, column));
  const std::vector<std::string_view>& names = layout.header.cells;
  TableOrigin origin{path, std::string(names.empty() ? "1" : column_name(names[layout.column]))};
  std::vector<Number> values;
  values.reserve(most_rows(text));
  origin.lines.reserve(values.capacity());
  DecimalMarks marks;
  RowReader reader(text, layout.separator);
  if (names.size() <= 1) reader.keep_quoted_gaps();
  for (Row row; reader.next(row);) {
    if (row.line <= layout.header.line || (is_comment(row) && !row.unclosed_quote)) continue;
    const Result<Number> number = number_in(row, layout, origin.column);

    if (!number) {
      return error("{}:{}: row {}: {}", path, row.line, values.size() + 1, number.error().message);
    }
    marks.note(row, layout.column);
    values.push_back(*number);
    origin.lines.push_back(row.line);
  }
  BOOTH_TRY(marks.check(path, layout.separator == ';' && names.size() > 1));
  return TableColumn{std::move(values), std::make_shared<TableOrigin>(std::move(origin))};
}

std::string name_list(const std::vector<std::string>& names) {
  constexpr size_t most_shown = 12;
  std::string list;
  for (size_t at = 0; at < std::min(names.size(), most_shown); ++at) {
    list += fmt::format("{}{:.40}", at == 0 ? "" : ", ", names[at]);
  }
  return names.size() > most_shown ? list + ", ..." : list;
}

}  // namespace booth
