#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/simt/gang.h"
#include "spool/base/result.h"

namespace booth {

/// Marks an access to scratch memory. One core runs the whole block, so such an access needs no
/// lock, and a vector access may touch its neighbours (see `scratch_margin_bytes`).
inline constexpr const char* scratch_mark = "booth.scratch";

/// The memory that a core keeps for the block it is running: shared variables, private arrays, and
/// values that cross a barrier.
class Scratch {
 public:
  /// Sets `bytes` aside and returns their offset.
  uint64_t reserve(uint64_t bytes, uint64_t alignment = 64);
  uint64_t bytes() const { return llvm::alignTo(bytes_, 256); }

  /// The address of element `index` (32 bits, or null for 0) of an array at `offset`, computed
  /// in a thread function.
  static llvm::Value* address(llvm::IRBuilder<>& builder, uint64_t offset,
                              llvm::Value* index = nullptr, uint64_t element_bytes = 0);

 private:
  uint64_t bytes_ = 0;
};

/// The thread's number among the seats of the block, computed in a thread function.
llvm::Value* seat_in_block(llvm::IRBuilder<>& builder, const BlockLayout& layout);

/// Stands for the offset of dynamic shared memory, which comes after all the rest,
llvm::Constant* dynamic_shared_offset(llvm::Module& module);
/// until this puts the number in its place.
void settle_dynamic_shared_offset(llvm::Module& module, const Scratch& scratch);

/// Moves the shared variables and private arrays of a thread function into scratch memory, and
/// returns the size of the shared ones. Private arrays are interleaved where they can be, so that
/// a subscript common to a gang is one vector access. Refuses more memory than a GPU has.
Result<uint64_t> place_in_scratch(llvm::Function& thread, const BlockLayout& layout,
                                  bool has_barriers, Scratch& scratch);

}  // namespace booth
