#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace booth {

enum class Colour : uint8_t { plain, dim, bold, red, green, yellow };

/// What the destination of some text can show.
struct Style {
  bool coloured = false;
  size_t width = std::numeric_limits<size_t>::max();

  std::string paint(std::string_view text, Colour colour) const;
};

/// Of one UTF-8 character: U+0000 to U+001F, or U+007F to U+009F, which terminals obey too.
bool is_control(std::string_view character);

/// With control characters and bytes that are not UTF-8 as escapes such as \n and \xff.
std::string printable(std::string_view bytes);

struct Cell {
  std::string text;
  Colour colour = Colour::plain;
};

struct Column {
  std::string heading;
  bool right_aligned = false;
  size_t width = 0;  ///< Of the widest cell that has been measured.
};

/// Aligned text: a line of headings, unless all are empty, then a line for each row.
struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
  size_t indent = 0;

  /// A line that is wider than the style allows ends in "...".
  std::string text(const Style& style);

  // For rows that are too many to keep as cells: measure them all, then take their lines.
  void measure(const std::vector<Cell>& row);
  std::string heading_line(const Style& style);
  std::string line(const std::vector<Cell>& row, const Style& style) const;
};

}  // namespace booth
