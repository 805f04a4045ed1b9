#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace booth {

std::string with_dollars_doubled(std::string_view text);

/// Writes an expanded deck as YAML or JSON. It is many times faster than yaml-cpp's emitter, which
/// matters because every member's JESJCL is written through it.
class Outline {
 public:
  /// In YAML a `table` has a line for each key, and `rows` are a list of tables; neither may be
  /// empty. A `map` or `list`, and all within it, stands on one line.
  enum class Kind : uint8_t { table, rows, map, list };

  explicit Outline(bool json) : json_(json) { out_.reserve(1024); }

  /// The next value is this key's.
  Outline& key(std::string_view name);

  /// As it is.
  void verbatim(std::string_view value);
  /// With its dollars doubled, so that reading it again replaces nothing.
  void text(std::string_view value);
  /// The same, in quotes if another reader of YAML might take it for a boolean or change its
  /// digits.
  void strict_text(std::string_view value);
  void number(std::string_view digits);

  /// `write` writes what it holds.
  template <class Write>
  void nest(Kind kind, Write write) {
    const Level outer = begin(kind);
    write();
    end(outer);
  }

  std::string take() { return std::move(out_); }

 private:
  struct Level {
    Kind kind = Kind::rows;
    int indent = -2;  // Of a table's keys or the dashes of rows; negative outside the document.
    bool is_empty = true;
    bool on_dash_line = false;  // A table in rows has its first key there.
  };

  bool on_one_line() const { return level_.kind >= Kind::map; }
  Level begin(Kind kind);
  void end(const Level& outer);
  void begin_value();
  void end_value();
  void scalar(std::string_view value, bool in_quotes);

  bool json_;
  Level level_;
  std::string out_;
};

}  // namespace booth
