#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "spool/base/result.h"

namespace booth {

/// Prefaulted anonymous memory, aligned to 256 bytes. On each side lies padding with a known
/// content, and beyond that a long stretch of addresses that fault.
class GuardedMemory {
 public:
  /// The padding is at least `margin_bytes` on each side.
  static Result<GuardedMemory> allocate(size_t bytes, size_t margin_bytes = 0);

  GuardedMemory(GuardedMemory&& other) noexcept;
  GuardedMemory& operator=(GuardedMemory&& other) noexcept;
  ~GuardedMemory();

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }

  /// Whether `address` lies in this memory, its padding or its guards.
  bool is_near(uintptr_t address) const;

  /// The offset from `data()` of the nearest byte of padding that has been overwritten.
  std::optional<int64_t> damaged_padding() const;

 private:
  GuardedMemory() = default;

  std::byte* mapping_ = nullptr;
  size_t mapping_bytes_ = 0;
  std::byte* first_page_ = nullptr;
  std::byte* end_page_ = nullptr;
  std::byte* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace booth
