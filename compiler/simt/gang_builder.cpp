#include "compiler/simt/gang_builder.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Operator.h>

#include <numeric>

#include "compiler/simt/scratch.h"

namespace booth {

using namespace llvm;

bool is_packed_element(const Type* type) {
  if (type->isPointerTy()) return true;
  const unsigned bits = type->isVectorTy() ? 0 : type->getScalarSizeInBits();
  return bits >= 8 && bits <= 64 && isPowerOf2_32(bits);
}

GangBuilder::GangBuilder(IRBuilder<>& builder, const Shapes& shapes, Gang gang,
                         WideningContext& context)
    : ir(builder), shapes(shapes), gang(gang), context(context), mask(full_mask()) {
  for (AllocaInst** lanes : {&missed_lanes, &hasty_lanes}) {
    *lanes = variable(ir.getInt32Ty());
    ir.CreateStore(ir.getInt32(0), *lanes);
  }
}

void GangBuilder::define(const Value* value, unsigned row, RowValue what) {
  auto& rows = values_[value];
  rows.resize(row);
  rows.push_back(std::move(what));
}

const RowValue* GangBuilder::find(const Value* value, unsigned row) const {
  const auto rows = values_.find(value);
  if (rows == values_.end()) return nullptr;
  return &rows->second[shapes.of(value).by_row ? row : 0];
}

Value* GangBuilder::base(Value* value, unsigned row) const {
  const RowValue* found = find(value, row);
  return found ? found->base : value;
}

Value* GangBuilder::holds(Value* value, unsigned row) const {
  const RowValue* found = find(value, row);
  return found && found->holds ? found->holds : ir.getTrue();
}

Value* GangBuilder::advanced(Value* value, Value* distance) {
  if (value->getType()->isPtrOrPtrVectorTy()) return ir.CreatePtrAdd(value, distance);
  return ir.CreateAdd(value, ir.CreateTrunc(distance, value->getType()));
}

Value* GangBuilder::part(Value* value, unsigned row, unsigned column) {
  const RowValue* found = find(value, row);
  if (found && !found->parts.empty()) return found->parts[column];
  return stepping_part(base(value, row), shapes.of(value).stride, column);
}

Parts GangBuilder::stepping_parts(Value* first, int64_t stride) {
  return each_column([&](unsigned column) { return stepping_part(first, stride, column); });
}

Value* GangBuilder::stepping_part(Value* first, uint64_t stride, unsigned column) {
  Type* type = part_type(first->getType());
  if (type->isArrayTy()) {
    Value* array = PoisonValue::get(type);
    for (unsigned lane = 0; lane < gang.lanes; ++lane) {
      array = ir.CreateInsertValue(array, first, lane);
    }
    return array;
  }
  if (stride == 0) return ir.CreateVectorSplat(gang.lanes, first);
  SmallVector<uint64_t, 16> distances;
  for (unsigned lane = 0; lane < gang.lanes; ++lane) {
    distances.push_back(stride * (column * gang.lanes + lane));
  }
  if (first->getType()->isIntegerTy()) first = ir.CreateVectorSplat(gang.lanes, first);
  return advanced(first, ConstantDataVector::get(ir.getContext(), distances));
}

Parts GangBuilder::parts(Value* value, unsigned row) {
  return each_column([&](unsigned column) { return part(value, row, column); });
}

Parts GangBuilder::each_column(function_ref<Value*(unsigned)> make) {
  Parts made;
  for (unsigned column = 0; column < gang.columns; ++column) made.push_back(make(column));
  return made;
}

Type* GangBuilder::part_type(Type* type) const {
  if (type->isIntOrPtrTy() || type->isFloatingPointTy()) {
    return FixedVectorType::get(type, gang.lanes);
  }
  return ArrayType::get(type, gang.lanes);
}

std::optional<NarrowAddress> GangBuilder::narrow_address(Value* pointer, unsigned row,
                                                         bool in_scratch) {
  SmallMapVector<Value*, APInt, 4> terms;
  APInt constant(64, 0);
  while (!shapes.of(pointer).is_scalar()) {
    const auto* step = dyn_cast<GetElementPtrInst>(pointer);
    if (step && !step->collectOffset(step->getDataLayout(), 64, terms, constant)) return {};
    if (!step && !isa<AddrSpaceCastInst>(pointer)) return {};
    pointer = cast<Instruction>(pointer)->getOperand(0);
  }
  Value* distance = ir.getInt(constant);
  SmallVector<std::pair<Value*, uint64_t>> spread;
  for (const auto& [index, scale] : terms) {
    if (!shapes.of(index).is_scalar()) {
      spread.emplace_back(index, scale.getZExtValue());
      continue;
    }
    Value* wide = ir.CreateSExt(base(index, row), ir.getInt64Ty());
    distance = ir.CreateAdd(distance, ir.CreateMul(wide, ir.getInt(scale)));
  }
  // Scratch memory is small, so its offsets may be summed in 32 bits whatever their types.
  if (spread.empty() || (spread.size() > 1 && !in_scratch)) return {};

  NarrowAddress address{.scale = spread[0].second};
  for (const auto& [index, scale] : spread) address.scale = std::gcd(address.scale, scale);
  if (in_scratch) address.scale = std::gcd(address.scale, 8);
  Type* words = part_type(ir.getInt32Ty());
  address.offsets.assign(gang.columns, nullptr);
  for (auto [index, scale] : spread) {
    const auto* extension = dyn_cast<CastInst>(index);
    const bool extended = extension && isa<SExtInst, ZExtInst>(extension);
    const bool is_signed = !extended || isa<SExtInst>(extension) || extension->hasNonNeg();
    if (extended) index = extension->getOperand(0);
    const unsigned bits = index->getType()->getIntegerBitWidth();
    if (bits > 32 && !in_scratch) return {};
    const bool biased = bits == 32 && !is_signed && !in_scratch;
    if (biased) distance = ir.CreateAdd(distance, ir.getInt64(scale << 31));
    for (auto [column, sum] : enumerate(address.offsets)) {
      Value* term = ir.CreateIntCast(part(index, row, column), words, is_signed);
      if (biased) term = ir.CreateXor(term, 1U << 31);
      if (scale != address.scale) {
        term = ir.CreateMul(term, ConstantInt::get(words, uint32_t(scale / address.scale)));
      }
      sum = sum ? ir.CreateAdd(sum, term) : term;
    }
  }
  address.base = ir.CreatePtrAdd(base(pointer, row), distance);
  return address;
}

Mask GangBuilder::full_mask() const {
  return Mask(gang.rows, Parts(gang.columns, ConstantInt::getTrue(part_type(ir.getInt1Ty()))));
}

bool GangBuilder::is_full(const Parts& lanes) {
  return all_of(lanes, [](const Value* part) {
    return isa<Constant>(part) && cast<Constant>(part)->isAllOnesValue();
  });
}

Parts GangBuilder::merged_rows(const Mask& lanes, Instruction::BinaryOps operation) {
  return each_column([&](unsigned column) {
    Value* merged = lanes[0][column];
    for (const Parts& row : drop_begin(lanes)) {
      if (row[column] != merged) merged = ir.CreateBinOp(operation, merged, row[column]);
    }
    return merged;
  });
}

Parts GangBuilder::mask_for(const Instruction& instruction, unsigned row) {
  return rows_of(&instruction) > 1 ? mask[row] : merged_rows(mask, Instruction::Or);
}

bool GangBuilder::never_idle(const Instruction& instruction, unsigned row) const {
  return rows_of(&instruction) == 1 || is_full(mask[row]) || all_equal(mask);
}

// A select, so that a poisoned condition in an idle lane stays out of the mask.
Parts GangBuilder::both(const Parts& lanes, const Parts& condition) {
  if (is_full(lanes)) return condition;
  return each_column(
      [&](unsigned column) { return ir.CreateLogicalAnd(lanes[column], condition[column]); });
}

Value* GangBuilder::any(const Parts& lanes) {
  if (is_full(lanes)) return ir.getTrue();
  return ir.CreateIsNotNull(ir.CreateBitCast(ir.CreateOr(lanes), ir.getIntNTy(gang.lanes)));
}

Value* GangBuilder::all(const Parts& lanes) {
  if (is_full(lanes)) return ir.getTrue();
  Type* type = ir.getIntNTy(gang.lanes);
  return ir.CreateICmpEQ(ir.CreateBitCast(ir.CreateAnd(lanes), type),
                         Constant::getAllOnesValue(type));
}

Value* GangBuilder::any(const Mask& lanes) { return any(merged_rows(lanes, Instruction::Or)); }
Value* GangBuilder::all(const Mask& lanes) { return all(merged_rows(lanes, Instruction::And)); }

Value* GangBuilder::bits(const Parts& lanes) {
  Value* word = nullptr;
  for (const auto& [column, part] : enumerate(lanes)) {
    Value* own = ir.CreateZExt(ir.CreateBitCast(part, ir.getIntNTy(gang.lanes)), ir.getInt64Ty());
    word = word ? ir.CreateOr(word, ir.CreateShl(own, column * gang.lanes)) : own;
  }
  return word;
}

BasicBlock* GangBuilder::new_block() {
  return BasicBlock::Create(ir.getContext(), "", ir.GetInsertBlock()->getParent());
}

AllocaInst* GangBuilder::variable(Type* type) {
  BasicBlock& entry = ir.GetInsertBlock()->getParent()->getEntryBlock();
  return IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

Parts GangBuilder::choose(Value* condition, function_ref<Parts()> usually,
                          function_ref<Parts()> otherwise) {
  if (const auto* known = dyn_cast<ConstantInt>(condition)) {
    return known->isOne() ? usually() : otherwise();
  }
  BasicBlock* sides[] = {new_block(), new_block()};
  BasicBlock* after = new_block();
  ir.CreateCondBr(condition, sides[0], sides[1],
                  MDBuilder(ir.getContext()).createBranchWeights(30, 1));
  Parts results[2];
  for (const unsigned side : {0, 1}) {
    ir.SetInsertPoint(sides[side]);
    results[side] = side == 0 ? usually() : otherwise();
    sides[side] = ir.CreateBr(after)->getParent();
  }
  ir.SetInsertPoint(after);
  for (auto [first, second] : zip_equal(results[0], results[1])) {
    PHINode* merged = ir.CreatePHI(first->getType(), 2);
    merged->addIncoming(first, sides[0]);
    merged->addIncoming(second, sides[1]);
    first = merged;
  }
  return results[0];
}

void GangBuilder::when(Value* condition, function_ref<void()> body, bool is_rare) {
  if (condition == ir.getTrue()) return body();
  BasicBlock* inside = new_block();
  BasicBlock* after = new_block();
  ir.CreateCondBr(condition, inside, after,
                  is_rare ? MDBuilder(ir.getContext()).createUnlikelyBranchWeights() : nullptr);
  ir.SetInsertPoint(inside);
  body();
  ir.CreateBr(after);
  ir.SetInsertPoint(after);
}

Instruction* GangBuilder::copy(const Instruction& instruction, ArrayRef<Value*> operands) {
  Instruction* made = instruction.clone();
  for (const auto& [index, operand] : enumerate(operands)) made->setOperand(index, operand);
  made->dropUBImplyingAttrsAndMetadata({LLVMContext::MD_alias_scope, LLVMContext::MD_noalias,
                                        ir.getContext().getMDKindID(scratch_mark)});
  made->setDebugLoc({});
  return ir.Insert(made);
}

void GangBuilder::note(const Instruction& instruction, std::string text) {
  Place place = place_of(instruction);
  if (place.line != 0 && !shapes.flow().is_rare(instruction.getParent())) {
    context.notes.emplace(std::move(place), std::move(text));
  }
}

}  // namespace booth
