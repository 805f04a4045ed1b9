#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace booth {

/// A value of an expanded deck, ready to be written as YAML or JSON. It is many times faster than
/// yaml-cpp's emitter, which matters because every member's JESJCL is written through it.
struct Outline {
  /// A `table` is a map that YAML shows with a line for each key; a `map` stands on one line.
  enum class Kind : uint8_t { text, number, list, map, table };

  Kind kind = Kind::text;
  std::string text;
  std::vector<Outline> children;
  std::string key;  ///< Under which a map holds it.

  void add(std::string_view name, Outline child);
};

/// `table` is of that kind.
std::string as_yaml(const Outline& table);
std::string as_json(const Outline& outline);

}  // namespace booth
