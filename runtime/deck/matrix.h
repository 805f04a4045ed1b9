#pragma once

#include "runtime/deck/member_reader.h"

namespace booth {

/// The combinations of a `matrix`, by number. The last symbol varies fastest.
class Matrix {
 public:
  /// Reports mistakes. The symbols of a faulty part then have no value, so that the rest of the
  /// job can still be checked. A symbol in `overrides` keeps only the value given there.
  static Matrix read(Value matrix, const std::vector<Symbol>& overrides, MemberReader& reader);

  uint64_t size() const { return size_; }
  const std::vector<std::string>& names() const { return names_; }

  /// A `where` that stands inside the matrix, or null.
  const Node* condition() const { return condition_; }

  void bind(uint64_t combination, Scope& scope) const;

 private:
  struct Axis {
    const Node* key = nullptr;
    std::vector<const Node*> values;  // Empty for a range.
    int64_t first = 0;
    int64_t step = 1;
    uint64_t count = 0;  // 0 if it is faulty.
  };

  void read_axes(Value map, const std::vector<Symbol>& overrides, MemberReader& reader);
  void read_rows(Value list, const std::vector<Symbol>& overrides, MemberReader& reader);
  static void read_range(Value map, Axis& axis, MemberReader& reader);

  std::vector<Axis> axes_;
  std::vector<const Node*> rows_;
  std::vector<std::string> names_;
  const Node* condition_ = nullptr;
  uint64_t size_ = 1;
};

}  // namespace booth
