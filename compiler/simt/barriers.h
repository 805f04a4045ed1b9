#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Function.h>

#include <vector>

namespace booth {

class ControlFlow;
class Shapes;

/// Keeps LLVM from unrolling the loops that hold a barrier, unless the source asks. Each copy would
/// be a region to compile, for no gain.
void keep_barrier_loops_rolled(llvm::Function& thread);

/// Gives each barrier a branch after it to a block that only it leads to. Returns whether the
/// function has any.
bool isolate_barriers(llvm::Function& thread);

/// Whether `block` ends with a barrier. Needs barriers isolated, as does all that follows.
bool ends_at_barrier(const llvm::BasicBlock* block);

/// Blocks that run from one start up to the next barrier or return; the start comes first.
using RegionBlocks = llvm::SmallSetVector<llvm::BasicBlock*, 8>;

/// The region from the function's entry, then the one after each barrier. They may overlap.
std::vector<RegionBlocks> find_regions(llvm::Function& thread);

/// Marks the loads whose memory is also written between the same barriers (`unsettled_mark`). They
/// may give different values to the gangs of one block.
void mark_unsettled_loads(llvm::Function& thread);

/// How far a block's threads keep together from barrier to barrier.
enum class Convergence : uint8_t {
  all,        ///< All reach the same barrier.
  survivors,  ///< Some may return early; the rest reach the same barrier.
  none,       ///< They may wait at different barriers, or in different iterations.
};

/// Needs the shapes of a whole block.
Convergence convergence_of(const ControlFlow& flow, const Shapes& shapes);

}  // namespace booth
