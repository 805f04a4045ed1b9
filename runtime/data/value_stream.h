#pragma once

#include <array>
#include <functional>
#include <vector>

#include "runtime/data/description.h"

// Every source of data is read a block at a time, so that neither filling a buffer nor checking
// one needs a second array of doubles.
namespace booth {

struct ValueBlock {
  static constexpr size_t capacity = 512;

  uint64_t first = 0;  ///< The reader sets these two, and the stream the rest.
  size_t count = 0;
  std::array<double, capacity> values{};  ///< An element never written is the floats' poison.
  bool has_exact = false;                 ///< Whether `exact` is filled, as doubles would not do.
  std::array<Number, capacity> exact;

  Number at(size_t index) const { return has_exact ? exact[index] : values[index]; }
  void set_exact(size_t index, Number value);
};

using ValueStream = std::function<Status(ValueBlock&)>;

void read_block(const Buffer& buffer, ValueBlock& block);

/// The stream refers to the buffer.
ValueStream stream_of(const Buffer& buffer);
ValueStream stream_of(std::vector<Number> values);

/// Converts the stream's values to the buffer's type. An error names the element.
Status fill_buffer(Buffer& buffer, const ValueStream& stream);

/// `type` is that of the buffer to be filled, and `name` the argument's.
Result<ValueStream> generated_stream(const GeneratedData& data, ScalarType type, uint64_t job_seed,
                                     std::string_view name);

/// The buffers that `expression` reads element by element must be as long as whatever is read from
/// the stream. With `exact_integers`, whole numbers past 2^53 keep their digits.
Result<ValueStream> computed_stream(const Expression& expression, bool exact_integers,
                                    const DataContext& context);

/// "element 7", with its file and line if it came from a table.
std::string element_place(uint64_t index, const TableOrigin* origin);

}  // namespace booth
