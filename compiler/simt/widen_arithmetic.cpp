// Arithmetic, conversions, addresses and calls.
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/simt/widen.h"

namespace booth {

using namespace llvm;

namespace {

bool is_signed_division(const Instruction& instruction) {
  return instruction.getOpcode() == Instruction::SDiv ||
         instruction.getOpcode() == Instruction::SRem;
}

// A divisor that cannot trap. Division by zero in a lane that is on has been stopped already.
Value* safe_divisor(IRBuilder<>& ir, const Instruction& division, Value* dividend, Value* divisor) {
  if (isa<ConstantInt>(division.getOperand(1))) return divisor;
  Type* type = divisor->getType();
  divisor = ir.CreateFreeze(divisor);
  Value* traps = ir.CreateIsNull(divisor);
  if (is_signed_division(division)) {
    Value* lowest = ConstantInt::get(type, APInt::getSignedMinValue(type->getScalarSizeInBits()));
    traps =
        ir.CreateOr(traps, ir.CreateAnd(ir.CreateICmpEQ(ir.CreateFreeze(dividend), lowest),
                                        ir.CreateICmpEQ(divisor, Constant::getAllOnesValue(type))));
  }
  return ir.CreateSelect(traps, ConstantInt::get(type, 1), divisor);
}

// x86 has no vector division of integers, but doubles divide 32 bits exactly.
Value* divide_vectors(IRBuilder<>& ir, const Instruction& division, Value* dividend,
                      Value* divisor) {
  divisor = safe_divisor(ir, division, dividend, divisor);
  Type* type = dividend->getType();
  if (isa<Constant>(divisor) || type->getScalarSizeInBits() > 32) {
    return ir.CreateBinOp(cast<BinaryOperator>(division).getOpcode(), dividend, divisor);
  }
  const bool is_signed = is_signed_division(division);
  const auto real = [&](Value* value) {
    return ir.CreateCast(is_signed ? Instruction::SIToFP : Instruction::UIToFP, value,
                         type->getWithNewType(ir.getDoubleTy()));
  };
  Value* top = real(dividend);
  Value* quotient = ir.CreateCast(is_signed ? Instruction::FPToSI : Instruction::FPToUI,
                                  ir.CreateFDiv(top, real(divisor)), type);
  const unsigned opcode = division.getOpcode();
  if (opcode == Instruction::SDiv || opcode == Instruction::UDiv) return quotient;
  return ir.CreateSub(dividend, ir.CreateMul(quotient, divisor));
}

// Constants matter at once to a shuffle, whose sources are usually arithmetic on lane numbers.
Value* folded(Instruction* made) {
  Constant* constant = ConstantFoldInstruction(made, made->getDataLayout());
  if (!constant) return made;
  made->eraseFromParent();
  return constant;
}

bool stays_scalar(const GangBuilder& gang, const Instruction& instruction, const Use& operand) {
  if (const auto* call = dyn_cast<IntrinsicInst>(&instruction)) {
    return call->isCallee(&operand) || isVectorIntrinsicWithScalarOpAtArg(
                                           call->getIntrinsicID(), operand.getOperandNo(), nullptr);
  }
  const bool may_be_scalar = isa<GetElementPtrInst>(instruction) ||
                             (isa<SelectInst>(instruction) && operand.getOperandNo() == 0);
  return may_be_scalar && gang.shapes.of(operand).is_scalar();
}

Value* vector_form(GangBuilder& gang, Instruction& instruction, unsigned row, unsigned column) {
  SmallVector<Value*> operands;
  for (const Use& operand : instruction.operands()) {
    operands.push_back(stays_scalar(gang, instruction, operand) ? gang.base(operand, row)
                                                                : gang.part(operand, row, column));
  }
  Type* type = gang.part_type(instruction.getType());
  if (const auto* call = dyn_cast<IntrinsicInst>(&instruction)) {
    return folded(
        gang.ir.CreateIntrinsic(type, call->getIntrinsicID(), ArrayRef(operands).drop_back()));
  }
  if (instruction.isIntDivRem()) {
    return divide_vectors(gang.ir, instruction, operands[0], operands[1]);
  }
  if (isa<GetElementPtrInst>(instruction) &&
      none_of(operands, [](const Value* operand) { return operand->getType()->isVectorTy(); })) {
    operands[0] = gang.part(instruction.getOperand(0), row, column);
  }
  Instruction* made = gang.copy(instruction, operands);
  made->mutateType(type);
  made->dropPoisonGeneratingAnnotations();
  return folded(made);
}

std::optional<Parts> library_call(GangBuilder& gang, CallInst& call, unsigned row) {
  if (!call.getCalledFunction() || !call.getType()->isFloatTy()) return std::nullopt;
  Parts results;
  for (unsigned column = 0; column < gang.gang.columns; ++column) {
    SmallVector<Value*> arguments;
    for (Value* argument : call.args()) arguments.push_back(gang.part(argument, row, column));
    results.push_back(gang.context.vector_call(gang.ir, call, arguments));
    if (!results.back()) return std::nullopt;
  }
  return results;
}

bool has_vector_form(const Instruction& instruction) {
  const auto is_element = [](const Value* value) {
    return VectorType::isValidElementType(value->getType());
  };
  if (!is_element(&instruction) || !all_of(instruction.operand_values(), is_element)) return false;
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  if (!call) return !isa<CallInst>(instruction);
  const Intrinsic::ID id = call->getIntrinsicID();
  return isTriviallyVectorizable(id) && all_of(call->args(), [&](const Use& argument) {
           return isa<Constant>(argument) ||
                  !isVectorIntrinsicWithScalarOpAtArg(id, argument.getOperandNo(), nullptr);
         });
}

Parts vectors_of(GangBuilder& gang, Instruction& instruction, unsigned row) {
  if (has_vector_form(instruction)) {
    return gang.each_column(
        [&](unsigned column) { return vector_form(gang, instruction, row, column); });
  }
  if (auto* call = dyn_cast<CallInst>(&instruction)) {
    if (std::optional<Parts> results = library_call(gang, *call, row)) return *results;
    if (call->getCalledFunction()) gang.note(*call, "makes a call for each lane");
  }
  return lane_by_lane(gang, instruction, row, gang.mask_for(instruction, row));
}

// Whether stepping through a row from `base` carries nothing out of the low `bits` bits.
Value* no_carry(GangBuilder& gang, Value* base, int64_t stride, unsigned bits, bool is_signed) {
  IRBuilder<>& ir = gang.ir;
  const unsigned width = base->getType()->getIntegerBitWidth();
  const APInt top = APInt::getLowBitsSet(width, bits);
  const APInt span(width, span_of(stride, gang.gang.width()));
  if (is_signed) base = ir.CreateXor(base, APInt::getSignMask(width));
  Value* low = bits == width ? base : ir.CreateAnd(base, top);
  return stride > 0 ? ir.CreateICmpULE(low, ir.getInt(top - span))
                    : ir.CreateICmpUGE(low, ir.getInt(span));
}

// Collects the tests behind a guess, starting with those of the operands.
class Guess {
 public:
  Guess(GangBuilder& gang, Instruction& instruction, unsigned row)
      : gang_(gang), ir_(gang.ir), instruction_(instruction), row_(row), holds_(ir_.getTrue()) {}

