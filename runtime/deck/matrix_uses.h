#pragma once

#include "runtime/deck/member_reader.h"

namespace booth {

/// Finds the symbols of a call's matrix that change nothing. Such a symbol is as a rule a misspelt
/// parameter, and every instance would then run with that parameter's default.
class MatrixUses {
 public:
  /// Has each use of the scope's symbols noted, also through copies of their bindings.
  void watch(Scope& symbols);

  /// `steps` are those of all the instances, and `meant` the names that a symbol may be a slip for.
  void report_unused(DeckValue matrix, std::span<const Step> steps, std::vector<std::string> meant,
                     MemberReader& reader) const;

 private:
  std::map<std::string_view, bool> is_used_;
};

}  // namespace booth
