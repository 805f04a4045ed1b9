#pragma once

#include "runtime/deck/member_reader.h"

namespace booth {

/// The combinations of a `matrix`, by number. The last symbol varies fastest.
class Matrix {
 public:
  /// Reads `matrix` and `where`, and reports mistakes. The symbols of a faulty part then have no
  /// value, so that the rest of the job can still be checked. A symbol in `overrides` keeps only
  /// the value given there.
  static Matrix read(const Fields& owner, const std::vector<Symbol>& overrides,
                     MemberReader& reader);

  uint64_t size() const { return size_; }
  const std::vector<std::string>& names() const { return names_; }

  /// The combinations for which `where` holds in `scope`, once `bind` has put them there. There is
  /// always one, even after a mistake. `things` says what they are, should there be over `most`.
  std::vector<uint32_t> select(Scope& scope, size_t most, std::string_view things,
                               Reporter& reporter, const std::function<void(uint32_t)>& bind) const;

  /// Such as "FN=derf,N=3".
  std::string label(const std::vector<Symbol>& symbols) const;

  void bind(uint64_t combination, Scope& scope) const;

 private:
  struct Axis {
    const Node* key = nullptr;
    std::vector<const Node*> values;  // Empty for a range.
    int64_t first = 0;
    int64_t step = 1;
    uint64_t count = 0;  // 0 if it is faulty.
  };

  void read_axes(DeckValue map, const std::vector<Symbol>& overrides, MemberReader& reader);
  void read_rows(DeckValue list, const std::vector<Symbol>& overrides, MemberReader& reader);
  static void read_range(DeckValue map, Axis& axis, MemberReader& reader);

  std::vector<Axis> axes_;
  std::vector<const Node*> rows_;
  std::vector<std::string> names_;
  const Node* node_ = nullptr;
  const Node* condition_ = nullptr;
  uint64_t size_ = 1;
};

}  // namespace booth
