#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tests/compiler/library/big.h"

namespace booth {

/// Values that the type under test holds exactly. Those that a function does not take are zero.
struct Arguments {
  double x = 0;
  double y = 0;
  double z = 0;
  double w = 0;
};

/// Where an argument is sampled most. Every other value is sampled too, unless it is `whole`.
struct Domain {
  double low = 0;
  double high = 0;
  std::vector<double> hard_spots;  ///< Zeros, poles, and seams between approximations.
  bool whole = false;
};

/// One function in one type.
struct MathCase {
  std::string name;
  bool is_float = false;
  /// Of `x`, `y`, `z` and `w`, with `spare` and `integer` for results that come through pointers.
  std::string expression;
  std::vector<Domain> domains;
  std::function<Big(const Arguments&)> exact;
  /// As CUDA counts: steps from the correctly rounded result.
  int bound = 0;
  /// The absolute error allowed instead, where the bound in steps does not apply; otherwise zero.
  std::function<double(const Arguments&)> absolute_bound;
  mpfr_rnd_t rounding = MPFR_RNDN;
  bool any_zero = false;  ///< The sign of a zero result is left open.
};

const std::vector<MathCase>& math_cases();

}  // namespace booth
