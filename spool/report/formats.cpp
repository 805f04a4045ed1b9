#include "spool/report/formats.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "spool/base/text.h"
#include "spool/report/table.h"

namespace booth {
namespace {

void append_json_string(std::string& text, std::string_view bytes) {
  const auto is_plain = [](char byte) {
    return byte >= ' ' && byte < 0x7F && byte != '"' && byte != '\\';
  };
  text += '"';
  while (true) {
    const size_t plain = std::ranges::find_if_not(bytes, is_plain) - bytes.begin();
    text += bytes.substr(0, plain);
    bytes.remove_prefix(plain);
    if (bytes.empty()) break;
    const std::string_view character = bytes.substr(0, character_bytes(bytes));
    if (character.empty()) {
      text += "\\ufffd";
    } else if (character == "\n") {
      text += "\\n";
    } else if (is_control(character)) {
      text += fmt::format("\\u{:04x}", static_cast<uint8_t>(character.back()));
    } else {
      text.append(character.size() == 1 ? "\\" : "").append(character);
    }
    bytes.remove_prefix(std::max<size_t>(character.size(), 1));
  }
  text += '"';
}

void append_json(std::string& text, const Value& value) {
  if (value.is_null() || !std::isfinite(value.get<double>().value_or(0))) {
    text += "null";
  } else if (value.is_number()) {
    text += plain_text(value);
  } else {
    append_json_string(text, value.bytes());
  }
}

/// `numbered` are the characters to write as references, beside those that always need it.
std::string xml_escaped(std::string_view bytes, std::string_view numbered) {
  std::string text;
  while (!bytes.empty()) {
    const std::string_view character = bytes.substr(0, std::max<size_t>(character_bytes(bytes), 1));
    const char first = character[0];
    if (first == '<' || first == '>' || first == '&') {
      text += first == '<' ? "&lt;" : first == '>' ? "&gt;" : "&amp;";
    } else if (numbered.find(first) != numbered.npos) {
      text += fmt::format("&#{};", static_cast<int>(first));
    } else if (first == '\n' || first == '\t' || (first >= ' ' && first < 0x7F)) {
      text += first;
    } else if (character == "\uFFFE" || character == "\uFFFF") {
      text += character == "\uFFFE" ? "\\ufffe" : "\\uffff";
    } else {
      text += printable(character);
    }
    bytes.remove_prefix(character.size());
  }
  return text;
}

bool looks_like_formula(const std::string& text) {
  if (text.find_first_of("=+-@\t\r") != 0) return false;
  char* end = nullptr;
  std::strtod(text.c_str(), &end);
  return (text[0] != '+' && text[0] != '-') || end != text.data() + text.size();
}

// Some readers trim a field that is not quoted, or split it at a tab or a semicolon.
std::string csv_field(const Value& value) {
  std::string plain = plain_text(value);
  if (!value.is_number() && looks_like_formula(plain)) plain.insert(0, 1, '\'');
  if (value.is_null() || (!plain.empty() && plain.find_first_of(",;\"\t\r\n") == plain.npos &&
                          plain.front() != ' ' && plain.back() != ' ')) {
    return plain;
  }
  std::string quoted = "\"";
  for (const char byte : plain) quoted.append(byte == '"' ? 2 : 1, byte);
  return quoted += '"';
}

}  // namespace

std::string plain_text(const Value& value) {
  if (const auto number = value.get<int64_t>()) return std::to_string(*number);
  if (const auto number = value.get<double>()) return fmt::format("{}", *number);
  return value.text();
}

std::string json_text(const Value& value) {
  std::string text;
  append_json(text, value);
  return text;
}

void JsonObject::add_name(std::string_view name) {
  if (!members_.empty()) members_ += ", ";
  append_json_string(members_, name);
  members_ += ": ";
}

JsonObject& JsonObject::add(std::string_view name, const Value& value) {
  add_name(name);
  append_json(members_, value);
  return *this;
}

JsonObject& JsonObject::add_json(std::string_view name, std::string_view json) {
  add_name(name);
  members_ += json;
  return *this;
}

std::vector<std::string> distinct_names(const std::vector<std::string>& names) {
  std::vector<std::string> distinct;
  for (const std::string& name : names) {
    std::string key = name;
    for (int copy = 1; std::ranges::count(distinct, key) > 0; ++copy) {
      key = fmt::format("{}:{}", name, copy);
    }
    distinct.push_back(std::move(key));
  }
  return distinct;
}

std::string JsonArray::element(std::string_view json) {
  return std::string(std::exchange(started_, true) ? ",\n" : "[\n").append(json);
}

std::string csv_line(std::span<const Value> row) {
  std::string line;
  for (const Value& value : row) line.append(csv_field(value)).append(1, ',');
  line.back() = '\n';
  return line;
}

std::string xml_text(std::string_view bytes) { return xml_escaped(bytes, "\r"); }
std::string xml_attribute(std::string_view bytes) { return xml_escaped(bytes, "\"\t\r\n"); }

}  // namespace booth
