#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/data/number.h"
#include "spool/base/memory_budget.h"

namespace booth {

/// Counts scalars, slowest axis first.
using Shape = std::vector<uint64_t>;

/// Where in a table each element stood.
struct TableOrigin {
  std::string file;
  std::string column;
  std::vector<uint32_t> lines;  ///< One for each element, from 1.
};

/// An array in host memory, in C order and the host's byte order.
class Buffer {
 public:
  /// The bytes are not initialised. Refuses, with ENOMEM, what memory or the region cannot hold.
  static Result<Buffer> allocate(ScalarType type, Shape shape);

  /// With the same bytes, origin and marks.
  Result<Buffer> copy() const;

  /// The count must stay the same.
  void reshape(Shape shape);

  ScalarType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  uint64_t count() const { return count_; }
  std::span<std::byte> bytes() { return {bytes_.get(), count_ * bytes_of(type_)}; }
  std::span<const std::byte> bytes() const { return {bytes_.get(), count_ * bytes_of(type_)}; }
  Number at(uint64_t index) const { return load_number(type_, &bytes()[index * bytes_of(type_)]); }

  /// Null unless the values came from a table.
  std::shared_ptr<const TableOrigin> origin;
  /// For integers, which elements nothing has written; empty if there are none. See poison.h.
  std::vector<bool> unwritten;
  /// Empty for an array. Otherwise these are the bytes of a program's file, which had this name.
  std::string file_name;

 private:
  struct Free {
    void operator()(std::byte* bytes) const { std::free(bytes); }
  };
  Buffer() = default;

  ScalarType type_ = ScalarType::u8;
  Shape shape_;
  uint64_t count_ = 0;
  MemoryClaim claim_;
  std::unique_ptr<std::byte[], Free> bytes_;
};

/// Refuses more than 2^40 elements.
Result<uint64_t> element_count(const Shape& shape);

}  // namespace booth
