// What has no vector form runs in a loop over the lanes that are on.
#include "compiler/simt/lane_array.h"

#include "compiler/simt/widen.h"

namespace booth {

using namespace llvm;

namespace {

void for_each_set_bit(GangBuilder& gang, Value* bits, function_ref<void(Value* index)> body) {
  IRBuilder<>& ir = gang.ir;
  gang.when(ir.CreateIsNotNull(bits), [&] {
    BasicBlock* before = ir.GetInsertBlock();
    BasicBlock* top = gang.new_block();
    BasicBlock* after = gang.new_block();
    ir.CreateBr(top);
    ir.SetInsertPoint(top);
    PHINode* left = ir.CreatePHI(bits->getType(), 2);
    body(ir.CreateBinaryIntrinsic(Intrinsic::cttz, left, ir.getTrue()));
    Value* rest = ir.CreateAnd(left, ir.CreateAdd(left, ir.getInt64(-1)));
    left->addIncoming(bits, before);
    left->addIncoming(rest, ir.GetInsertBlock());
    ir.CreateCondBr(ir.CreateIsNotNull(rest), top, after);
    ir.SetInsertPoint(after);
  });
}

}  // namespace

Parts lane_by_lane(GangBuilder& gang, Instruction& instruction, unsigned row, const Parts& lanes,
                   LaneBody body, Lanes which) {
  SmallVector<LaneReader> readers;
  for (Value* operand : instruction.operands()) {
    readers.push_back(lane_reader(gang, instruction, operand, row));
  }
  std::optional<LaneArray> results;
  if (!instruction.use_empty()) results.emplace(gang, instruction.getType());
  Value* bits = gang.bits(lanes);
  if (which == Lanes::first) bits = gang.ir.CreateAnd(bits, gang.ir.CreateNeg(bits));
  for_each_set_bit(gang, bits, [&](Value* lane) {
    const SmallVector<Value*> operands(map_range(readers, [&](auto& read) { return read(lane); }));
    Value* result = body ? body(operands) : gang.copy(instruction, operands);
    if (results) results->set(lane, result);
  });
  return results ? results->parts() : Parts();
}

}  // namespace booth
