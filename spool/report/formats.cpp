#include "spool/report/formats.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "spool/base/text.h"

namespace booth {
namespace {

std::string json_string(std::string_view bytes) {
  const auto is_plain = [](char byte) {
    return byte >= ' ' && byte < 0x7F && byte != '"' && byte != '\\';
  };
  const size_t plain = std::ranges::find_if_not(bytes, is_plain) - bytes.begin();
  std::string text = "\"";
  text += bytes.substr(0, plain);
  bytes.remove_prefix(plain);
  while (!bytes.empty()) {
    const size_t length = character_bytes(bytes);
    if (length == 0) {
      text += "\\ufffd";
    } else if (bytes[0] == '\n') {
      text += "\\n";
    } else if (static_cast<uint8_t>(bytes[0]) < 0x20) {
      text += fmt::format("\\u{:04x}", static_cast<int>(bytes[0]));
    } else {
      if (bytes[0] == '"' || bytes[0] == '\\') text += '\\';
      text += bytes.substr(0, length);
    }
    bytes.remove_prefix(std::max<size_t>(length, 1));
  }
  return text += '"';
}

std::string csv_field(const Value& value) {
  std::string plain = plain_text(value);
  if (value.is_null() || (!plain.empty() && plain.find_first_of(",\"\r\n") == std::string::npos)) {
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
  if (value.is_null() || !std::isfinite(value.get<double>().value_or(0))) return "null";
  return value.is_number() ? plain_text(value) : json_string(value.bytes());
}

JsonObject& JsonObject::add_json(std::string_view name, std::string_view json) {
  if (!members_.empty()) members_ += ", ";
  members_.append(json_string(name)).append(": ").append(json);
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

}  // namespace booth
