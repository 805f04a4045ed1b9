#pragma once

#include "runtime/data/validation.h"
#include "runtime/data/value_stream.h"

namespace booth {

struct Mismatch {
  uint64_t index = 0;
  Number result = 0;
  Number expected = 0;
  double difference = 0;  ///< Infinite if either value is not finite.
  double bound = 0;       ///< The largest difference that would have passed.
};

struct LargestError {
  double size = 0;
  uint64_t index = 0;
};

/// What comparing each element found.
struct Comparison {
  uint64_t mismatches = 0;
  uint64_t unwritten = 0;  ///< Mismatches where either side is poison.
  uint64_t nans = 0;       ///< The others where one side is NaN.
  uint64_t zero_passes = 0;
  bool expects_only_zeros = true;
  bool expects_nan = false;
  Mismatch first, worst;  ///< The worst is the furthest out as a multiple of its bound.
  LargestError abs, rel, ulp;
};

/// Adds the default bound if `tolerance` has none.
Tolerance with_default_bound(Tolerance tolerance, ScalarType type);

/// `expected` must have as many values as `result`.
Result<Comparison> compare(const Buffer& result, const ValueStream& expected,
                           const Tolerance& tolerance);

}  // namespace booth
