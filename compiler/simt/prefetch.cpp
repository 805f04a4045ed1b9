#include "compiler/simt/prefetch.h"

#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "compiler/simt/evolution.h"
#include "compiler/simt/scratch.h"
#include "compiler/simt/widen.h"

namespace booth {

using namespace llvm;

namespace {

void prefetch_in(Loop& loop, const Shapes& shapes, ScalarEvolution& evolution) {
  // Further ahead, steps of a power of two would overflow the cache set that they all fall in.
  constexpr unsigned trips_ahead = 4;
  constexpr unsigned near_bytes = 2048;
  // Guesses about wrapping cost at worst a useless prefetch, so they go unchecked.
  PredicatedScalarEvolution guesses(evolution, loop);
  SmallVector<const SCEV*> covered;
  for (BasicBlock* block : loop.blocks()) {
    for (Instruction& access : *block) {
      if (!isa<LoadInst, StoreInst>(access) || access.hasMetadata(scratch_mark)) continue;
      if (pattern_of(access, shapes) != AccessPattern::contiguous) continue;
      Value* pointer = accessed_pointer(access);
      const SCEVAddRecExpr* walk = guesses.getAsAddRec(pointer);
      if (!walk || walk->getLoop() != &loop || !walk->isAffine()) continue;
      const SCEV* step = walk->getStepRecurrence(evolution);
      if (evolution.getSignedRange(step).abs().getUnsignedMax().ult(near_bytes)) continue;
      const auto is_beside = [&](const SCEV* known) {
        return evolution.computeConstantDifference(known, walk).has_value();
      };
      if (any_of(covered, is_beside)) continue;
      covered.push_back(walk);
      SCEVExpander expander(evolution, "ahead");
      Instruction* before_loop = loop.getLoopPreheader()->getTerminator();
      const SCEV* ahead =
          evolution.getMulExpr(step, evolution.getConstant(step->getType(), trips_ahead));
      if (!expander.isSafeToExpandAt(ahead, before_loop)) continue;
      IRBuilder<> builder(&access);
      Value* address = builder.CreatePtrAdd(
          pointer, expander.expandCodeFor(ahead, step->getType(), before_loop));
      builder.CreateIntrinsic(
          Intrinsic::prefetch, {address->getType()},
          {address, builder.getInt32(0), builder.getInt32(3), builder.getInt32(1)});
    }
  }
}

}  // namespace

void prefetch_far_steps(const Shapes& shapes) {
  Evolution evolution(shapes.flow().function());
  for (Loop* loop : evolution.loops.getLoopsInPreorder()) {
    if (loop->isInnermost()) prefetch_in(*loop, shapes, evolution.values);
  }
}

}  // namespace booth
