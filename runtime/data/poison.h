#pragma once

#include "runtime/data/buffer.h"

// Poison fills an output before a launch, so that an element never written cannot pass a check.
//
// For floats it is a NaN with a payload of our own, which survives arithmetic and conversion and is
// known by its bits: the caller has nothing to do. For integers any pattern may be a true result,
// so there are two, and a buffer carries marks (`Buffer::unwritten`). For each buffer of a launch,
// with `before` as make_buffer gave it and `after` a fresh buffer that was downloaded into:
//
//   1. If needs_second_launch(before, after) holds for no buffer, every element was written.
//   2. Otherwise launch once more, every buffer reset to with_second_poison(before); discard that
//      launch's printing and time, and download each buffer that needed it into `second`.
//   3. mark_unwritten(before, after, second) marks exactly the elements that kept both patterns.
namespace booth {

/// Fills with the first pattern, and marks every element of an integer buffer.
void fill_with_poison(Buffer& buffer);

/// Poisons and marks one element.
void poison_element(Buffer& buffer, uint64_t index);

/// Whether an element that was marked on entry still holds the first pattern.
bool needs_second_launch(const Buffer& before, const Buffer& after);

/// A copy in which the marked elements hold the second pattern.
Result<Buffer> with_second_poison(const Buffer& before);

void mark_unwritten(const Buffer& before, Buffer& after, const Buffer& second);

/// For any type.
bool is_unwritten(const Buffer& buffer, uint64_t index);

}  // namespace booth
