#include "runtime/devices/cpu/guarded_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <span>
#include <utility>

namespace booth {
namespace {

constexpr size_t page_bytes = 4096;
constexpr size_t huge_page_bytes = 2 << 20;
constexpr size_t alignment = 256;
// Only address space. It catches an index that is wrong by a few rows, or that counts bytes.
constexpr size_t least_guard_bytes = 16 << 20;
// As floats and doubles the padding is NaNs, so that what is read from it spoils the result. Their
// payload differs from one allocation to the next, or a copy from one's padding to another's, which
// is what an index that is one too large does, would leave no trace.
std::byte padding_at(const std::byte& place, const std::byte* first_page) {
  const uint64_t number = reinterpret_cast<uintptr_t>(first_page) / huge_page_bytes;
  // No byte is one that kernels often write, such as 0 or 255.
  const uint64_t payload = (0x80 + number % 127) << 8 | (0x80 + number % 113);
  const uint64_t word = 0x7ff90000'7fd90000 | payload << 32 | payload;
  return static_cast<std::byte>(word >> (reinterpret_cast<uintptr_t>(&place) % 8 * 8));
}

void pad(std::span<std::byte> bytes, const std::byte* first_page) {
  for (std::byte& place : bytes) place = padding_at(place, first_page);
}

size_t round_up(size_t value, size_t unit) { return (value + unit - 1) / unit * unit; }

}  // namespace

Result<GuardedMemory> GuardedMemory::allocate(size_t bytes, size_t margin_bytes) {
  constexpr size_t most_bytes = size_t{1} << 44;
  if (bytes > most_bytes) return error("cannot allocate {} bytes of device memory", bytes);
  const size_t to_end = round_up(bytes + margin_bytes, alignment);
  const size_t usable = round_up(to_end + margin_bytes, page_bytes);
  GuardedMemory memory;
  memory.mapping_bytes_ = usable + 2 * least_guard_bytes + huge_page_bytes;
  void* mapping =
      mmap(nullptr, memory.mapping_bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const auto failure = [&] {
    return os_error(fmt::format("allocate {} bytes of device memory", bytes));
  };
  if (mapping == MAP_FAILED) return failure();
  memory.mapping_ = static_cast<std::byte*>(mapping);
  memory.first_page_ = reinterpret_cast<std::byte*>(
      round_up(reinterpret_cast<uintptr_t>(mapping) + least_guard_bytes, huge_page_bytes));
  memory.end_page_ = memory.first_page_ + usable;
  // The end lies as close to the guard as alignment allows, since most strays go past the end.
  memory.data_ = memory.end_page_ - to_end;
  memory.size_ = bytes;
  if (mprotect(memory.first_page_, usable, PROT_READ | PROT_WRITE) != 0) return failure();
  // Both are advice: an older kernel faults the pages in as they are touched.
  if (usable >= huge_page_bytes) madvise(memory.first_page_, usable, MADV_HUGEPAGE);
  madvise(memory.first_page_, usable, MADV_POPULATE_WRITE);
  pad({memory.first_page_, memory.data_}, memory.first_page_);
  pad({memory.data_ + bytes, memory.end_page_}, memory.first_page_);
  return memory;
}

GuardedMemory::GuardedMemory(GuardedMemory&& other) noexcept { *this = std::move(other); }

GuardedMemory& GuardedMemory::operator=(GuardedMemory&& other) noexcept {
  std::swap(mapping_, other.mapping_);
  std::swap(mapping_bytes_, other.mapping_bytes_);
  std::swap(first_page_, other.first_page_);
  std::swap(end_page_, other.end_page_);
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  return *this;
}

GuardedMemory::~GuardedMemory() {
  if (mapping_) munmap(mapping_, mapping_bytes_);
}

bool GuardedMemory::is_near(uintptr_t address) const {
  return address - reinterpret_cast<uintptr_t>(mapping_) < mapping_bytes_;
}

std::optional<int64_t> GuardedMemory::damaged_padding() const {
  const auto is_damaged = [&](const std::byte& place) {
    return place != padding_at(place, first_page_);
  };
  const std::byte* after = std::find_if(data_ + size_, end_page_, is_damaged);
  if (after != end_page_) return after - data_;
  const auto before =
      std::find_if(std::reverse_iterator(data_), std::reverse_iterator(first_page_), is_damaged);
  if (before.base() != first_page_) return &*before - data_;
  return std::nullopt;
}

}  // namespace booth
