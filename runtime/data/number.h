#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "compiler/module/scalar_type.h"
#include "spool/base/result.h"

namespace booth {

/// Holds every value of every element type exactly, 64-bit integers included.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);

/// From here on, a double no longer holds every integer.
inline constexpr double exact_double_limit = 0x1p53;

/// Reads all of `text` as a decimal or hexadecimal number, with Fortran's `1.5D+01` too, or as
/// `inf` or `nan`. Rounding the result to any element type gives what rounding the text would.
std::optional<Number> parse_number(std::string_view text);

/// The shortest text that reads back as the same value of `type`.
std::string number_text(Number value, ScalarType type = ScalarType::f64);

bool is_whole(Number value);

Number load_number(ScalarType type, const std::byte* element);

/// Floats round to nearest, ties to even. An overflow, or a fraction for an integer, is refused
/// with a phrase such as "2.5 is not a whole number, as i32 needs".
Status store_number(Number value, ScalarType type, std::byte* element);

}  // namespace booth
