#include "compiler/simt/lane_array.h"

#include "compiler/simt/scratch.h"

namespace booth {

using namespace llvm;

LaneArray::LaneArray(GangBuilder& gang, Type* type) : gang_(gang), type_(type), stored_(type) {
  if (type->isIntegerTy()) {
    stored_ = gang.ir.getIntNTy(std::max<uint64_t>(8, PowerOf2Ceil(type->getIntegerBitWidth())));
  }
  memory_ = gang.variable(ArrayType::get(stored_, gang.gang.width()));
  memory_->setAlignment(Align(gang.context.unit.bytes));
}

LaneArray::LaneArray(GangBuilder& gang, const Parts& parts, Placement placement)
    : LaneArray(gang, parts[0]->getType()->getContainedType(0)) {
  placement_ = placement;
  for (const auto& [column, part] : enumerate(parts)) {
    gang.ir.CreateAlignedStore(gang.ir.CreateZExt(part, gang.part_type(stored_)),
                               column_address(column), Align(1));
  }
}

Value* LaneArray::get(Value* lane) const {
  return gang_.ir.CreateTrunc(
      gang_.ir.CreateAlignedLoad(stored_, address(lane), Align(1), placement_ == in_memory), type_);
}

void LaneArray::set(Value* lane, Value* value) const {
  gang_.ir.CreateAlignedStore(gang_.ir.CreateZExt(value, stored_), address(lane), Align(1));
}

Parts LaneArray::parts() const {
  return gang_.each_column([&](unsigned column) {
    Value* part =
        gang_.ir.CreateAlignedLoad(gang_.part_type(stored_), column_address(column), Align(1));
    return gang_.ir.CreateTrunc(part, gang_.part_type(type_));
  });
}

Value* LaneArray::address(Value* lane) const { return gang_.ir.CreateGEP(stored_, memory_, lane); }

Value* LaneArray::column_address(unsigned column) const {
  return address(gang_.ir.getInt64(column * gang_.gang.lanes));
}

LaneReader lane_reader(GangBuilder& gang, const Instruction& user, Value* value, unsigned row,
                       LaneArray::Placement placement) {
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
    return [values = LaneArray(gang, gang.parts(value, row), placement)](Value* lane) {
      return values.get(lane);
    };
  }
  return
      [&ir, address, value, offsets = LaneArray(gang, address->offsets, placement)](Value* lane) {
        return ir.CreateAddrSpaceCast(address->at(ir, offsets.get(lane)), value->getType());
      };
}

}  // namespace booth
