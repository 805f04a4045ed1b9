#include "runtime/deck/outline.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "runtime/deck/fields.h"
#include "spool/base/spelling.h"
#include "spool/base/text.h"

namespace booth {
namespace {

bool is_control(char letter) { return (letter & 0xFF) < ' ' || letter == 0x7F; }
bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// A JSON string is a YAML string too. Only YAML can carry bytes that are not UTF-8.
void write_quoted(std::string_view text, bool json, std::string& out) {
  out += '"';
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"' || letter == '\\') out += '\\';
    if (letter == '\n') {
      out += "\\n";
    } else if (is_control(letter)) {
      out += fmt::format("\\u{:04x}", static_cast<int>(letter));
    } else if (!json || (letter & 0x80) == 0) {
      out += letter;
    } else if (const size_t bytes = character_bytes(text.substr(at)); bytes > 0) {
      out += text.substr(at, bytes);
      at += bytes - 1;
    } else {
      out += "\\ufffd";
    }
  }
  out += '"';
}

enum Safety : uint8_t { unsafe, safe_within, safe_first };

constexpr std::array<Safety, 256> safeties = [] {
  std::array<Safety, 256> table{};
  for (const char letter : std::string_view(" .+-*=()")) table[letter] = safe_within;
  for (const char letter : std::string_view("_/0123456789")) table[letter] = safe_first;
  for (int letter = 0; letter < 26; ++letter) {
    table['a' + letter] = table['A' + letter] = safe_first;
  }
  return table;
}();

bool is_plain(std::string_view text) {
  if (text.empty() || safeties[text[0] & 0xFF] != safe_first || text.back() == ' ') return false;
  int open_brackets = 0;
  for (const char letter : text) {
    if (safeties[letter & 0xFF] == unsafe) return false;
    open_brackets += int{letter == '('} - int{letter == ')'};
  }
  return open_brackets == 0 &&
         (text.size() != 4 || (text[0] | ' ') != 'n' || lower_case(text) != "null");
}

// Whether `|` can hold it with no indicators.
bool is_literal_block(std::string_view text) {
  if (text.size() < 2 || !text.ends_with('\n') || text.ends_with("\n\n") ||
      std::isspace(text[0] & 0xFF) != 0 || !is_text(text)) {
    return false;
  }
  // The reader empties a blank line that has a tab.
  return std::ranges::none_of(lines_of(text), [](std::string_view line) {
    line = chomp(line);
    return (!line.empty() && line.find_first_not_of(" \t") == std::string_view::npos) ||
           std::ranges::any_of(line,
                               [](char letter) { return is_control(letter) && letter != '\t'; });
  });
}

}  // namespace

std::string with_dollars_doubled(std::string_view text) {
  std::string doubled;
  for (const char letter : text) doubled.append(letter == '$' ? 2 : 1, letter);
  return doubled;
}

Outline& Outline::key(std::string_view name) {
  if (on_one_line()) {
    if (!level_.is_empty) out_ += ", ";
  } else if (!level_.is_empty || !level_.on_dash_line) {
    out_.append(level_.indent, ' ');
  }
  level_.is_empty = false;
  if (json_ || !is_plain(name)) {
    write_quoted(name, json_, out_);
  } else {
    out_ += name;
  }
  out_ += ':';
  return *this;
}

void Outline::begin_value() {
  if (level_.kind == Kind::table || level_.kind == Kind::map) {
    out_ += ' ';
  } else if (level_.kind == Kind::list && !std::exchange(level_.is_empty, false)) {
    out_ += ", ";
  }
}

void Outline::end_value() {
  if (level_.kind == Kind::table) out_ += '\n';
}

void Outline::scalar(std::string_view value, bool in_quotes) {
  begin_value();
  if (!in_quotes) {
    out_ += value;
  } else if (level_.kind == Kind::table && is_literal_block(value)) {
    out_ += "|\n";
    for (const std::string_view line : lines_of(value)) {
      out_.append(line.size() > 1 ? level_.indent + 2 : 0, ' ').append(line);
    }
    return;
  } else {
    write_quoted(value, json_, out_);
  }
  end_value();
}

void Outline::verbatim(std::string_view value) { scalar(value, json_ || !is_plain(value)); }

void Outline::text(std::string_view value) {
  if (!json_ && is_plain(value)) return scalar(value, false);
  scalar(with_dollars_doubled(value), true);
}

void Outline::strict_text(std::string_view value) {
  const bool is_whole = value.size() < 16 && (value == "0" || !value.starts_with('0')) &&
                        std::ranges::all_of(value, is_digit);
  if (is_whole ||
      (!is_digit(value[0]) && !has_word("y n yes no on off true false", lower_case(value)))) {
    return text(value);
  }
  scalar(with_dollars_doubled(value), true);
}

void Outline::number(std::string_view digits) { scalar(digits, false); }

Outline::Level Outline::begin(Kind kind) {
  if (json_ || on_one_line()) {
    kind = kind == Kind::table || kind == Kind::map ? Kind::map : Kind::list;
  }
  Level inner{kind, level_.indent + 2};
  if (kind >= Kind::map) {
    begin_value();
    out_ += kind == Kind::map ? '{' : '[';
  } else if (level_.kind == Kind::table) {
    out_ += '\n';
  } else if (level_.indent >= 0) {
    out_.append(level_.indent, ' ').append("- ");
    inner.on_dash_line = true;
  }
  return std::exchange(level_, inner);
}

void Outline::end(const Level& outer) {
  const Kind kind = std::exchange(level_, outer).kind;
  if (kind < Kind::map) return;
  out_ += kind == Kind::map ? '}' : ']';
  end_value();
}

}  // namespace booth
