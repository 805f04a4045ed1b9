#pragma once

#include <deque>

#include "runtime/deck/read_data.h"

namespace booth {

/// The `args` and `globals` of a run step, or the `dd` of a host program. They may measure and
/// alias each other in any order, so all are listed before any is read.
class ArgumentsReader {
 public:
  /// `columns` is the table whose columns are buffers of the step too, or empty.
  ArgumentsReader(std::string columns, MemberReader& reader)
      : columns_(std::move(columns)), reader_(reader) {}

  /// Reads one key's entries. A buffer comes before whatever measures or aliases it, and may be
  /// one that an earlier call read.
  std::vector<Argument> read(const std::vector<NamedValue>& entries, DataRole role);

  /// For the step's other numbers, which are worked out once its buffers are made.
  FormulaNames formula_names() { return names_for(nullptr); }

 private:
  struct Entry {
    enum class Kind : uint8_t { numbers, buffer, structure, alias };
    enum class State : uint8_t { waiting, placing, placed };

    std::string name;
    DeckValue value;  // Of a struct, its `fields`; of an alias, the name.
    Kind kind = Kind::numbers;
    State state = State::waiting;
    Entry* parent = nullptr;
    std::string full_name;  // "s.p" for a field.
    std::vector<Entry*> fields;
    std::vector<std::pair<Entry*, Place>> needs;  // Among its siblings.
    Argument read;
  };

  Entry* add(const std::string& name, DeckValue value, Entry* parent, int depth);
  void add_field(const std::string& name, DeckValue value, Entry& structure, int depth);
  Entry* find(std::string_view name, const Entry* user) const;
  std::optional<std::string> buffer_for(const std::string& name, const Place& place, Entry* user);
  void add_need(Entry& user, Entry& needed, const Place& place);
  void report_no_buffer(const std::string& name, const Place& place);
  FormulaNames names_for(Entry* user);
  void read_value(Entry& entry);
  void place(Entry& entry, int depth, std::vector<Argument>& placed);

  DataRole role_ = DataRole::argument;
  std::string columns_;
  MemberReader& reader_;
  std::deque<Entry> entries_;
  std::vector<Entry*> outermost_;
  bool is_full_ = false;
};

}  // namespace booth
