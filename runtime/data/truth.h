#pragma once

#include "runtime/data/formula.h"

namespace booth {

/// Whether the formula is other than 0; nothing if that hangs on a NaN. Unlike in `evaluate`, a NaN
/// is not lost in a comparison, `not` or `max`. Only `isnan`, `isinf` and `isfinite` take one in,
/// and an `and` or `or` that its other side decides.
Result<std::optional<bool>> evaluate_truth(const Formula& formula, const DataContext& context);

}  // namespace booth
