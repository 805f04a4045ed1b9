#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "spool/store/value.h"

namespace booth {

using TextSink = std::function<void(std::string_view)>;

/// Null is empty. A float has the shortest digits that read back as the same number.
std::string plain_text(const Value& value);

/// Valid JSON for any value: a byte that is not UTF-8 becomes U+FFFD, and an infinity null.
std::string json_text(const Value& value);

class JsonObject {
 public:
  JsonObject& add(std::string_view name, const Value& value);
  JsonObject& add_flag(std::string_view name, bool flag) {
    return add_json(name, flag ? "true" : "false");
  }
  JsonObject& add_json(std::string_view name, std::string_view json);
  std::string text() const { return "{" + members_ + "}"; }

 private:
  void add_name(std::string_view name);

  std::string members_;
};

/// For the keys of an object: a second `name` becomes `name:1`, as SQLite would call it.
std::vector<std::string> distinct_names(const std::vector<std::string>& names);

/// Writes a JSON array in pieces, an element to a line, so that a long one need not be held.
class JsonArray {
 public:
  /// What to write for the next element.
  std::string element(std::string_view json);
  /// What to write last.
  std::string_view end() const { return started_ ? "\n]" : "[]"; }

 private:
  bool started_ = false;
};

template <class Range, class Convert>
std::string json_array(const Range& range, Convert to_json) {
  JsonArray array;
  std::string text;
  for (const auto& item : range) text += array.element(to_json(item));
  return text += array.end();
}

/// One line of CSV, quoted as RFC 4180 has it. Null is an empty field, and empty text is "". Text
/// that a spreadsheet would run as a formula gets a `'` in front.
/// Values are exact: text that a spreadsheet would take for a formula is not altered.
std::string csv_line(std::span<const Value> row);

/// For the content of an element, or for a quoted attribute. What XML cannot hold becomes an escape
/// such as \x1b.
std::string xml_text(std::string_view bytes);
std::string xml_attribute(std::string_view bytes);

}  // namespace booth
