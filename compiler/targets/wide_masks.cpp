#include "compiler/targets/wide_masks.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>

namespace booth {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

bool is_mask(const Value* value) {
  return value->getType()->isVectorTy() && value->getType()->isIntOrIntVectorTy(1);
}

class MaskWidener {
 public:
  explicit MaskWidener(LLVMContext& context) : builder_(context) {}

  void add(Instruction& mask) {
    builder_.SetInsertPoint(isa<PHINode>(mask) ? &mask : mask.getNextNode());
    wide_[&mask] = made_from(mask);
    masks_.push_back(&mask);
  }

  void finish() {
    for (Instruction* mask : masks_) {
      if (auto* phi = dyn_cast<PHINode>(mask)) {
        for (const auto& [value, block] : zip(phi->incoming_values(), phi->blocks())) {
          cast<PHINode>(wide_[phi])->addIncoming(wide(value), block);
        }
      }
      redirect_uses(*mask);
    }
    for (Instruction* mask : masks_) {
      if (!is_replaced(*mask)) continue;
      mask->replaceAllUsesWith(PoisonValue::get(mask->getType()));
      mask->eraseFromParent();
    }
  }

 private:
  static bool is_replaced(const Instruction& mask) {
    return is_mask(&mask) && (isa<PHINode, SelectInst>(mask) || mask.isBitwiseLogicOp());
  }

  Type* wide_type(const Value* mask) { return mask->getType()->getWithNewBitWidth(32); }

  Value* wide(Value* mask) {
    return isa<Constant>(mask) ? builder_.CreateSExt(mask, wide_type(mask)) : wide_.lookup(mask);
  }

  Value* made_from(Instruction& mask) {
    Value* left = nullptr;
    Value* right = nullptr;
    if (isa<PHINode>(mask)) return builder_.CreatePHI(wide_type(&mask), 2);
    if (mask.isBitwiseLogicOp()) {
      return builder_.CreateBinOp(cast<BinaryOperator>(mask).getOpcode(), wide(mask.getOperand(0)),
                                  wide(mask.getOperand(1)));
    }
    if (match(&mask, m_LogicalAnd(m_Value(left), m_Value(right)))) {
      return builder_.CreateAnd(wide(left), builder_.CreateFreeze(wide(right)));
    }
    if (match(&mask, m_LogicalOr(m_Value(left), m_Value(right)))) {
      return builder_.CreateOr(wide(left), builder_.CreateFreeze(wide(right)));
    }
    if (auto* select = dyn_cast<SelectInst>(&mask)) {
      Value* condition = select->getCondition();
      return builder_.CreateSelect(
          is_mask(condition) ? builder_.CreateIsNeg(wide(condition)) : condition,
          wide(select->getTrueValue()), wide(select->getFalseValue()));
    }
    return builder_.CreateSExt(&mask, wide_type(&mask));
  }

  void redirect_uses(Instruction& mask) {
    for (Use& use : make_early_inc_range(mask.uses())) {
      auto* user = cast<Instruction>(use.getUser());
      if (is_replaced(*user) || (!is_replaced(mask) && user->getParent() == mask.getParent())) {
        continue;
      }
      builder_.SetInsertPoint(user);
      use.set(builder_.CreateIsNeg(wide_[&mask]));
    }
  }

  IRBuilder<> builder_;
  DenseMap<Value*, Value*> wide_;
  SmallVector<Instruction*> masks_;
};

}  // namespace

void widen_masks(Function& function) {
  SmallVector<Instruction*> masks;
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function)) {
    for (Instruction& instruction : *block) {
      if (is_mask(&instruction)) masks.push_back(&instruction);
    }
  }
  MaskWidener widener(function.getContext());
  for (Instruction* mask : masks) widener.add(*mask);
  widener.finish();
}

}  // namespace booth
