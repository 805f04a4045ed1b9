#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <vector>

namespace booth {

/// The structure of a normalized function (see Optimizer::normalize). It stays valid while
/// instructions change, but not if blocks or branches do.
class ControlFlow {
 public:
  explicit ControlFlow(llvm::Function& function);

  llvm::Function& function() const { return *order_.front()->getParent(); }

  /// Every block comes before those that it reaches without going round a loop.
  const std::vector<llvm::BasicBlock*>& order() const { return order_; }
  unsigned position(const llvm::BasicBlock* block) const { return positions_.lookup(block); }

  const llvm::DominatorTree& dominators() const { return dominators_; }
  const llvm::LoopInfo& loops() const { return loops_; }
  llvm::Loop* loop_of(const llvm::BasicBlock* block) const { return loops_.getLoopFor(block); }

  /// Whether `block` lies on a rare side (see below) of a branch.
  bool is_rare(const llvm::BasicBlock* block) const;

  /// Where control goes from `block` as seen from within `scope` (null for the whole function),
  /// to which an inner loop is one block.
  llvm::SmallVector<llvm::BasicBlock*, 4> successors_within(const llvm::Loop* scope,
                                                            llvm::BasicBlock* block) const;

  /// Whether every thread in `from` gets to `to` before it leaves or repeats the loop around `to`.
  bool always_reaches(llvm::BasicBlock* from, llvm::BasicBlock* to) const;

 private:
  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  std::vector<llvm::BasicBlock*> order_;
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> positions_;
};

/// Whether `block` is the side of a branch that the source marks as seldom taken, as a math
/// function does its slow path.
bool is_rare_side(const llvm::BasicBlock* block);

}  // namespace booth
