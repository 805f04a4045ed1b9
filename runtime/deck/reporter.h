#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "runtime/deck/deck_file.h"
#include "runtime/deck/diagnostic.h"
#include "spool/base/suggestion.h"

namespace booth {

/// The message numbers. They are stable, and docs/decks.md lists them.
enum class Mistake : uint16_t {
  unreadable = 101,
  syntax = 102,
  tab = 103,
  tag = 104,
  split_at_comma = 105,
  limit = 106,
  no_job = 107,

  unknown_key = 201,
  repeated_key = 202,
  missing_key = 203,
  wrong_form = 204,
  bad_value = 205,
  conflict = 206,
  unsupported = 207,
  bad_expression = 208,
  missing_file = 209,
  saves_over_reference = 210,

  undefined_symbol = 301,
  undeclared = 302,
  circular = 303,
  empty_matrix = 304,
  no_such_step = 305,
  no_such_buffer = 306,
  repeated_step = 307,
  no_such_procedure = 308,
  missing_parameter = 309,
  no_such_job = 310,
};

/// Some bytes of a file. With no width it is the whole file, and with no file the command line.
struct Place {
  const DeckFile* file = nullptr;
  size_t offset = 0;
  size_t width = 0;
};

Place place_of(const Node& node);

/// Where `part`, a piece of `text`, is written. `text` is the node's after symbols were replaced.
Place place_within(const Node& node, std::string_view text, std::string_view part);

/// Collects diagnostics. A mistake that many members share is kept once.
class Reporter {
 public:
  void report(const Place& place, Mistake mistake, std::string message, std::string hint = "");
  bool empty() const { return found_.empty(); }

  /// How often it has been told of a mistake, the same one again too.
  uint64_t count() const { return count_; }

  /// Whether a costly hint is worth working out: not once this mistake has been seen at this
  /// place, nor once there are more than will be shown.
  bool wants_hint(const Place& place, Mistake mistake) const;

  /// In the order of the files' first mistakes, then by place.
  std::vector<Diagnostic> diagnostics() const;

 private:
  struct Found {
    Place place;
    std::vector<std::pair<std::string, std::string>> messages_and_hints;
    bool has_more = false;
  };
  uint64_t count_ = 0;
  std::vector<const DeckFile*> files_;
  std::map<std::tuple<size_t, size_t, Mistake>, Found> found_;
};

}  // namespace booth
