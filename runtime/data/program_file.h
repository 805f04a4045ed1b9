#pragma once

#include "runtime/data/buffer.h"

// A host program's file that is no array travels between steps as a buffer of its bytes.
namespace booth {

inline bool is_file(const Buffer& buffer) { return !buffer.file_name.empty(); }

/// `name` becomes the buffer's `file_name`.
Result<Buffer> load_file(const std::string& path, std::string name);

std::string_view bytes_of_file(const Buffer& file);

/// Why there are no numbers to be had from the file, which the message calls `name`.
Error not_an_array(const Buffer& file, const std::string& name);

/// Refuses a path whose extension promises another data format than the file has.
Status check_saved_name(const Buffer& file, const std::string& path);

/// For a message about a file that will be gone when it is read: `name` in place of `path`.
Error with_name(Error failure, std::string_view path, std::string_view name);

}  // namespace booth
