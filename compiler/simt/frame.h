#pragma once

#include <vector>

#include "compiler/simt/barriers.h"
#include "compiler/simt/shapes.h"

namespace booth {

/// Where values wait while a block is at a barrier. Values that never cross the same barrier may
/// share a slot.
struct Slot {
  llvm::Type* type = nullptr;
  /// If linear, the slot holds one base for the block or for each row; otherwise a value for each
  /// thread.
  Shape shape;
};

struct Frame {
  std::vector<Slot> slots;
  /// For each region, the values that are live where it starts, and their slots.
  std::vector<llvm::SmallVector<std::pair<llvm::Instruction*, unsigned>>> live;
};

/// Recomputes after a barrier the indices and addresses that are cheap to recompute, which also
/// keeps their strides visible there. Leaves `shapes` stale.
void recompute_across_barriers(const std::vector<RegionBlocks>& regions, const Shapes& shapes,
                               Convergence convergence);

/// Finds a slot for each value that crosses a barrier. Needs the shapes of a whole block.
Frame plan_frame(const std::vector<RegionBlocks>& regions, const Shapes& shapes,
                 Convergence convergence);

}  // namespace booth
