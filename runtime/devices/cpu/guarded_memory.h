#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace booth {

/// Memory aligned to 256 bytes, within pages that it does not own. On each side lies padding with a
/// known content, and beyond the pages a long stretch of addresses that fault.
class GuardedMemory {
 public:
  static constexpr size_t page_bytes = 4096;

  /// The size of the pages that leave padding of at least `margin_bytes` on each side.
  static size_t room_for(size_t bytes, size_t margin_bytes);

  /// Writes the padding. `number` must differ from that of any other memory in use.
  GuardedMemory(std::span<std::byte> pages, uint32_t number, size_t bytes, size_t margin_bytes);

  std::byte* data() const { return data_; }
  uintptr_t address() const { return reinterpret_cast<uintptr_t>(data_); }
  size_t size() const { return size_; }
  std::span<std::byte> pages() const { return pages_; }
  uint32_t number() const { return number_; }

  /// Whether `address` lies in this memory, its padding or its guards.
  bool is_near(uintptr_t address) const;

  /// The offset from `data()` of the nearest byte of padding that has been overwritten.
  std::optional<int64_t> damaged_padding() const;

 private:
  std::span<std::byte> before() const { return {pages_.data(), data_}; }
  std::span<std::byte> after() const { return {data_ + size_, pages_.data() + pages_.size()}; }
  std::byte padding_at(const std::byte& place) const;
  void pad(std::span<std::byte> bytes) const;
  bool is_intact(std::span<const std::byte> bytes) const;

  std::span<std::byte> pages_;
  uint32_t number_;
  std::byte* data_;
  size_t size_;
};

/// Repeats the pattern's eight bytes, lowest first.
void fill_with_pattern(std::span<std::byte> bytes, uint64_t pattern);

}  // namespace booth
