#include "compiler/simt/barriers.h"

#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/passes/dialect.h"
#include "compiler/passes/memory_objects.h"
#include "compiler/simt/shapes.h"

namespace booth {

using namespace llvm;

namespace {

// The objects that a region may write; null stands for any.
SmallPtrSet<const Value*, 8> written_objects(const RegionBlocks& region) {
  SmallPtrSet<const Value*, 8> written;
  for (const BasicBlock* block : region) {
    for (const Instruction& instruction : *block) {
      if (isa<LoadInst, FenceInst>(instruction) || !instruction.mayWriteToMemory()) continue;
      if (const Value* pointer = accessed_pointer(instruction)) {
        written.insert(object_behind(pointer));
      } else if (const auto* copy = dyn_cast<MemIntrinsic>(&instruction)) {
        written.insert(object_behind(copy->getRawDest()));
      } else if (operation_of(instruction) == Operation::none && !isa<IntrinsicInst>(instruction)) {
        written.insert(nullptr);
      }
    }
  }
  return written;
}

// Whether a barrier lies between `start` and `end`, which may be null.
bool reaches_barrier(BasicBlock* start, const BasicBlock* end) {
  RegionBlocks seen;
  seen.insert(start);
  for (size_t next = 0; next < seen.size(); ++next) {
    if (seen[next] == end) continue;
    if (ends_at_barrier(seen[next])) return true;
    seen.insert_range(successors(seen[next]));
  }
  return false;
}

}  // namespace

void keep_barrier_loops_rolled(Function& thread) {
  const ControlFlow flow(thread);
  for (const Instruction& instruction : instructions(thread)) {
    if (operation_of(instruction) != Operation::barrier) continue;
    for (Loop* loop = flow.loop_of(instruction.getParent()); loop; loop = loop->getParentLoop()) {
      if (hasUnrollTransformation(loop) == TM_Unspecified) loop->setLoopAlreadyUnrolled();
    }
  }
}

bool isolate_barriers(Function& thread) {
  SmallVector<Instruction*> barriers;
  for (Instruction& instruction : instructions(thread)) {
    if (operation_of(instruction) == Operation::barrier) barriers.push_back(&instruction);
  }
  for (Instruction* barrier : reverse(barriers)) {
    barrier->getParent()->splitBasicBlock(barrier->getNextNode());
  }
  return !barriers.empty();
}

bool ends_at_barrier(const BasicBlock* block) {
  const Instruction* last = block->getTerminator()->getPrevNode();
  return last && operation_of(*last) == Operation::barrier;
}

std::vector<RegionBlocks> find_regions(Function& thread) {
  std::vector<RegionBlocks> regions(1);
  regions[0].insert(&thread.getEntryBlock());
  for (BasicBlock& block : thread) {
    if (ends_at_barrier(&block)) regions.emplace_back().insert(block.getSingleSuccessor());
  }
  for (RegionBlocks& region : regions) {
    for (size_t next = 0; next < region.size(); ++next) {
      if (!ends_at_barrier(region[next])) region.insert_range(successors(region[next]));
    }
  }
  return regions;
}

void mark_unsettled_loads(Function& thread) {
  MDNode* mark = MDNode::get(thread.getContext(), {});
  for (const RegionBlocks& region : find_regions(thread)) {
    const auto written = written_objects(region);
    for (BasicBlock* block : region) {
      for (Instruction& instruction : *block) {
        const auto* load = dyn_cast<LoadInst>(&instruction);
        if (!load) continue;
        const Value* object = object_behind(load->getPointerOperand());
        const auto* buffer = dyn_cast_or_null<Argument>(object);
        if (buffer && !use_of(*buffer).writes && load->isSimple()) continue;
        const bool shared = is_block_memory(load->getPointerOperand());
        if (!object || written.contains(object) || written.contains(nullptr) ||
            (!shared && !load->isSimple())) {
          instruction.setMetadata(unsettled_mark, mark);
        }
      }
    }
  }
}

Convergence convergence_of(const ControlFlow& flow, const Shapes& shapes) {
  const PostDominatorTree later(flow.function());
  Convergence convergence = Convergence::all;
  for (BasicBlock* block : flow.order()) {
    if (!shapes.diverges(block)) continue;
    const BasicBlock* meeting = later.getNode(block)->getIDom()->getBlock();
    if (none_of(successors(block),
                [&](BasicBlock* side) { return reaches_barrier(side, meeting); })) {
      continue;
    }
    if (all_of(successors(block),
               [](BasicBlock* side) { return reaches_barrier(side, nullptr); })) {
      return Convergence::none;
    }
    convergence = Convergence::survivors;
  }
  return convergence;
}

}  // namespace booth
