#include "runtime/devices/cpu/guarded_memory.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace booth {
namespace {

constexpr size_t alignment = 256;
// An access this far out is put down to the memory: its index is wrong by a few rows, or counts
// bytes. Further out, it counts as wild.
constexpr size_t guard_bytes = 16 << 20;
constexpr size_t word_bytes = sizeof(uint64_t);

// As floats and doubles the padding is NaNs, so that what is read from it spoils the result. Their
// payload differs from one allocation to the next, or a copy from one's padding to another's, which
// is what an index that is one too large does, would leave no trace.
uint64_t padding_from(const std::byte* place, uint64_t number) {
  // No byte is one that kernels often write, such as 0 or 255.
  const uint64_t payload = (0x80 + number % 127) << 8 | (0x80 + number % 113);
  const uint64_t word = 0x7ff90000'7fd90000 | payload << 32 | payload;
  return std::rotr(word, static_cast<int>(reinterpret_cast<uintptr_t>(place) % word_bytes * 8));
}

size_t round_up(size_t value, size_t unit) { return (value + unit - 1) / unit * unit; }

}  // namespace

void fill_with_pattern(std::span<std::byte> bytes, uint64_t pattern) {
  const size_t whole = bytes.size() / word_bytes * word_bytes;
  for (size_t at = 0; at < whole; at += word_bytes) std::memcpy(&bytes[at], &pattern, word_bytes);
  std::memcpy(bytes.data() + whole, &pattern, bytes.size() - whole);
}

size_t GuardedMemory::room_for(size_t bytes, size_t margin_bytes) {
  return std::max(page_bytes,
                  round_up(round_up(bytes + margin_bytes, alignment) + margin_bytes, page_bytes));
}

// The end lies as close to the guard as alignment allows, since most strays go past the end.
GuardedMemory::GuardedMemory(std::span<std::byte> pages, uint32_t number, size_t bytes,
                             size_t margin_bytes)
    : pages_(pages),
      number_(number),
      data_(pages.data() + pages.size() - round_up(bytes + margin_bytes, alignment)),
      size_(bytes) {
  pad(before());
  pad(after());
}

std::byte GuardedMemory::padding_at(const std::byte& place) const {
  return static_cast<std::byte>(padding_from(&place, number_));
}

void GuardedMemory::pad(std::span<std::byte> bytes) const {
  fill_with_pattern(bytes, padding_from(bytes.data(), number_));
}

// It starts with the pattern, and is the same when shifted by the pattern's length.
bool GuardedMemory::is_intact(std::span<const std::byte> bytes) const {
  const uint64_t pattern = padding_from(bytes.data(), number_);
  const size_t head = std::min(bytes.size(), word_bytes);
  return std::memcmp(bytes.data(), &pattern, head) == 0 &&
         std::memcmp(bytes.data(), bytes.data() + head, bytes.size() - head) == 0;
}

bool GuardedMemory::is_near(uintptr_t address) const {
  const uintptr_t first = reinterpret_cast<uintptr_t>(pages_.data()) - guard_bytes;
  return address - first < pages_.size() + 2 * guard_bytes;
}

std::optional<int64_t> GuardedMemory::damaged_padding() const {
  const auto is_damaged = [&](const std::byte& place) { return place != padding_at(place); };
  if (const auto bytes = after(); !is_intact(bytes)) {
    return &*std::ranges::find_if(bytes, is_damaged) - data_;
  }
  if (const auto bytes = before(); !is_intact(bytes)) {
    return &*std::find_if(bytes.rbegin(), bytes.rend(), is_damaged) - data_;
  }
  return std::nullopt;
}

}  // namespace booth
