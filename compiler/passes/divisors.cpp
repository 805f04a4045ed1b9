#include "compiler/passes/divisors.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace booth {

using namespace llvm;

namespace {

constexpr StringRef prefix = "booth.divisor.";

}  // namespace

void hide_divisors(Function& function) {
  for (Instruction& division : instructions(function)) {
    if (!division.isIntDivRem() ||
        isKnownNonZero(division.getOperand(1), function.getDataLayout())) {
      continue;
    }
    Type* type = division.getType();
    const auto* vector = dyn_cast<FixedVectorType>(type);
    Type* element = type->getScalarType();
    FunctionCallee callee = function.getParent()->getOrInsertFunction(
        (prefix + Twine(element->getIntegerBitWidth())).str(), element, element);
    auto* hide = cast<Function>(callee.getCallee());
    hide->setDoesNotAccessMemory();
    hide->setDoesNotThrow();
    hide->setWillReturn();
    IRBuilder<> builder(&division);
    Value* divisor = division.getOperand(1);
    if (!vector) divisor = builder.CreateCall(callee, divisor);
    for (unsigned index = 0; vector && index < vector->getNumElements(); ++index) {
      divisor = builder.CreateInsertElement(
          divisor, builder.CreateCall(callee, builder.CreateExtractElement(divisor, index)), index);
    }
    division.setOperand(1, divisor);
  }
}

bool reveal_safe_divisors(Function& function) {
  bool any = false;
  for (Instruction& call : make_early_inc_range(instructions(function))) {
    if (!is_hidden_divisor(call) || !isKnownNonZero(call.getOperand(0), function.getDataLayout())) {
      continue;
    }
    call.replaceAllUsesWith(call.getOperand(0));
    call.eraseFromParent();
    any = true;
  }
  return any;
}

bool is_hidden_divisor(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call && call->getCalledFunction() &&
         call->getCalledFunction()->getName().starts_with(prefix);
}

}  // namespace booth
