#pragma once

#include <functional>
#include <string>

#include "runtime/data/buffer.h"
#include "spool/base/files.h"

namespace booth {

/// Reads NumPy's format, versions 1 to 3, in either order and byte order. Booleans become u8, and
/// a complex number becomes two floats along a new last axis.
Result<Buffer> read_npy(const std::string& path);

/// The same from `size` bytes, of which `read_next` fills each span with the next.
Result<Buffer> parse_npy(uint64_t size,
                         const std::function<Status(std::span<std::byte>)>& read_next);

/// By its first bytes, whatever it is called.
bool is_npy_file(const std::string& path);

/// Whole or not at all. NumPy lacks bf16, which is written as f32.
Status write_npy(const Buffer& buffer, const std::string& path,
                 Durability durability = Durability::synced);

/// Gives `write` the same bytes, in a few parts.
Status emit_npy(const Buffer& buffer, const std::function<Status(std::string_view)>& write);

/// What comes before the elements in a file. `type` is not bf16, which NumPy lacks.
std::string npy_header(ScalarType type, const Shape& shape);

}  // namespace booth
