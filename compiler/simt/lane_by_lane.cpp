// What has no vector form runs in a loop over the lanes that are on.
#include "compiler/simt/scratch.h"
#include "compiler/simt/widen.h"

namespace booth {

using namespace llvm;

namespace {

// A row of values on the stack, where a lane can be picked at run time.
class LaneArray {
 public:
  LaneArray(GangBuilder& gang, Type* type) : gang_(gang), type_(type), stored_(type) {
    if (type->isIntegerTy()) {
      stored_ = gang.ir.getIntNTy(std::max<uint64_t>(8, PowerOf2Ceil(type->getIntegerBitWidth())));
    }
    memory_ = gang.variable(ArrayType::get(stored_, gang.gang.width()));
    memory_->setAlignment(Align(gang.context.unit.bytes));
  }

  LaneArray(GangBuilder& gang, const Parts& parts)
      : LaneArray(gang, parts[0]->getType()->getContainedType(0)) {
    for (const auto& [column, part] : enumerate(parts)) {
      gang.ir.CreateAlignedStore(gang.ir.CreateZExt(part, gang.part_type(stored_)),
                                 column_address(column), Align(1));
    }
  }

  Value* get(Value* lane) const {
    return gang_.ir.CreateTrunc(gang_.ir.CreateAlignedLoad(stored_, address(lane), Align(1)),
                                type_);
  }

  void set(Value* lane, Value* value) const {
    gang_.ir.CreateAlignedStore(gang_.ir.CreateZExt(value, stored_), address(lane), Align(1));
  }

  Parts parts() const {
    return gang_.each_column([&](unsigned column) {
      Value* part =
          gang_.ir.CreateAlignedLoad(gang_.part_type(stored_), column_address(column), Align(1));
      return gang_.ir.CreateTrunc(part, gang_.part_type(type_));
    });
  }

 private:
  Value* address(Value* lane) const { return gang_.ir.CreateGEP(stored_, memory_, lane); }
  Value* column_address(unsigned column) const {
    return address(gang_.ir.getInt64(column * gang_.gang.lanes));
  }

  GangBuilder& gang_;
  Type* type_;
  Type* stored_;
  AllocaInst* memory_ = nullptr;
};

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
