#pragma once

#include <string>

#include "runtime/data/buffer.h"

namespace booth {

/// Reads NumPy's format, versions 1 to 3, in either order and byte order. Booleans become u8, and
/// a complex number becomes two floats along a new last axis.
Result<Buffer> read_npy(const std::string& path);

/// What comes before the elements in a file. `type` is not bf16, which NumPy lacks.
std::string npy_header(ScalarType type, const Shape& shape);

}  // namespace booth
