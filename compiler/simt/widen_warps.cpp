// Warp operations. The gang is the warp, so they are operations on registers.
#include <llvm/Analysis/VectorUtils.h>

#include "compiler/simt/widen.h"
#include "spool/base/result.h"

namespace booth {

using namespace llvm;

namespace {

Value* lane_bits(GangBuilder& gang, const Mask& lanes) {
  Parts all;
  for (const Parts& row : lanes) all.append(row);
  return gang.ir.CreateTrunc(gang.bits(all), gang.ir.getInt32Ty());
}

// The bits of `word` that each lane's own member mask selects.
void define_among_members(GangBuilder& gang, CallInst& call, Value* word) {
  Value* members = call.getArgOperand(0);
  if (gang.shapes.of(&call).is_uniform()) {
    return gang.define(&call, 0, {gang.ir.CreateAnd(word, gang.base(members, 0))});
  }
  for (unsigned row = 0; row < gang.gang.rows; ++row) {
    gang.define(&call, row, {.parts = gang.each_column([&](unsigned column) {
      return gang.ir.CreateAnd(gang.ir.CreateVectorSplat(gang.gang.lanes, word),
                               gang.part(members, row, column));
    })});
  }
}

void ballot(GangBuilder& gang, CallInst& call) {
  Mask votes;
  for (const auto& [row, on] : enumerate(gang.mask)) {
    votes.push_back(gang.both(on, gang.each_column([&](unsigned column) {
      return gang.ir.CreateIsNotNull(gang.part(call.getArgOperand(1), row, column));
    })));
  }
  define_among_members(gang, call, lane_bits(gang, votes));
}

// Lanes that are not at an operation are taken to have returned. On a GPU they may instead come to
// it by another path, and if they turn up here looking for the first group, that is what happened.
void find_unmet(GangBuilder& gang, CallInst& call) {
  IRBuilder<>& ir = gang.ir;
  Value* members = call.getArgOperand(0);
  Value* named = gang.shapes.of(members).is_uniform() ? gang.base(members, 0) : nullptr;
  if (!named) {
    Parts wanted;
    for (const auto& [row, on] : enumerate(gang.mask)) {
      for (const auto& [lanes, part] : zip(on, gang.parts(members, row))) {
        wanted.push_back(ir.CreateSelect(lanes, part, Constant::getNullValue(part->getType())));
      }
    }
    named = ir.CreateOrReduce(ir.CreateOr(wanted));
  }
  Value* here = lane_bits(gang, gang.mask);
  Value* absent = ir.CreateAnd(named, ir.CreateNot(here));
  Value* missed = ir.CreateLoad(ir.getInt32Ty(), gang.missed_lanes);
  Value* hasty = ir.CreateLoad(ir.getInt32Ty(), gang.hasty_lanes);
  Value* were_missed = ir.CreateIsNotNull(ir.CreateAnd(here, missed));
  gang.define(&call, 0,
              {ir.CreateAnd(were_missed, ir.CreateIsNotNull(ir.CreateAnd(absent, hasty)))});
  ir.CreateStore(ir.CreateOr(missed, absent), gang.missed_lanes);
  ir.CreateStore(ir.CreateSelect(ir.CreateIsNull(absent), hasty, ir.CreateOr(hasty, here)),
                 gang.hasty_lanes);
}

Value* picked(GangBuilder& gang, Value* warp, Value* sources) {
  IRBuilder<>& ir = gang.ir;
  sources = ir.CreateAnd(ir.CreateFreeze(sources), warp_size - 1);
  AllocaInst* memory = gang.variable(warp->getType());
  ir.CreateStore(warp, memory);
  return ir.CreateMaskedGather(sources->getType(), ir.CreateGEP(ir.getInt32Ty(), memory, sources),
                               Align(4));
}

void shuffle(GangBuilder& gang, CallInst& call) {
  IRBuilder<>& ir = gang.ir;
  Parts values;
  for (unsigned row = 0; row < gang.gang.rows; ++row) {
    values.append(gang.parts(call.getArgOperand(1), row));
  }
  Value* warp = ir.CreateFreeze(concatenateVectors(ir, values));
  Value* source = call.getArgOperand(2);
  if (gang.shapes.of(&call).is_uniform()) {
    return gang.define(
        &call, 0,
        {ir.CreateExtractElement(warp, ir.CreateAnd(gang.base(source, 0), warp_size - 1))});
  }
  for (unsigned row = 0; row < gang.gang.rows; ++row) {
    gang.define(&call, row, {.parts = gang.each_column([&](unsigned column) {
      Value* sources = gang.part(source, row, column);
      const auto* known = dyn_cast<Constant>(sources);
      if (!known || known->containsConstantExpression()) return picked(gang, warp, sources);
      SmallVector<int> order;
      ShuffleVectorInst::getShuffleMask(cast<Constant>(ir.CreateAnd(sources, warp_size - 1)),
                                        order);
      return ir.CreateShuffleVector(warp, order);
    })});
  }
}

}  // namespace

void widen_warp_operation(GangBuilder& gang, CallInst& call) {
  BOOTH_ASSERT(gang.gang.threads() == warp_size);
  switch (operation_of(call)) {
    case Operation::warp_active: return gang.define(&call, 0, {lane_bits(gang, gang.mask)});
    case Operation::warp_ballot: return ballot(gang, call);
    case Operation::warp_unmet: return find_unmet(gang, call);
    case Operation::warp_shuffle: return shuffle(gang, call);
    // The lanes of a gang finish each instruction before any starts the next.
    default: return;
  }
}

}  // namespace booth
