#include "compiler/passes/steady_writes.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/passes/confinement.h"
#include "compiler/passes/divisors.h"
#include "compiler/passes/memory_objects.h"

namespace booth {

using namespace llvm;

namespace {

/// Whether it may differ between launches even if its operands do not.
bool is_source_of_change(const Instruction& instruction) {
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) {
    // A struct parameter's numbers stay the same. Its pointers do not, whatever they are read as.
    return !is_struct_parameter(load->getPointerOperand()->stripInBoundsConstantOffsets()) ||
           load->getDataLayout().getTypeStoreSize(load->getType()) > 4;
  }
  if (isa<ICmpInst>(instruction) && instruction.getOperand(0)->getType()->isPointerTy()) {
    const Value* object = object_behind(instruction.getOperand(0));
    return !object || object != object_behind(instruction.getOperand(1));
  }
  return isa<PtrToIntInst>(instruction) ||
         (instruction.mayReadFromMemory() && !is_hidden_divisor(instruction));
}

class Changes {
 public:
  explicit Changes(Function& thread) : joins_(thread) {
    for (const Instruction& instruction : instructions(thread)) {
      if (is_source_of_change(instruction)) changing_.insert(&instruction);
    }
    for (size_t next = 0; next < changing_.size(); ++next) {
      const Instruction* instruction = changing_[next];
      for (const User* user : instruction->users()) changing_.insert(cast<Instruction>(user));
      if (instruction->isTerminator() && instruction->getNumSuccessors() > 1) {
        add_all_that_follows(*instruction->getParent());
      }
    }
  }

  bool may_move(const Instruction& write, const Value* pointer) const {
    const auto* address = dyn_cast<Instruction>(pointer);
    return conditional_.contains(write.getParent()) || (address && changing_.contains(address));
  }

 private:
  /// All up to the block where the branch's paths meet again, and what that chooses by path.
  void add_all_that_follows(const BasicBlock& branch) {
    const DomTreeNode* node = joins_.getNode(&branch);
    const BasicBlock* join = node && node->getIDom() ? node->getIDom()->getBlock() : nullptr;
    SmallSetVector<const BasicBlock*, 16> blocks(succ_begin(&branch), succ_end(&branch));
    for (size_t next = 0; next < blocks.size(); ++next) {
      const BasicBlock* block = blocks[next];
      if (block == join) {
        changing_.insert_range(make_pointer_range(block->phis()));
        continue;
      }
      if (conditional_.insert(block).second) changing_.insert_range(make_pointer_range(*block));
      blocks.insert_range(successors(block));
    }
  }

  PostDominatorTree joins_;
  SetVector<const Instruction*> changing_;
  SmallPtrSet<const BasicBlock*, 16> conditional_;
};

}  // namespace

SmallPtrSet<const Value*, 8> unsteadily_written(Function& thread) {
  const Changes changes(thread);
  SmallVector<const Value*> objects;
  for (const Instruction& instruction : instructions(thread)) {
    if (const auto* copy = dyn_cast<MemIntrinsic>(&instruction)) {
      getUnderlyingObjects(copy->getRawDest(), objects, nullptr, 0);
    } else if (const auto* store = dyn_cast<StoreInst>(&instruction);
               store && changes.may_move(*store, store->getPointerOperand())) {
      getUnderlyingObjects(store->getPointerOperand(), objects, nullptr, 0);
    }
  }
  // `use_of` follows these, and LLVM's search does not.
  SmallPtrSet<const Value*, 8> found;
  while (!objects.empty()) {
    const Value* object = objects.pop_back_val();
    if (found.insert(object).second && isa<FreezeInst>(object)) {
      getUnderlyingObjects(cast<FreezeInst>(object)->getOperand(0), objects, nullptr, 0);
    }
  }
  return found;
}

}  // namespace booth
