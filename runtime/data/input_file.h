#pragma once

#include <optional>
#include <span>
#include <string>

#include "spool/base/files.h"

namespace booth {

/// A regular file, read in parts so that large data goes straight to where it belongs.
class InputFile {
 public:
  static Result<InputFile> open(const std::string& path);

  uint64_t size() const { return size_; }

  /// Fills all of `bytes`, or fails.
  Status read(uint64_t offset, std::span<std::byte> bytes) const;

  /// The first `limit` bytes, or the whole of a shorter file.
  Result<std::string> beginning(uint64_t limit) const;

 private:
  Descriptor descriptor_;
  std::string path_;
  uint64_t size_ = 0;
};

enum class DataFormat : uint8_t { npy, npz, csv, tsv, bin };

/// By the extension, in any letter case.
std::optional<DataFormat> data_format(std::string_view path);

inline bool is_table(std::string_view path) {
  return data_format(path) == DataFormat::csv || data_format(path) == DataFormat::tsv;
}

}  // namespace booth
