#include "compiler/passes/contract.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace booth {

using namespace llvm;

namespace {

// A product from another block may have been hoisted out of a loop; fusing would bring it back.
Instruction* product_operand(Instruction& sum, unsigned index) {
  auto* product = dyn_cast<Instruction>(sum.getOperand(index));
  const bool fusable = product && product->getOpcode() == Instruction::FMul &&
                       product->hasAllowContract() && product->getParent() == sum.getParent();
  return fusable ? product : nullptr;
}

Value* fused_sum(IRBuilder<>& builder, Instruction& sum) {
  const bool subtracts = sum.getOpcode() == Instruction::FSub;
  if ((!subtracts && sum.getOpcode() != Instruction::FAdd) || !sum.hasAllowContract()) {
    return nullptr;
  }
  Instruction* left = product_operand(sum, 0);
  Instruction* right = product_operand(sum, 1);
  if (left && (!right || left->hasOneUse() || !right->hasOneUse())) {
    Value* addend = subtracts ? builder.CreateFNeg(sum.getOperand(1)) : sum.getOperand(1);
    return builder.CreateFMA(left->getOperand(0), left->getOperand(1), addend);
  }
  if (!right) return nullptr;
  Value* factor = subtracts ? builder.CreateFNeg(right->getOperand(0)) : right->getOperand(0);
  return builder.CreateFMA(factor, right->getOperand(1), sum.getOperand(0));
}

Value* contracted(Instruction& instruction, bool fuse) {
  IRBuilder<> builder(&instruction);
  const Type* type = instruction.getType()->getScalarType();
  fuse = fuse && (type->isFloatTy() || type->isDoubleTy());
  auto* call = dyn_cast<IntrinsicInst>(&instruction);
  if (!call || call->getIntrinsicID() != Intrinsic::fmuladd) {
    return fuse ? fused_sum(builder, instruction) : nullptr;
  }
  if (fuse) return builder.CreateFMA(call->getOperand(0), call->getOperand(1), call->getOperand(2));
  return builder.CreateFAdd(builder.CreateFMul(call->getOperand(0), call->getOperand(1)),
                            call->getOperand(2));
}

}  // namespace

void contract_multiply_adds(Function& function, bool fuse) {
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    if (Value* replacement = contracted(instruction, fuse)) {
      instruction.replaceAllUsesWith(replacement);
      instruction.eraseFromParent();
    }
  }
  for (Instruction& instruction : instructions(function)) {
    if (isa<FPMathOperator>(instruction)) instruction.copyFastMathFlags(FastMathFlags());
  }
}

}  // namespace booth
