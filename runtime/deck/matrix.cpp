#include "runtime/deck/matrix.h"

#include <algorithm>

#include "runtime/deck/condition.h"

namespace booth {
namespace {

constexpr uint64_t most_combinations = 10'000'000;

const Symbol* find_override(const std::vector<Symbol>& overrides, std::string_view name) {
  const auto found = std::ranges::find(overrides.rbegin(), overrides.rend(), name, &Symbol::name);
  return found == overrides.rend() ? nullptr : &*found;
}

}  // namespace

Matrix Matrix::read(const Fields& owner, const std::vector<Symbol>& overrides,
                    MemberReader& reader) {
  const DeckValue matrix = owner["matrix"], where = owner["where"];
  Matrix read;
  read.node_ = matrix.node;
  if (where && !matrix) reader.report(where, Mistake::conflict, "`where` goes with `matrix`");
  if (!matrix || matrix.is(Node::Kind::broken)) return read;
  if (matrix.is(Node::Kind::scalar)) {
    reader.report(matrix, Mistake::wrong_form,
                  "`matrix` is a map from symbols to lists, or a list of rows");
    return read;
  }
  read.read_rows(matrix, overrides, reader);
  read.read_axes(matrix, overrides, reader);
  if (read.names_.empty()) reader.report(matrix, Mistake::empty_matrix, "the matrix is empty");
  if (where && read.condition_ != nullptr) {
    reader.report(where, Mistake::conflict, "the matrix has a `where` already");
  } else if (where) {
    read.condition_ = where.node;
  }
  return read;
}

std::vector<uint32_t> Matrix::select(Scope& scope, size_t most, std::string_view things,
                                     Reporter& reporter,
                                     const std::function<void(uint32_t)>& bind) const {
  const DeckValue where{condition_, &scope};
  const std::optional<Expression> condition = parse_condition(where, "`where`", reporter);
  std::vector<uint32_t> chosen;
  bool faulty = false;
  for (uint32_t combination = 0; combination < size_ && chosen.size() <= most && !faulty;
       ++combination) {
    if (condition) bind(combination);
    const std::optional<bool> holds =
        condition ? holds_for_symbols(*condition, where, reporter) : true;
    faulty = !holds.has_value();
    if (holds.value_or(true)) chosen.push_back(combination);
  }
  if (chosen.empty()) {
    scope.report(reporter, place_of(*condition_), Mistake::empty_matrix,
                 "the matrix is empty: `where` is false for every combination");
  } else if (chosen.size() > most) {
    scope.report(reporter, place_of(*node_), Mistake::limit,
                 fmt::format("the matrix has more than {} {}", most, things));
  } else {
    return chosen;
  }
  chosen.resize(1);
  return chosen;
}

std::string Matrix::label(const std::vector<Symbol>& symbols) const {
  std::string label;
  for (const std::string& name : names_) {
    const auto symbol = std::ranges::find(symbols, name, &Symbol::name);
    if (symbol == symbols.end()) continue;
    label.append(label.empty() ? "" : ",").append(name).append("=").append(symbol->value);
  }
  return label;
}

void Matrix::read_axes(DeckValue map, const std::vector<Symbol>& overrides, MemberReader& reader) {
  for (const Node::Entry& entry : map.node->entries) {
    const DeckValue values = map.at(entry.value);
    if (entry.keyword == "where" && values.is(Node::Kind::scalar)) {
      condition_ = entry.value;
      continue;
    }
    if (!check_symbol_name(*entry.key, reader.reporter)) continue;
    names_.push_back(entry.key->text);
    Axis& axis = axes_.emplace_back(Axis{entry.key});
    if (values.is(Node::Kind::map)) {
      read_range(values, axis, reader);
    } else {
      axis.values = values.is(Node::Kind::list) ? entry.value->items : std::vector{entry.value};
      axis.count = axis.values.size();
      if (axis.count == 0) {
        reader.report(values, Mistake::empty_matrix,
                      fmt::format("the matrix is empty: {} has no values", entry.key->text));
      }
    }
    if (find_override(overrides, entry.key->text) != nullptr) axis.count = 1;
    if (axis.count > most_combinations / size_) {
      reader.report(values, Mistake::limit,
                    fmt::format("the matrix has more than {} combinations", most_combinations));
      for (Axis& each : axes_) each.count = std::min<uint64_t>(each.count, 1);
      size_ = 1;
    }
    size_ *= std::max<uint64_t>(axis.count, 1);
  }
}

void Matrix::read_range(DeckValue map, Axis& axis, MemberReader& reader) {
  const DeckValue range =
      Fields(map, {"a matrix symbol", "range"}, reader.reporter).required("range");
  const std::vector<DeckValue> items = items_of(range);
  if (items.size() != 2 && items.size() != 3) {
    if (range) {
      reader.report(range, Mistake::wrong_form,
                    "`range` takes [FIRST, LAST] or [FIRST, LAST, STEP]");
    }
    return;
  }
  constexpr Number largest = 1e18L;
  const auto first = reader.whole_number(items[0], "FIRST", -largest, largest);
  const auto last = reader.whole_number(items[1], "LAST", -largest, largest);
  const auto step = items.size() == 3 ? reader.whole_number(items[2], "STEP", 1, largest) : 1;
  if (!first || !last || !step) return;
  if (*last < *first) {
    return reader.report(
        range, Mistake::empty_matrix,
        fmt::format("the matrix is empty: the range of {} ends before it begins", axis.key->text));
  }
  axis.first = static_cast<int64_t>(*first);
  axis.step = static_cast<int64_t>(*step);
  axis.count = (static_cast<int64_t>(*last) - axis.first) / axis.step + 1;
}

// --set picks the rows that have its value. If there are none, it gives every row that value.
void Matrix::read_rows(DeckValue list, const std::vector<Symbol>& overrides, MemberReader& reader) {
  for (const Node* row : list.node->items) {
    for (const Node::Entry& entry :
         entries_of(list.at(row), "a row of the matrix", reader.reporter)) {
      if (check_symbol_name(*entry.key, reader.reporter) &&
          std::ranges::count(names_, entry.key->text) == 0) {
        names_.push_back(entry.key->text);
      }
    }
    if (row->kind == Node::Kind::map) rows_.push_back(row);
  }
  for (const std::string& name : names_) {
    const Symbol* const chosen = find_override(overrides, name);
    if (chosen == nullptr) continue;
    const auto has_value = [&](const Node* row) {
      return std::ranges::any_of(row->entries, [&](const Node::Entry& entry) {
        return entry.key->text == name && entry.value->text == chosen->value;
      });
    };
    if (std::ranges::any_of(rows_, has_value)) std::erase_if(rows_, std::not_fn(has_value));
  }
  size_ = std::max<size_t>(rows_.size(), 1);
}

void Matrix::bind(uint64_t combination, Scope& scope) const {
  if (!rows_.empty()) {
    for (const Node::Entry& entry : rows_[combination]->entries) {
      scope.bind({entry.key->text, {entry.value, &scope}});
    }
  }
  uint64_t period = size_;
  for (const Axis& axis : axes_) {
    if (axis.count == 0) {
      scope.bind({.name = axis.key->text, .state = SymbolBinding::State::broken});
      continue;
    }
    period /= axis.count;
    const uint64_t position = combination / period % axis.count;
    if (axis.values.empty()) {
      scope.bind(axis.key->text,
                 std::to_string(axis.first + static_cast<int64_t>(position) * axis.step));
    } else {
      scope.bind({axis.key->text, {axis.values[position], &scope}});
    }
  }
}

}  // namespace booth