  RowValue build() {
    const std::optional<AppliedRule> rule = gang_.shapes.rule_for(instruction_);
    auto* select = dyn_cast<SelectInst>(&instruction_);
    auto* limit = dyn_cast<MinMaxIntrinsic>(&instruction_);
    Value* base = nullptr;
    if (rule &&
        any_of(instruction_.operand_values(), [&](Value* v) { return stride_of(v) != 0; })) {
      base = by_rule(*rule);
    } else if (select && !gang_.shapes.of(select->getCondition()).is_scalar()) {
      base = one_side(*select);
    } else if (limit && gang_.shapes.of(limit).stride != 0) {
      base = within_limit(*limit);
    } else {
      base = on_bases();
    }
    return {base, holds_};
  }

 private:
  int64_t stride_of(const Value* value) const { return gang_.shapes.of(value).stride; }

  void require(Value* condition) {
    if (condition == ir_.getTrue()) return;
    holds_ = holds_ == ir_.getTrue() ? condition : ir_.CreateLogicalAnd(holds_, condition);
  }

  Value* base_of(Value* value) {
    require(gang_.holds(value, row_));
    return gang_.base(value, row_);
  }

  Value* on_bases() {
    SmallVector<Value*> operands;
    for (Value* operand : instruction_.operands()) operands.push_back(base_of(operand));
    if (instruction_.isIntDivRem()) {
      operands[1] = safe_divisor(ir_, instruction_, operands[0], operands[1]);
    }
    Instruction* made = gang_.copy(instruction_, operands);
    // Flags speak for the lanes that are on, and the base may belong to none of them.
    if (!gang_.shapes.of(&instruction_).is_scalar() || !gang_.never_idle(instruction_, row_) ||
        any_of(instruction_.operand_values(), [&](Value* v) { return stride_of(v) != 0; })) {
      made->dropPoisonGeneratingAnnotations();
    }
    return folded(made);
  }

