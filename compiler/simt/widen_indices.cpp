#include "compiler/simt/widen_indices.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/simt/shapes.h"

namespace booth {

using namespace llvm;

namespace {

// Moves extensions of one kind down to the leaves of their expressions.
class IndexWidener {
 public:
  IndexWidener(Function& function, const Shapes& shapes, bool is_signed)
      : function_(function), shapes_(shapes), is_signed_(is_signed) {}

  bool can_widen(Value* value) const {
    constexpr size_t most_values = 64;
    SmallSetVector<Value*, 16> values;
    values.insert(value);
    for (size_t next = 0; next < values.size(); ++next) {
      if (is_leaf(values[next])) continue;
      if (next > most_values || !keeps_its_value(values[next])) return false;
      values.insert_range(cast<Instruction>(values[next])->operand_values());
    }
    return true;
  }

  Value* widened(Value* value) {
    if (Value* known = wide_.lookup(value)) return known;
    auto* instruction = dyn_cast<Instruction>(value);
    IRBuilder<> builder(function_.getContext());
    builder.SetInsertPoint(instruction ? *instruction->getInsertionPointAfterDef()
                                       : function_.getEntryBlock().getFirstInsertionPt());
    Type* type = builder.getInt64Ty();
    if (is_leaf(value)) return wide_[value] = builder.CreateIntCast(value, type, is_signed_);
    Instruction* wide = instruction->clone();
    wide->mutateType(type);
    wide->dropPoisonGeneratingFlags();
    if (instruction->getOpcode() == Instruction::Or) {
      cast<PossiblyDisjointInst>(wide)->setIsDisjoint(true);
    }
    wide->insertBefore(instruction->getIterator());
    wide_[value] = wide;
    for (Use& operand : wide->operands()) operand.set(widened(operand));
    return wide;
  }

 private:
  bool is_leaf(const Value* value) const {
    return shapes_.of(value).is_scalar() || shapes_.extends_evenly(value, is_signed_);
  }

  bool keeps_its_value(const Value* value) const {
    if (shapes_.of(value).kind != Shape::linear) return false;
    if (isa<PHINode>(value)) return true;
    if (const auto* either = dyn_cast<PossiblyDisjointInst>(value)) return either->isDisjoint();
    const auto* arithmetic = dyn_cast<OverflowingBinaryOperator>(value);
    return arithmetic && isa<BinaryOperator>(value) &&
           (is_signed_ ? arithmetic->hasNoSignedWrap() : arithmetic->hasNoUnsignedWrap());
  }

  Function& function_;
  const Shapes& shapes_;
  bool is_signed_;
  DenseMap<Value*, Value*> wide_;
};

}  // namespace

void widen_indices(const ControlFlow& flow, const Shapes& shapes) {
  IndexWidener as_signed(flow.function(), shapes, true);
  IndexWidener as_unsigned(flow.function(), shapes, false);
  SmallVector<std::pair<Instruction*, IndexWidener*>> extensions;
  for (Instruction& extension : instructions(flow.function())) {
    if (!isa<SExtInst, ZExtInst>(extension) || !extension.getType()->isIntegerTy(64)) continue;
    if (shapes.of(&extension).kind != Shape::guessed) continue;
    Value* index = extension.getOperand(0);
    if ((isa<SExtInst>(extension) || extension.hasNonNeg()) && as_signed.can_widen(index)) {
      extensions.emplace_back(&extension, &as_signed);
    } else if (isa<ZExtInst>(extension) && as_unsigned.can_widen(index)) {
      extensions.emplace_back(&extension, &as_unsigned);
    }
  }
  for (const auto& [extension, widener] : extensions) {
    extension->replaceAllUsesWith(widener->widened(extension->getOperand(0)));
  }
}

}  // namespace booth
