#include "compiler/simt/shapes.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <map>

#include "compiler/passes/dialect.h"
#include "compiler/simt/thread_function.h"

namespace booth {

using namespace llvm;

namespace {

constexpr Shape any_value{.kind = Shape::varying};

Shape join(Shape a, Shape b) {
  if (a.kind == Shape::unknown) return b;
  if (b.kind == Shape::unknown) return a;
  const bool by_row = a.by_row || b.by_row;
  if (!a.has_base() || !b.has_base() || a.stride != b.stride) {
    return {.kind = Shape::varying, .by_row = by_row};
  }
  return {std::max(a.kind, b.kind), a.stride, std::min(a.zeros, b.zeros), by_row};
}

bool can_step(const Type* type) {
  return type->isPointerTy() || (type->isIntegerTy() && type->getIntegerBitWidth() <= 64);
}

std::optional<IntegerOperation> integer_operation(const Instruction& instruction) {
  using enum IntegerOperation;
  switch (instruction.getOpcode()) {
    case Instruction::Add: return add;
    case Instruction::Sub: return subtract;
    case Instruction::Mul: return multiply;
    case Instruction::Shl: return shift_left;
    case Instruction::LShr: return shift_right;
    case Instruction::AShr: return shift_right_signed;
    case Instruction::And: return bit_and;
    case Instruction::Or:
      return cast<PossiblyDisjointInst>(instruction).isDisjoint() ? add : bit_or;
    case Instruction::Xor: return bit_xor;
    case Instruction::SDiv:
    case Instruction::UDiv: return quotient;
    case Instruction::SRem:
    case Instruction::URem: return remainder;
    case Instruction::Trunc: return truncate;
    // For a value that is not negative the two agree, and indices wrap at 0 far more often.
    case Instruction::ZExt: return instruction.hasNonNeg() ? sign_extend : zero_extend;
    case Instruction::SExt: return sign_extend;
    default: return std::nullopt;
  }
}

}  // namespace

Shapes::Shapes(const ControlFlow& flow, ShapeScope scope) : flow_(flow), scope_(std::move(scope)) {
  for (bool changed = true; changed;) {
    changed = false;
    for (BasicBlock* block : flow.order()) {
      for (const Instruction& instruction : *block) {
        if (instruction.getType()->isVoidTy()) continue;
        const Shape before = of(&instruction);
        Shape after = join(before, transfer(instruction));
        after.by_row = after.by_row && scope_.rows > 1;
        shapes_[&instruction] = after;
        changed = changed || after != before;
      }
      const auto* branch = dyn_cast<BranchInst>(block->getTerminator());
      if (branch && branch->isConditional() && !of(branch->getCondition()).is_uniform() &&
          !scope_.assumed.contains(branch) && divergent_.insert(block).second) {
        spread_divergence(flow.loop_of(block), {branch->getSuccessor(0), branch->getSuccessor(1)});
        changed = true;
      }
    }
  }
}

Shape Shapes::of(const Value* value) const {
  if (isa<Instruction>(value)) return shapes_.lookup(value);
  if (const auto* argument = dyn_cast<Argument>(value)) return of_argument(*argument);
  const auto* number = dyn_cast<ConstantInt>(value);
  return {.kind = Shape::linear, .zeros = number ? number->getValue().countr_zero() : 0};
}

Shape Shapes::of_argument(const Argument& argument) const {
  const unsigned aligned = scope_.whole_block ? 32 : Log2_32(scope_.width);
  const bool by_row = scope_.rows > 1;
  switch (static_cast<Given>(std::min(argument.getArgNo(), first_parameter))) {
    case Given::x: return {Shape::linear, 1, aligned};
    case Given::y:
    case Given::row: return {Shape::linear, 0, 0, by_row};
    case Given::z: return {Shape::linear, 0, 0, by_row && scope_.whole_block};
    case Given::seat:
      return {scope_.whole_block ? Shape::varying : Shape::linear, 1, aligned, by_row};
    default: return {.kind = Shape::linear};
  }
}

Shape Shapes::transfer(const Instruction& instruction) const {
  if (const auto* phi = dyn_cast<PHINode>(&instruction)) return of_phi(*phi);
  constexpr Shape per_thread{.kind = Shape::varying, .by_row = true};
  const Operation operation = operation_of(instruction);
  if (is_warp_operation(operation)) {
    const bool one_value =
        operation != Operation::warp_shuffle || of(instruction.getOperand(2)).is_uniform();
    const bool one_mask = operation == Operation::warp_active ||
                          operation == Operation::warp_unmet ||
                          of(instruction.getOperand(0)).is_uniform();
    return one_value && one_mask && !scope_.whole_block ? Shape{Shape::linear} : per_thread;
  }
  if (isa<LoadInst>(instruction)) {
    if (scope_.whole_block && instruction.hasMetadata(unsettled_mark)) return per_thread;
  } else if (instruction.mayReadOrWriteMemory()) {
    return per_thread;
  }
  Shape shape = along_row(instruction);
  shape.by_row = any_of(instruction.operands(), [&](const Value* v) { return of(v).by_row; });
  return shape;
}

Shape Shapes::of_phi(const PHINode& phi) const {
  if (is_join(phi.getParent())) return {.kind = Shape::varying, .by_row = true};
  Shape shape;
  for (const Value* incoming : phi.incoming_values()) {
    if (!isa<UndefValue>(incoming)) shape = join(shape, of(incoming));
  }
  return shape.kind == Shape::unknown ? Shape{Shape::linear} : shape;
}

Shape Shapes::of_select(const SelectInst& select) const {
  const Shape yes = of(select.getTrueValue());
  const Shape no = of(select.getFalseValue());
  if (of(select.getCondition()).is_scalar()) return join(yes, no);
  // An index that is replaced at a boundary: guess that no lane is there.
  if (!yes.has_base() || !no.has_base() || (yes.stride == 0 && no.stride == 0)) return any_value;
  if (yes.stride != no.stride && yes.stride != 0 && no.stride != 0) return any_value;
  return {Shape::guessed, yes.stride != 0 ? yes.stride : no.stride};
}

Shape Shapes::of_address(const GetElementPtrInst& address) const {
  Shape shape = of(address.getPointerOperand());
  auto stride = static_cast<uint64_t>(shape.stride);
  for (auto step = gep_type_begin(address); step != gep_type_end(address); ++step) {
    const Shape index = of(step.getOperand());
    shape.kind = std::max(shape.kind, index.kind);
    if (index.stride == 0) continue;
    if (!step.getOperand()->getType()->isIntegerTy(64)) return any_value;
    stride += index.stride * step.getSequentialElementStride(address.getDataLayout());
  }
  return shape.has_base() ? Shape{shape.kind, static_cast<int64_t>(stride)} : any_value;
}

Shape Shapes::along_row(const Instruction& instruction) const {
  Shape::Kind kind = Shape::linear;
  bool steps = false;
  for (const Value* operand : instruction.operands()) {
    kind = std::max(kind, of(operand).kind);
    steps = steps || of(operand).stride != 0;
  }
  if (const std::optional<AppliedRule> rule = rule_for(instruction)) {
    return {rule->test.needed() ? Shape::guessed : kind, rule->result.stride, rule->result.zeros};
  }
  if (kind == Shape::linear && !steps) return {Shape::linear};
  if (!can_step(instruction.getType())) return any_value;
  if (const auto* select = dyn_cast<SelectInst>(&instruction)) return of_select(*select);
  if (kind == Shape::varying) return any_value;
  if (const auto* address = dyn_cast<GetElementPtrInst>(&instruction)) return of_address(*address);
  const auto* conversion = dyn_cast<CastInst>(&instruction);
  if (isa<FreezeInst, AddrSpaceCastInst>(instruction) ||
      (conversion && can_step(conversion->getSrcTy()) &&
       conversion->isNoopCast(instruction.getDataLayout()))) {
    return of(instruction.getOperand(0));
  }
  if (const auto* limit = dyn_cast<MinMaxIntrinsic>(&instruction)) {
    // A clamped index: guess that no lane reaches the limit.
    const int64_t left = of(limit->getLHS()).stride;
    const int64_t right = of(limit->getRHS()).stride;
    const unsigned bits = instruction.getType()->getIntegerBitWidth();
    if ((left == 0 || right == 0) && isUIntN(bits - 1, span_of(left | right, scope_.width))) {
      return {Shape::guessed, left | right};
    }
  }
  return any_value;
}

bool Shapes::is_coherent(const Value* condition, unsigned depth) const {
  if (of(condition).is_scalar()) return true;
  const auto* instruction = dyn_cast<Instruction>(condition);
  if (!instruction || depth == 0) return false;
  const auto operands = instruction->operand_values();
  if (isa<ICmpInst>(instruction)) {
    return all_of(operands, [&](const Value* v) { return of(v).has_base(); });
  }
  return isa<BinaryOperator, SelectInst, FreezeInst>(instruction) &&
         all_of(operands, [&](const Value* v) { return is_coherent(v, depth - 1); });
}

Sequence Shapes::sequence_of(const Value* value) const {
  const Shape shape = of(value);
  const auto* number = dyn_cast<ConstantInt>(value);
  return {shape.stride, shape.zeros, number ? std::optional(number->getSExtValue()) : std::nullopt};
}

std::optional<AppliedRule> Shapes::rule_for(const Instruction& instruction) const {
  const std::optional<IntegerOperation> operation = integer_operation(instruction);
  if (!operation || !can_step(instruction.getType())) return std::nullopt;
  for (const Value* operand : instruction.operands()) {
    if (!can_step(operand->getType()) || !of(operand).has_base()) return std::nullopt;
  }
  const bool binary = instruction.getNumOperands() == 2;
  const unsigned left = instruction.isCommutative() && of(instruction.getOperand(1)).stride != 0;
  const Value* operand = instruction.getOperand(left);
  const unsigned bits = operand->getType()->getIntegerBitWidth();
  std::optional<StrideRule> rule = stride_rule(
      {*operation, bits, instruction.getType()->getIntegerBitWidth(), scope_.width,
       sequence_of(operand), binary ? sequence_of(instruction.getOperand(1 - left)) : Sequence{}});
  if (!rule) return std::nullopt;
  StrideTest& test = rule->test;
  if (test.carry_bits == bits && !test.one_quotient && never_wraps(operand, test.is_signed)) {
    test = {};
  }
  return AppliedRule{*rule, *operation, left};
}

bool Shapes::extends_evenly(const Value* value, bool is_signed) const {
  if (of(value).kind != Shape::linear) return false;
  const std::optional<StrideRule> rule =
      stride_rule({is_signed ? IntegerOperation::sign_extend : IntegerOperation::zero_extend,
                   value->getType()->getIntegerBitWidth(), 64, scope_.width, sequence_of(value)});
  return rule && (!rule->test.needed() || never_wraps(value, is_signed));
}

// Bounds all lanes of a value that has a base. LLVM's own ranges will not do: they use flags and
// conditions that speak only for the lanes that are switched on.
ConstantRange Shapes::range_of(const Value* value, unsigned depth) const {
  const unsigned bits = value->getType()->getIntegerBitWidth();
  if (const auto* number = dyn_cast<ConstantInt>(value)) return {number->getValue()};
  if (const auto* argument = dyn_cast<Argument>(value)) {
    return argument->getRange().value_or(ConstantRange::getFull(bits));
  }
  const auto* instruction = dyn_cast<Instruction>(value);
  const auto operation = instruction ? integer_operation(*instruction) : std::nullopt;
  if (!operation || depth == 0) return ConstantRange::getFull(bits);
  const ConstantRange left = range_of(instruction->getOperand(0), depth - 1);
  if (const auto* conversion = dyn_cast<CastInst>(instruction)) {
    return *operation == IntegerOperation::sign_extend ? left.signExtend(bits)
                                                       : left.castOp(conversion->getOpcode(), bits);
  }
  const ConstantRange right = range_of(instruction->getOperand(1), depth - 1);
  if (*operation == IntegerOperation::add) return left.add(right);
  return left.binaryOp(cast<BinaryOperator>(instruction)->getOpcode(), right);
}

bool Shapes::never_wraps(const Value* value, bool is_signed) const {
  constexpr unsigned depth = 7;
  const ConstantRange range = range_of(value, depth);
  if (range.isEmptySet()) return false;
  const APInt extent = is_signed ? range.getSignedMax() - range.getSignedMin()
                                 : range.getUnsignedMax() - range.getUnsignedMin();
  // A wrap would put two neighbouring lanes further apart than the range allows.
  return (~extent).uge(span_of(of(value).stride, 2));
}

// Follows the threads that went to each of `targets` through `scope`. Each block is labelled with
// the group that arrives there, and is a join if two do.
void Shapes::spread_divergence(const Loop* scope, ArrayRef<BasicBlock*> targets) {
  using Label = const void*;
  std::map<unsigned, Label> pending;
  SmallPtrSet<Label, 4> finished;
  bool leaves = false;
  const auto arrive = [&](BasicBlock* block, Label label) {
    if (scope && (block == scope->getHeader() || !scope->contains(block))) {
      finished.insert(label);
      leaves = leaves || block != scope->getHeader();
      return;
    }
    const auto [entry, is_new] = pending.try_emplace(flow_.position(block), label);
    if (!is_new && entry->second != label) {
      joins_.insert(block);
      entry->second = block;
    }
  };
  for (BasicBlock* const& target : targets) arrive(target, static_cast<Label>(&target));
  while (pending.size() > (finished.empty() ? 1 : 0)) {
    const auto [position, label] = *pending.begin();
    pending.erase(pending.begin());
    for (BasicBlock* next : flow_.successors_within(scope, flow_.order()[position])) {
      arrive(next, label);
    }
  }
  if (!leaves || finished.size() < 2 || !divergent_loops_.insert(scope).second) return;
  SmallVector<BasicBlock*> exits;
  scope->getUniqueExitBlocks(exits);
  joins_.insert_range(exits);
  spread_divergence(scope->getParentLoop(), exits);
}

}  // namespace booth
