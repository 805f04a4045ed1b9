#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/data/buffer.h"

namespace booth {

/// `STEP.ARG` or `STEP.ARG.before`. Within an expanded job, `step` is spelt exactly as that step's
/// name is, so names compare with ==.
struct BufferName {
  std::string step;
  std::string argument;
  bool before = false;

  std::string text() const { return step + "." + argument + (before ? ".before" : ""); }
  auto operator<=>(const BufferName&) const = default;
};

/// What formulas and data descriptions may refer to. Either function may be empty.
struct DataContext {
  uint64_t seed = 1;  ///< The job's.
  /// A buffer of an earlier step, or null if it is not there.
  std::function<const Buffer*(const BufferName&)> earlier;
  /// The count of a buffer argument of this step, for `len(x)`.
  std::function<std::optional<uint64_t>(const std::string& argument)> length;
};

struct Expression;

/// Arithmetic from a deck, parsed and with its names resolved. Cheap to copy.
struct Formula {
  Number constant = 0;                           ///< The value, if there is no `expression`.
  std::shared_ptr<const Expression> expression;  ///< Only if it needs buffers or `i`.

  /// As a deck would have it.
  std::string text() const;
};

/// In double precision, except that whole numbers stay exact up to 2^64.
Result<Number> evaluate(const Formula& formula, const DataContext& context);

/// Refuses a fraction or a negative number; `what` names the value in the error.
Result<uint64_t> evaluate_count(const Formula& formula, std::string_view what,
                                const DataContext& context);

Result<Shape> evaluate_shape(const std::vector<Formula>& shape, const DataContext& context);

}  // namespace booth
