#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "spool/base/result.h"

namespace booth {

using Path = std::filesystem::path;

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

Result<std::string> read_file(const Path& path);

/// Whether a replaced file must survive a power cut. Caches need not.
enum class Durability { cache, synced };

/// Replaces `path` whole or not at all, making its folder if need be.
Status replace_file(const Path& path, std::string_view bytes,
                    Durability durability = Durability::synced);

/// Writes every byte. `what` names the destination in the error.
Status write_all(int descriptor, std::string_view bytes, std::string_view what);

/// The folder that holds the running program.
Path program_folder();

}  // namespace booth
