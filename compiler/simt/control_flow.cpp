#include "compiler/simt/control_flow.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/ProfDataUtils.h>

namespace booth {

using namespace llvm;

ControlFlow::ControlFlow(Function& function) : dominators_(function), loops_(dominators_) {
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function)) {
    positions_[block] = order_.size();
    order_.push_back(block);
  }
}

SmallVector<BasicBlock*, 4> ControlFlow::successors_within(const Loop* scope,
                                                           BasicBlock* block) const {
  const Loop* loop = loop_of(block);
  if (loop == scope) return SmallVector<BasicBlock*, 4>(successors(block));
  SmallVector<BasicBlock*, 4> exits;
  loop->getUniqueExitBlocks(exits);
  return exits;
}

bool ControlFlow::is_rare(const BasicBlock* block) const {
  for (const auto* node = dominators_.getNode(block); node->getIDom(); node = node->getIDom()) {
    const bool leaves_loop = loop_of(node->getIDom()->getBlock()) != loop_of(node->getBlock());
    if (!leaves_loop && is_rare_side(node->getBlock())) return true;
  }
  return false;
}

bool ControlFlow::always_reaches(BasicBlock* from, BasicBlock* to) const {
  const Loop* scope = loop_of(to);
  SmallSetVector<BasicBlock*, 16> seen;
  seen.insert(from);
  for (size_t next = 0; next < seen.size(); ++next) {
    if (isa<ReturnInst>(seen[next]->getTerminator())) return false;
    for (BasicBlock* successor : successors_within(scope, seen[next])) {
      if (successor == to) continue;
      if (scope && (successor == scope->getHeader() || !scope->contains(successor))) return false;
      if (position(successor) > position(to)) return false;
      seen.insert(successor);
    }
  }
  return true;
}

bool is_rare_side(const BasicBlock* block) {
  const BasicBlock* before = block->getSinglePredecessor();
  uint64_t taken = 0;
  uint64_t other = 0;
  if (!before || succ_size(before) != 2 || !extractBranchWeights(before->back(), taken, other)) {
    return false;
  }
  if (before->back().getSuccessor(1) == block) std::swap(taken, other);
  return taken * 100 < other;
}

}  // namespace booth
