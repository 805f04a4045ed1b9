#pragma once

#include "runtime/deck/actions.h"

namespace booth {

/// One place where a deck names an earlier step's buffer.
struct BufferReference {
  enum class Kind : uint8_t {
    whole,     ///< `from`, and the like.
    elements,  ///< A formula reads it.
    length,    ///< A formula only measures it.
  };
  const BufferName* name = nullptr;
  Kind kind = Kind::whole;
};

using BufferReferences = std::vector<BufferReference>;

/// Each adds to `found`, which then points into the first argument.
void add_references(const Formula& formula, BufferReferences& found);
void add_references(const std::vector<Formula>& formulas, BufferReferences& found);
void add_references(const Argument& argument, BufferReferences& found);
void add_references(const Action& action, BufferReferences& found);

/// A step's `threads`, `grid`, `block` and `shared`.
struct LaunchSizes {
  const RunStep& step;
};
void add_references(LaunchSizes sizes, BufferReferences& found);

/// Whether the step may change what a later one reads from a file or a data set.
bool writes_files(const Action& action);

}  // namespace booth
