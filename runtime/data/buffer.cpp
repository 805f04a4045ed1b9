#include "runtime/data/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace booth {
namespace {

// Huge pages cut the cost of first touching a large buffer to a fraction.
std::byte* allocate_bytes(size_t bytes) {
  constexpr size_t huge_page = 2 << 20;
  if (bytes < 2 * huge_page) {
    return static_cast<std::byte*>(std::malloc(std::max<size_t>(bytes, 1)));
  }
  bytes = (bytes + huge_page - 1) / huge_page * huge_page;
  void* const memory = std::aligned_alloc(huge_page, bytes);
  if (memory != nullptr) madvise(memory, bytes, MADV_HUGEPAGE);
  return static_cast<std::byte*>(memory);
}

}  // namespace

Result<uint64_t> element_count(const Shape& shape) {
  constexpr uint64_t limit = uint64_t{1} << 40;
  if (std::ranges::find(shape, 0) != shape.end()) return uint64_t{0};
  uint64_t count = 1;
  for (const uint64_t extent : shape) {
    if (extent > limit / count) return error("the shape has more than 2^40 elements");
    count *= extent;
  }
  return count;
}

Result<Buffer> Buffer::allocate(ScalarType type, Shape shape) {
  Buffer buffer;
  buffer.type_ = type;
  buffer.count_ = BOOTH_TRY(element_count(shape));
  buffer.shape_ = std::move(shape);
  Result<MemoryClaim> claim = MemoryClaim::make(buffer.count_ * bytes_of(type));
  if (claim) buffer.bytes_.reset(allocate_bytes(buffer.count_ * bytes_of(type)));
  if (!buffer.bytes_) {
    return Error{fmt::format("there is not enough memory for {} elements of {}{}", buffer.count_,
                             name_of(type), claim ? "" : ": " + claim.error().message),
                 ENOMEM};
  }
  buffer.claim_ = *std::move(claim);
  return buffer;
}

Result<Buffer> Buffer::copy() const {
  Buffer twin = BOOTH_TRY(allocate(type_, shape_));
  std::memcpy(twin.bytes().data(), bytes().data(), bytes().size());
  twin.origin = origin;
  twin.unwritten = unwritten;
  twin.file_name = file_name;
  return twin;
}

void Buffer::reshape(Shape shape) {
  BOOTH_ASSERT(*element_count(shape) == count_);
  shape_ = std::move(shape);
}

}  // namespace booth
