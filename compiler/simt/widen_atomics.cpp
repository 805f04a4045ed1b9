// Atomics. Lanes that collide take their turns in order; where all have one address, the turns are
// taken on a private copy and memory is locked once.
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "compiler/simt/scratch.h"
#include "compiler/simt/widen.h"

namespace booth {

using namespace llvm;

namespace {

// How the operands of several updates merge into one.
std::optional<RecurKind> merging_of(AtomicRMWInst::BinOp operation) {
  switch (operation) {
    case AtomicRMWInst::Add:
    case AtomicRMWInst::Sub: return RecurKind::Add;
    case AtomicRMWInst::And: return RecurKind::And;
    case AtomicRMWInst::Or: return RecurKind::Or;
    case AtomicRMWInst::Xor: return RecurKind::Xor;
    case AtomicRMWInst::Max: return RecurKind::SMax;
    case AtomicRMWInst::Min: return RecurKind::SMin;
    case AtomicRMWInst::UMax: return RecurKind::UMax;
    case AtomicRMWInst::UMin: return RecurKind::UMin;
    default: return std::nullopt;
  }
}

class CombinedUpdate {
 public:
  CombinedUpdate(GangBuilder& gang, AtomicRMWInst& update, unsigned row)
      : gang_(gang),
        ir_(gang.ir),
        update_(update),
        row_(row),
        address_(gang.base(update.getPointerOperand(), row)),
        running_(gang.variable(update.getType())) {}

  Parts emit() {
    const std::optional<RecurKind> merging = merging_of(update_.getOperation());
    return merging ? merged(*merging) : exchanged();
  }

 private:
  Parts take_turns(Value* first) {
    ir_.CreateStore(first, running_);
    return lane_by_lane(gang_, update_, row_, gang_.mask[row_], [&](ArrayRef<Value*> operands) {
      Value* before = ir_.CreateLoad(update_.getType(), running_);
      ir_.CreateStore(buildAtomicRMWValue(update_.getOperation(), ir_, before, operands[1]),
                      running_);
      return before;
    });
  }

  Parts merged(RecurKind merging) {
    Value* nothing = ir_.CreateVectorSplat(gang_.gang.lanes,
                                           getRecurrenceIdentity(merging, update_.getType(), {}));
    const Parts operands = gang_.each_column([&](unsigned column) {
      return ir_.CreateSelect(gang_.mask[row_][column],
                              gang_.part(update_.getValOperand(), row_, column), nothing);
    });
    Value* total = createSimpleReduction(ir_, concatenateVectors(ir_, operands), merging);
    Value* before = gang_.copy(update_, {address_, total});
    return update_.use_empty() ? Parts() : take_turns(before);
  }

  // Floating sums must round as some order of the threads would, so they cannot be merged first.
  Parts exchanged() {
    Type* type = update_.getType();
    Type* word = ir_.getIntNTy(type->getPrimitiveSizeInBits());
    BasicBlock* attempt = gang_.new_block();
    BasicBlock* done = gang_.new_block();
    ir_.CreateBr(attempt);
    ir_.SetInsertPoint(attempt);
    LoadInst* before = ir_.CreateAlignedLoad(word, address_, update_.getAlign());
    before->setAtomic(AtomicOrdering::Monotonic);
    Parts results = take_turns(ir_.CreateBitCast(before, type));
    Instruction* exchange = ir_.CreateAtomicCmpXchg(
        address_, before, ir_.CreateBitCast(ir_.CreateLoad(type, running_), word),
        update_.getAlign(), update_.getOrdering(), AtomicOrdering::Monotonic);
    exchange->setMetadata(scratch_mark, update_.getMetadata(scratch_mark));
    ir_.CreateCondBr(ir_.CreateExtractValue(exchange, 1), done, attempt);
    ir_.SetInsertPoint(done);
    return results;
  }

  GangBuilder& gang_;
  IRBuilder<>& ir_;
  AtomicRMWInst& update_;
  unsigned row_;
  Value* address_;
  AllocaInst* running_;
};

}  // namespace

Parts widen_atomic(GangBuilder& gang, Instruction& atomic, unsigned row) {
  const auto in_turn = [&] { return lane_by_lane(gang, atomic, row, gang.mask[row]); };
  auto* update = dyn_cast<AtomicRMWInst>(&atomic);
  const Shape address = gang.shapes.of(accessed_pointer(atomic));
  const bool is_number = atomic.getType()->isIntegerTy() || atomic.getType()->isFloatingPointTy();
  if (!update || !is_number || !address.has_base() || address.stride != 0) return in_turn();
  Value* one_address = gang.holds(update->getPointerOperand(), row);
  if (!gang.never_idle(atomic, row)) {
    one_address = gang.ir.CreateAnd(one_address, gang.any(gang.mask[row]));
  }
  return gang.choose(
      one_address, [&] { return CombinedUpdate(gang, *update, row).emit(); }, in_turn);
}

}  // namespace booth
