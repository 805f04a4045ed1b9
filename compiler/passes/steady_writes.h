#pragma once

#include <llvm/ADT/SmallPtrSet.h>

namespace llvm {
class Function;
class Value;
}  // namespace llvm

namespace booth {

/// The objects of which a thread function may write other bytes from one launch to the next,
/// though its numbers, grid and block stay the same: where or whether it stores to them depends on
/// what is in memory, or on where buffers lie. Says nothing of writes that `use_of` cannot follow.
llvm::SmallPtrSet<const llvm::Value*, 8> unsteadily_written(llvm::Function& thread);

}  // namespace booth
