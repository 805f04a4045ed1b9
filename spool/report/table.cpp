#include "spool/report/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "spool/base/text.h"

namespace booth {
namespace {

constexpr size_t gap = 2;
constexpr std::string_view ellipsis = "...";

std::string_view first_characters(std::string_view text, size_t count) {
  size_t end = 0;
  while (count-- > 0) end += character_bytes(text.substr(end));
  return text.substr(0, end);
}

}  // namespace

std::string Style::paint(std::string_view text, Colour colour) const {
  constexpr std::array codes = {0, 2, 1, 31, 32, 33};
  if (!coloured || colour == Colour::plain) return std::string(text);
  return fmt::format("\033[{}m{}\033[0m", codes[static_cast<size_t>(colour)], text);
}

bool is_control(std::string_view character) {
  const auto last = static_cast<uint8_t>(character.back());
  if (character.size() == 1) return last < 0x20 || last == 0x7F;
  return character[0] == '\xC2' && last < 0xA0;
}

std::string printable(std::string_view bytes) {
  const auto is_plain = [](char byte) { return byte >= ' ' && byte < 0x7F; };
  if (std::ranges::all_of(bytes, is_plain)) return std::string(bytes);
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const size_t length = character_bytes(bytes);
    const auto first = static_cast<uint8_t>(bytes[0]);
    if (first == '\n' || first == '\t') {
      text += first == '\n' ? "\\n" : "\\t";
    } else if (length == 0 || is_control(bytes.substr(0, length))) {
      text += fmt::format("\\x{:02x}", first);
      if (length == 2) text += fmt::format("\\x{:02x}", static_cast<uint8_t>(bytes[1]));
    } else {
      text += bytes.substr(0, length);
    }
    bytes.remove_prefix(std::max<size_t>(length, 1));
  }
  return text;
}

void Table::measure(const std::vector<Cell>& row) {
  for (size_t index = 0; index < row.size(); ++index) {
    size_t& width = columns[index].width;
    width = std::max(width, characters_in(printable(row[index].text)));
  }
}

std::string Table::line(const std::vector<Cell>& row, const Style& style) const {
  std::string line;
  size_t used = 0;
  size_t column_start = indent;
  for (size_t index = 0; index < row.size(); ++index) {
    std::string text = printable(row[index].text);
    const size_t length = characters_in(text);
    const size_t start =
        column_start + (columns[index].right_aligned ? columns[index].width - length : 0);
    column_start += columns[index].width + gap;
    if (length == 0) continue;
    if (start + length > style.width) {
      if (start + ellipsis.size() > style.width) break;
      text.resize(first_characters(text, style.width - start - ellipsis.size()).size());
      text += ellipsis;
    }
    line.append(start - used, ' ');
    line += style.paint(text, row[index].colour);
    used = start + length;
  }
  return line + '\n';
}

std::string Table::heading_line(const Style& style) {
  std::vector<Cell> headings(columns.size());
  for (size_t index = 0; index < columns.size(); ++index) {
    headings[index] = {columns[index].heading, Colour::dim};
  }
  measure(headings);
  const std::string text = line(headings, style);
  return text == "\n" ? "" : text;
}

std::string Table::text(const Style& style) {
  for (const std::vector<Cell>& row : rows) measure(row);
  std::string whole = heading_line(style);
  for (const std::vector<Cell>& row : rows) whole += line(row, style);
  return whole;
}

}  // namespace booth
