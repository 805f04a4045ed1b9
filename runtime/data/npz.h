#pragma once

#include "runtime/data/buffer.h"

namespace booth {

/// Reads one array of an archive from NumPy's `savez` or `savez_compressed`, as read_npy does, and
/// checks its CRC. `array` may be empty if there is only one.
Result<Buffer> read_npz(const std::string& path, const std::string& array);

/// Whether read_npz would find the array.
Status check_npz(const std::string& path, const std::string& array);

/// Writes an uncompressed archive of one array, whole or not at all. The same array gives the same
/// bytes.
Status write_npz(const Buffer& buffer, const std::string& array, const std::string& path);

}  // namespace booth
