#pragma once

#include <array>
#include <span>
#include <string_view>

#include "runtime/data/number.h"

namespace booth {

/// An operator or function of expressions.
struct Operation {
  std::string_view name;
  size_t arity;
  /// Over `count` doubles. All three operands must be readable, whatever the arity.
  void (*apply)(std::array<const double*, 3> operands, double* results, size_t count);
  /// The same without rounding to double, for the operations that make whole numbers of whole
  /// numbers; or null.
  Number (*exact)(Number, Number, Number);
};

std::span<const Operation> all_operations();

/// Operators go by their signs, and the minus of negation by "negate". Null if there is none.
const Operation* find_operation(std::string_view name);

/// In double precision, but exact where whole numbers up to 2^64 would lose digits.
Number apply_to_numbers(const Operation& operation, const std::array<Number, 3>& operands);

}  // namespace booth
