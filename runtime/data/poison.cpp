#include "runtime/data/poison.h"

#include "runtime/data/element.h"

namespace booth {
namespace {

// As signed indices they are negative or huge, so a kernel that follows one faults.
constexpr uint64_t first_pattern = 0xA5A5'A5A5'A5A5'A5A5;
constexpr uint64_t second_pattern = 0x9A9A'9A9A'9A9A'9A9A;

template <class Element>
Element poison_of(uint64_t pattern) {
  if constexpr (std::is_integral_v<Element>) {
    return static_cast<Element>(pattern);
  } else {
    return Element(poison_value());
  }
}

void store_poison(Buffer& buffer, uint64_t first, uint64_t count, uint64_t pattern) {
  with_element_type(buffer.type(), [&]<class Element>(Element) {
    std::byte* const bytes = buffer.bytes().data() + first * sizeof(Element);
    const auto poison = poison_of<Element>(pattern);
    for (uint64_t index = 0; index < count; ++index) store_element(poison, bytes, index);
  });
}

// The first element from `first` on that is marked in `before` and holds the first pattern in
// `after`, or the count.
uint64_t next_suspect(const Buffer& before, const Buffer& after, uint64_t first) {
  if (before.unwritten.empty()) return after.count();
  return with_element_type(after.type(), [&]<class Element>(Element) {
    const std::byte* const bytes = after.bytes().data();
    uint64_t index = first;
    while (index < after.count() &&
           (std::memcmp(bytes + index * sizeof(Element), &first_pattern, sizeof(Element)) != 0 ||
            !before.unwritten[index])) {
      ++index;
    }
    return index;
  });
}

}  // namespace

void fill_with_poison(Buffer& buffer) {
  store_poison(buffer, 0, buffer.count(), first_pattern);
  if (!is_float(buffer.type())) buffer.unwritten.assign(buffer.count(), true);
}

void poison_element(Buffer& buffer, uint64_t index) {
  store_poison(buffer, index, 1, first_pattern);
  if (is_float(buffer.type())) return;
  buffer.unwritten.resize(buffer.count());
  buffer.unwritten[index] = true;
}

bool needs_second_launch(const Buffer& before, const Buffer& after) {
  return next_suspect(before, after, 0) < after.count();
}

Result<Buffer> with_second_poison(const Buffer& before) {
  Buffer second = BOOTH_TRY(before.copy());
  const auto marks = before.unwritten.begin(), end = before.unwritten.end();
  for (auto run = std::find(marks, end, true); run != end;) {
    const auto run_end = std::find(run, end, false);
    store_poison(second, run - marks, run_end - run, second_pattern);
    run = std::find(run_end, end, true);
  }
  return second;
}

void mark_unwritten(const Buffer& before, Buffer& after, const Buffer& second) {
  const size_t width = bytes_of(after.type());
  std::vector<bool> marks;
  for (uint64_t index = next_suspect(before, after, 0); index < after.count();
       index = next_suspect(before, after, index + 1)) {
    if (std::memcmp(&second.bytes()[index * width], &second_pattern, width) != 0) continue;
    marks.resize(after.count());
    marks[index] = true;
  }
  after.unwritten = std::move(marks);
}

bool is_unwritten(const Buffer& buffer, uint64_t index) {
  if (is_float(buffer.type())) return is_poison(static_cast<double>(buffer.at(index)));
  return !buffer.unwritten.empty() && buffer.unwritten[index];
}

}  // namespace booth
