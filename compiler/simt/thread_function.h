#pragma once

#include <llvm/IR/Function.h>

#include "compiler/simt/gang.h"
#include "spool/base/result.h"

namespace booth {

class Optimizer;

/// A thread function is one thread's work with nothing implicit: these arguments come first, and
/// then the kernel's own.
enum class Given : uint8_t {
  x,  ///< The thread's place in the BlockLayout.
  y,
  z,
  row,   ///< y and z as one number.
  seat,  ///< The thread's number within its gang.
  block_x,
  block_y,
  block_z,
  grid_x,
  grid_y,
  grid_z,
  axes,
  scratch,  ///< The core's memory for this block: see Scratch.
  saved,    ///< Values common to the block, as they were at the last barrier.
  saving,   ///< The same, as they will be at the next.
  count,
};

inline llvm::Argument* given(const llvm::Function& function, Given which) {
  return function.getArg(static_cast<unsigned>(which));
}

inline constexpr unsigned first_parameter = static_cast<unsigned>(Given::count);

/// A thread function with the whole of `kernel` inlined. Ids are still dialect operations.
llvm::Function* make_thread_function(llvm::Function& kernel, Optimizer& optimizer);

/// Whether the code relies on a warp's threads running together: it has warp operations, or
/// volatile stores, as kernels older than those do.
bool needs_warps(const llvm::Function& function);

/// Chooses the layout for blocks of shape `block`, with vectors of at most `lanes`.
BlockLayout lay_out_block(Extent block, unsigned lanes, bool warps);

/// The gang that is exactly one warp. Needs a layout made with `warps`.
Gang warp_gang(const BlockLayout& layout);

/// Replaces ids and sizes with arguments and constants. Unless `huge_grid` is set, the launch is
/// taken to have at most `usual_axis_threads` along each axis.
void bind_ids(llvm::Function& thread, Extent block, const BlockLayout& layout, bool huge_grid);

}  // namespace booth