  Value* by_rule(const AppliedRule& rule) {
    Value* left = base_of(instruction_.getOperand(rule.left));
    const int64_t stride = stride_of(instruction_.getOperand(rule.left));
    const StrideTest& test = rule.test;
    if (test.carry_bits != 0) {
      require(no_carry(gang_, left, stride, test.carry_bits, test.is_signed));
    }
    if (rule.operation == IntegerOperation::sign_extend) {
      return ir_.CreateSExt(left, instruction_.getType());
    }
    const unsigned bits = instruction_.getType()->getIntegerBitWidth();
    if (rule.result.zeros >= bits) return ConstantInt::get(instruction_.getType(), 0);
    if (isa<CastInst>(instruction_)) return on_bases();
    Value* right = base_of(instruction_.getOperand(1 - rule.left));
    if (rule.operation == IntegerOperation::add) return ir_.CreateAdd(left, right);
    if (test.right_low_bits) {
      Value* differing = *test.right_low_bits ? ir_.CreateNot(right) : right;
      require(
          ir_.CreateIsNull(ir_.CreateAnd(differing, APInt::getLowBitsSet(bits, test.carry_bits))));
    }
    if (!test.one_quotient) return on_bases();
    Value* span = ConstantInt::get(left->getType(), span_of(stride, gang_.gang.width()));
    Value* divisor = ir_.CreateBinaryIntrinsic(Intrinsic::umax, ir_.CreateFreeze(right),
                                               ConstantInt::get(right->getType(), 1));
    Value* remainder = ir_.CreateURem(left, divisor);
    require(ir_.CreateIsNotNeg(ir_.CreateOr(left, right)));
    require(ir_.CreateICmpULT(ir_.CreateAdd(remainder, span), right));
    return rule.operation == IntegerOperation::remainder ? remainder
                                                         : ir_.CreateUDiv(left, divisor);
  }

  Value* one_side(SelectInst& select) {
    const Parts lanes = gang_.mask_for(select, row_);
    const Parts condition = gang_.parts(select.getCondition(), row_);
    const Parts negated =
        gang_.each_column([&](unsigned c) { return ir_.CreateNot(condition[c]); });
    Value* all_true = ir_.CreateNot(gang_.any(gang_.both(lanes, negated)));
    Value* all_false = ir_.CreateNot(gang_.any(gang_.both(lanes, condition)));
    const bool true_steps = stride_of(select.getTrueValue()) != 0;
    const bool false_steps = stride_of(select.getFalseValue()) != 0;
    if (true_steps != false_steps) {
      require(true_steps ? all_true : all_false);
      return base_of(true_steps ? select.getTrueValue() : select.getFalseValue());
    }
    require(ir_.CreateOr(all_true, all_false));
    Value* if_true = base_of(select.getTrueValue());
    return ir_.CreateSelect(all_true, if_true, base_of(select.getFalseValue()));
  }

  Value* within_limit(MinMaxIntrinsic& limit) {
    const unsigned moving = stride_of(limit.getLHS()) != 0 ? 0 : 1;
    const int64_t stride = stride_of(limit.getOperand(moving));
    Value* first = base_of(limit.getOperand(moving));
    Value* bound = base_of(limit.getOperand(1 - moving));
    require(
        no_carry(gang_, first, stride, first->getType()->getIntegerBitWidth(), limit.isSigned()));
    const bool last_is_nearest = (stride > 0) == ICmpInst::isLT(limit.getPredicate());
    Value* nearest = last_is_nearest
                         ? gang_.advanced(first, ir_.getInt64(stride * (gang_.gang.width() - 1)))
                         : first;
    require(ir_.CreateICmp(ICmpInst::getNonStrictPredicate(limit.getPredicate()), nearest, bound));
    return first;
  }

  GangBuilder& gang_;
  IRBuilder<>& ir_;
  Instruction& instruction_;
  unsigned row_;
  Value* holds_;
};

}  // namespace

RowValue widen_arithmetic(GangBuilder& gang, Instruction& instruction, unsigned row) {
  const Shape shape = gang.shapes.of(&instruction);
  if (!shape.has_base()) return {.parts = vectors_of(gang, instruction, row)};
  RowValue value = Guess(gang, instruction, row).build();
  if (shape.kind == Shape::linear) return {value.base};
  value.holds = gang.ir.CreateFreeze(value.holds);
  if (!instruction.isIntDivRem() || isa<Constant>(instruction.getOperand(1))) {
    value.parts = vectors_of(gang, instruction, row);
    return value;
  }
  value.parts = gang.choose(
      value.holds, [&] { return gang.stepping_parts(value.base, shape.stride); },
      [&] { return vectors_of(gang, instruction, row); });
  return value;
}

}  // namespace booth
