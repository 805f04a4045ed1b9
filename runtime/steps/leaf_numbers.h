#pragma once

#include "runtime/steps/argument_plan.h"

namespace booth {

/// How many bytes a leaf of numbers takes. A variable may be given only its first numbers.
size_t bytes_of_numbers(const Leaf& leaf);

/// Evaluates the numbers into those bytes, of which a bit-field changes only its own bits. Returns
/// them as text: "2.5" or "[1, 2]".
Result<std::string> store_numbers(const Leaf& leaf, std::span<std::byte> place,
                                  const DataContext& context);

}  // namespace booth
