#pragma once

#include "runtime/data/expression.h"
#include "runtime/deck/scope.h"

namespace booth {

/// The `where` of a matrix: arithmetic over symbols, with or without their dollars, in which `==`
/// and `!=` also compare words. A symbol is one operand, whatever its value holds.
class Condition {
 public:
  /// Both report a mistake, and then return nothing.
  static std::optional<Condition> read(Value value, Reporter& reporter);
  std::optional<bool> holds(Scope& scope, Reporter& reporter) const;

 private:
  const Node* node_ = nullptr;
  Expression expression_;
};

}  // namespace booth
