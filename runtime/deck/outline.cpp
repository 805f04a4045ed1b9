#include "runtime/deck/outline.h"

#include <fmt/core.h>

#include <algorithm>

#include "spool/base/spelling.h"

namespace booth {
namespace {

using Kind = Outline::Kind;

bool is_control(char letter) { return (letter & 0xFF) < ' ' || letter == 0x7F; }

// A JSON string is a YAML string too.
void write_quoted(std::string_view text, std::string& out) {
  out += '"';
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') out += '\\';
    if (letter == '\n') {
      out += "\\n";
    } else if (is_control(letter)) {
      out += fmt::format("\\u{:04x}", static_cast<int>(letter));
    } else {
      out += letter;
    }
  }
  out += '"';
}

bool is_plain(std::string_view text) {
  const auto is_word = [](char letter) {
    return std::isalnum(letter & 0xFF) != 0 || letter == '_' || letter == '/';
  };
  const auto is_safe = [&](char letter) {
    return is_word(letter) || std::string_view(" .+-*=()").find(letter) != std::string_view::npos;
  };
  return !text.empty() && is_word(text.front()) && text.back() != ' ' &&
         std::ranges::all_of(text, is_safe) &&
         std::ranges::count(text, '(') == std::ranges::count(text, ')') &&
         (text.size() != 4 || lower_case(text) != "null");
}

// Whether `|` can hold it with no indicators.
bool is_literal_block(std::string_view text) {
  return text.size() > 1 && text.ends_with('\n') && !text.ends_with("\n\n") &&
         std::isspace(text[0] & 0xFF) == 0 && std::ranges::none_of(text, [](char letter) {
           return is_control(letter) && letter != '\n' && letter != '\t';
         });
}

void write_text(std::string_view text, bool json, std::string& out) {
  if (json || !is_plain(text)) return write_quoted(text, out);
  out += text;
}

void write_on_one_line(const Outline& outline, bool json, std::string& out) {
  if (outline.kind == Kind::text) return write_text(outline.text, json, out);
  if (outline.kind == Kind::number) {
    out += outline.text;
    return;
  }
  const bool is_list = outline.kind == Kind::list;
  out += is_list ? '[' : '{';
  for (const Outline& child : outline.children) {
    if (&child != outline.children.data()) out += ", ";
    if (!is_list) {
      write_text(child.key, json, out);
      out += ": ";
    }
    write_on_one_line(child, json, out);
  }
  out += is_list ? ']' : '}';
}

void write_table(const Outline& table, size_t indent, std::string& out);

// Follows a key and its colon.
void write_value(const Outline& value, size_t indent, std::string& out) {
  const auto is_table = [](const Outline& outline) {
    return outline.kind == Kind::table && !outline.children.empty();
  };
  if (is_table(value)) {
    out += '\n';
    write_table(value, indent + 2, out);
  } else if (value.kind == Kind::list && !value.children.empty() &&
             std::ranges::all_of(value.children, is_table)) {
    out += '\n';
    for (const Outline& item : value.children) {
      const size_t start = out.size();
      write_table(item, indent + 4, out);
      out[start + indent + 2] = '-';
    }
  } else if (value.kind == Kind::text && is_literal_block(value.text)) {
    out += " |\n";
    for (const char letter : value.text) {
      if (out.back() == '\n' && letter != '\n') out.append(indent + 2, ' ');
      out += letter;
    }
  } else {
    out += ' ';
    write_on_one_line(value, false, out);
    out += '\n';
  }
}

void write_table(const Outline& table, size_t indent, std::string& out) {
  for (const Outline& child : table.children) {
    out.append(indent, ' ');
    write_text(child.key, false, out);
    out += ':';
    write_value(child, indent, out);
  }
}

}  // namespace

void Outline::add(std::string_view name, Outline child) {
  child.key = name;
  children.push_back(std::move(child));
}

std::string as_yaml(const Outline& table) {
  std::string out;
  write_table(table, 0, out);
  return out;
}

std::string as_json(const Outline& outline) {
  std::string out;
  write_on_one_line(outline, true, out);
  return out;
}

}  // namespace booth
