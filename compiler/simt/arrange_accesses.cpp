#include "compiler/simt/arrange_accesses.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "compiler/passes/memory_objects.h"
#include "compiler/simt/scratch.h"
#include "compiler/simt/widen.h"

namespace booth {

using namespace llvm;

namespace {

int64_t bytes_of(const Instruction& access) {
  return access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access));
}

bool are_alike(const Instruction& a, const Instruction& b) {
  return a.getOpcode() == b.getOpcode() && getLoadStoreType(&a) == getLoadStoreType(&b) &&
         !b.isVolatile() && !b.isAtomic();
}

bool may_pass(const Instruction& access, const Instruction& other) {
  if (!other.mayHaveSideEffects() && (isa<LoadInst>(access) || !other.mayReadFromMemory()))
    return true;
  return isa<LoadInst, StoreInst>(other) && !other.isVolatile() && !other.isAtomic() &&
         touch_different_objects(access, other);
}

// Draws to `anchor` the accesses to other fields of its record: the later ones for a load, and the
// earlier ones for a store, so that no value is needed before it exists.
void draw_fields_together(Instruction& anchor, unsigned fields, ScalarEvolution& evolution,
                          SmallPtrSetImpl<Instruction*>& placed) {
  constexpr unsigned reach = 200;
  const bool loads = isa<LoadInst>(anchor);
  const int64_t bytes = bytes_of(anchor);
  Value* pointer = accessed_pointer(anchor);
  SmallVector<std::pair<Instruction*, int64_t>> members{{&anchor, 0}};
  int64_t lowest = 0;
  int64_t highest = 0;
  Instruction* other = &anchor;
  for (unsigned steps = 0; steps < reach && members.size() < fields; ++steps) {
    other = loads ? other->getNextNode() : other->getPrevNode();
    if (!other) break;
    const bool comparable = are_alike(anchor, *other) && !placed.contains(other) &&
                            accessed_pointer(*other)->getType() == pointer->getType();
    const std::optional<APInt> distance =
        comparable ? evolution.computeConstantDifference(
                         evolution.getSCEV(accessed_pointer(*other)), evolution.getSCEV(pointer))
                   : std::nullopt;
    const int64_t offset = distance && distance->isSignedIntN(16) ? distance->getSExtValue() : 0;
    if (offset % bytes == 0 && !is_contained(make_second_range(members), offset) &&
        std::max(highest, offset) - std::min(lowest, offset) < fields * bytes) {
      members.emplace_back(other, offset);
      lowest = std::min(lowest, offset);
      highest = std::max(highest, offset);
    } else if (!may_pass(anchor, *other)) {
      break;
    }
  }
  IRBuilder<> builder(&anchor);
  for (const auto& [member, offset] : drop_begin(members)) {
    member->setOperand(loads ? 0 : 1, builder.CreatePtrAdd(pointer, builder.getInt64(offset)));
  }
  for (const auto& [member, offset] : drop_begin(members)) {
    member->moveAfter(&anchor);
    placed.insert(member);
  }
}

void group_fields(BasicBlock& block, const Shapes& shapes, ScalarEvolution& evolution) {
  SmallVector<Instruction*> anchors;
  for (Instruction& access : block) {
    if (isa<LoadInst>(access) && record_fields(access, shapes) != 0) anchors.push_back(&access);
  }
  for (Instruction& access : reverse(block)) {
    if (isa<StoreInst>(access) && record_fields(access, shapes) != 0) anchors.push_back(&access);
  }
  SmallPtrSet<Instruction*, 16> placed;
  for (Instruction* anchor : anchors) {
    if (placed.insert(anchor).second)
      draw_fields_together(*anchor, record_fields(*anchor, shapes), evolution, placed);
  }
}

void prefetch_far_steps(Loop& loop, const Shapes& shapes, ScalarEvolution& evolution) {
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
      if (any_of(covered, [&](const SCEV* known) {
            return evolution.computeConstantDifference(known, walk).has_value();
          }))
        continue;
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

unsigned record_fields(const Instruction& access, const Shapes& shapes) {
  constexpr int64_t most_fields = 4;
  if (!isa<LoadInst, StoreInst>(access) || access.isVolatile() || access.isAtomic()) return 0;
  if (pattern_of(access, shapes) != AccessPattern::strided) return 0;
  const auto [fields, rest] =
      std::div(shapes.of(accessed_pointer(access)).stride, bytes_of(access));
  return rest == 0 && fields > 0 && fields <= most_fields ? fields : 0;
}

std::optional<RecordRun> record_run(Instruction& first, const Shapes& shapes) {
  RecordRun run{record_fields(first, shapes)};
  if (run.fields == 0) return std::nullopt;
  const int64_t bytes = bytes_of(first);
  SmallVector<std::pair<Instruction*, int64_t>> members{{&first, 0}};
  int64_t lowest = 0;
  int64_t highest = 0;
  for (Instruction* next = first.getNextNode(); are_alike(first, *next);
       next = next->getNextNode()) {
    const auto* step = dyn_cast<GetElementPtrInst>(accessed_pointer(*next));
    APInt distance(64, 0);
    if (!step || step->getPointerOperand() != accessed_pointer(first) ||
        !step->accumulateConstantOffset(first.getDataLayout(), distance) ||
        !distance.isSignedIntN(16))
      break;
    const auto [field, rest] = std::div(distance.getSExtValue(), bytes);
    if (rest != 0 || is_contained(make_second_range(members), field) ||
        std::max(highest, field) - std::min(lowest, field) >= run.fields)
      break;
    members.emplace_back(next, field);
    lowest = std::min(lowest, field);
    highest = std::max(highest, field);
  }
  if (isa<StoreInst>(first) && members.size() != run.fields) return std::nullopt;
  for (const auto& [member, field] : members) run.accesses.emplace_back(member, field - lowest);
  return run;
}

void arrange_accesses(const ControlFlow& flow, const Shapes& shapes) {
  Function& function = flow.function();
  const TargetLibraryInfoImpl no_library(function.getParent()->getTargetTriple());
  TargetLibraryInfo library(no_library, &function);
  AssumptionCache assumptions(function);
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  ScalarEvolution evolution(function, library, assumptions, dominators, loops);
  for (Loop* loop : loops.getLoopsInPreorder()) {
    if (loop->isInnermost()) prefetch_far_steps(*loop, shapes, evolution);
  }
  for (BasicBlock& block : function) group_fields(block, shapes, evolution);
}

}  // namespace booth
