#pragma once

#include <vector>

#include "compiler/simt/barriers.h"
#include "compiler/simt/scratch.h"

namespace booth {

struct Frame;

/// Marks the branch that turns away seats with no thread due in a region.
inline constexpr const char* admission_mark = "booth.admission";

struct Region {
  /// A thread function with no barrier. It does nothing for a seat that has no thread, or whose
  /// thread is not due in this region.
  llvm::Function* function = nullptr;
  /// The regions that may come next; 0 stands for the end of the kernel.
  llvm::SmallVector<unsigned, 2> successors;

  /// Bytes to copy once every gang has run, so that no gang sees what an earlier one saved.
  struct Commit {
    bool in_scratch = false;  ///< Otherwise the copy is from `saving` to `saved`.
    uint64_t from = 0;
    uint64_t to = 0;
    uint64_t bytes = 0;
    bool operator==(const Commit&) const = default;
  };
  llvm::SmallVector<Commit> commits;
};

/// A kernel cut at its barriers. Regions say where to go next in 32-bit words at the start of
/// `saving`:
///  - Word 0 receives the number of the next region from each thread that reaches a barrier.
///  - With Convergence::none, so does word `n` for region `n`. The block must then run in rounds,
///    each running every region that was asked for in the one before, with word 0 of `saved`
///    alternating between 1 and 0; for region 0 it is 0.
struct SplitKernel {
  std::vector<Region> regions;
  Convergence convergence = Convergence::all;
  uint64_t saved_bytes = 0;
};

/// Cuts a thread function into regions, so that each can run for every thread of a block before
/// the next starts. Afterwards no SSA value crosses a region: each has its slot of `frame`.
SplitKernel split_at_barriers(const std::vector<RegionBlocks>& regions, const Frame& frame,
                              Convergence convergence, const BlockLayout& layout, Scratch& scratch);

}  // namespace booth
