// What has no vector form runs in a loop over the lanes that are on.
#include "compiler/simt/lane_array.h"
#include "compiler/simt/scratch.h"
#include "compiler/simt/widen.h"

namespace booth {

using namespace llvm;

namespace {

using LaneReader = std::function<Value*(Value* lane)>;

LaneReader reader_of(GangBuilder& gang, const Instruction& user, Value* value, unsigned row) {
  IRBuilder<>& ir = gang.ir;
  const Shape shape = gang.shapes.of(value);
  if (shape.kind == Shape::linear) {
    return [&gang, &ir, shape, base = gang.base(value, row)](Value* lane) {
      return shape.stride == 0 ? base
                               : gang.advanced(base, ir.CreateMul(lane, ir.getInt64(shape.stride)));
    };
  }
  const std::optional<NarrowAddress> address =
      value == accessed_pointer(user)
          ? gang.narrow_address(value, row, user.hasMetadata(scratch_mark))
          : std::nullopt;
  if (!address) {
    return [values = LaneArray(gang, gang.parts(value, row))](Value* lane) {
      return values.get(lane);
    };
  }
  return [&ir, address, value, offsets = LaneArray(gang, address->offsets)](Value* lane) {
    return ir.CreateAddrSpaceCast(ir.CreateGEP(ArrayType::get(ir.getInt8Ty(), address->scale),
                                               address->base, offsets.get(lane)),
                                  value->getType());
  };
}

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
    readers.push_back(reader_of(gang, instruction, operand, row));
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
