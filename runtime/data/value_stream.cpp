#include "runtime/data/value_stream.h"

#include "runtime/data/element.h"
#include "runtime/data/poison.h"

namespace booth {
namespace {

// Returns false, having stored anything, if some value needs the careful path.
template <class Element>
bool store_quickly(const ValueBlock& block, std::byte* bytes) {
  bool fits = true;
  for (size_t at = 0, count = block.count; at < count; ++at) {
    const double value = block.values[at];
    if constexpr (std::is_integral_v<Element>) {
      using Limits = std::numeric_limits<Element>;
      const bool in_range =
          value >= Limits::min() && value < static_cast<double>(Limits::max()) + 1;
      const auto element = static_cast<Element>(in_range ? value : 0);
      fits &= static_cast<double>(element) == value;
      store_element(element, bytes, at);
    } else {
      const auto element = Element(value);
      fits &= !std::isinf(static_cast<double>(element));
      store_element(element, bytes, at);
    }
  }
  return fits;
}

Status store_carefully(const ValueBlock& block, Buffer& buffer) {
  for (size_t at = 0; at < block.count; ++at) {
    const uint64_t index = block.first + at;
    if (is_poison(block.values[at])) {
      poison_element(buffer, index);
      continue;
    }
    const Status stored =
        store_number(block.at(at), buffer.type(), &buffer.bytes()[index * bytes_of(buffer.type())]);
    if (!stored) {
      return error("{}: {}", element_place(index, buffer.origin.get()), stored.error().message);
    }
  }
  return {};
}

}  // namespace

void ValueBlock::set_exact(size_t index, Number value) {
  values[index] = static_cast<double>(value);
  if (!has_exact) {
    if (values[index] == value || std::isnan(value)) return;
    std::copy_n(values.begin(), count, exact.begin());
    has_exact = true;
  }
  exact[index] = value;
}

void read_block(const Buffer& buffer, ValueBlock& block) {
  block.has_exact = false;
  with_element_type(buffer.type(), [&]<class Element>(Element) {
    const std::byte* const bytes = buffer.bytes().data() + block.first * sizeof(Element);
    for (size_t at = 0, count = block.count; at < count; ++at) {
      block.values[at] = static_cast<double>(load_element<Element>(bytes, at));
    }
    if constexpr (std::is_integral_v<Element> && sizeof(Element) == 8) {
      for (size_t at = 0; at < block.count; ++at) {
        if (std::abs(block.values[at]) < exact_double_limit) continue;
        block.set_exact(at, load_element<Element>(bytes, at));
      }
    }
  });
  if (buffer.unwritten.empty()) return;
  for (size_t at = 0; at < block.count; ++at) {
    if (buffer.unwritten[block.first + at]) block.set_exact(at, poison_value());
  }
}

ValueStream stream_of(const Buffer& buffer) {
  return [&buffer](ValueBlock& block) -> Status {
    read_block(buffer, block);
    return {};
  };
}

ValueStream stream_of(std::vector<Number> values) {
  return [values = std::move(values)](ValueBlock& block) -> Status {
    block.has_exact = false;
    for (size_t at = 0; at < block.count; ++at) block.set_exact(at, values[block.first + at]);
    return {};
  };
}

Status fill_buffer(Buffer& buffer, const ValueStream& stream) {
  ValueBlock block;
  for (; block.first < buffer.count(); block.first += block.count) {
    block.count = std::min<uint64_t>(ValueBlock::capacity, buffer.count() - block.first);
    BOOTH_TRY(stream(block));
    std::byte* const bytes = &buffer.bytes()[block.first * bytes_of(buffer.type())];
    const auto store = [&]<class Element>(Element) { return store_quickly<Element>(block, bytes); };
    if (block.has_exact || !with_element_type(buffer.type(), store)) {
      BOOTH_TRY(store_carefully(block, buffer));
    }
  }
  return {};
}

std::string element_place(uint64_t index, const TableOrigin* origin) {
  if (origin == nullptr) return fmt::format("element {}", index);
  return fmt::format("element {} (row {}, {}:{})", index, index + 1, origin->file,
                     origin->lines[index]);
}

}  // namespace booth
