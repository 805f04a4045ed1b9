#include "compiler/passes/expand_copies.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <numeric>

namespace booth {

using namespace llvm;

namespace {

constexpr uint64_t most_pieces = 128;

// A private array can be laid out for vector access only if every access has one size.
uint64_t piece_bytes(const MemIntrinsic& call) {
  for (const Value* operand : call.args()) {
    if (!operand->getType()->isPointerTy()) continue;
    const auto* array = dyn_cast<AllocaInst>(getUnderlyingObject(operand));
    if (!array) continue;
    Type* element = array->getAllocatedType();
    while (element->getNumContainedTypes() > 0) element = element->getContainedType(0);
    return std::clamp<uint64_t>(call.getDataLayout().getTypeAllocSize(element), 1, 8);
  }
  return 4;
}

void expand(MemIntrinsic& call, uint64_t bytes, uint64_t piece) {
  IRBuilder<> builder(&call);
  IntegerType* type = builder.getIntNTy(8 * piece);
  const auto at = [&](Value* pointer, uint64_t offset) {
    return builder.CreatePtrAdd(pointer, builder.getInt64(offset));
  };
  // All loads come first, which is right for memmove too.
  SmallVector<Value*> values;
  for (uint64_t offset = 0; offset < bytes; offset += piece) {
    if (auto* copy = dyn_cast<MemTransferInst>(&call)) {
      const Align align = commonAlignment(copy->getSourceAlign().valueOrOne(), offset);
      values.push_back(builder.CreateAlignedLoad(type, at(copy->getRawSource(), offset), align));
    } else {
      values.push_back(builder.CreateMul(builder.CreateZExt(call.getArgOperand(1), type),
                                         builder.getInt(APInt::getSplat(8 * piece, APInt(8, 1)))));
    }
  }
  for (const auto& [index, value] : enumerate(values)) {
    builder.CreateAlignedStore(value, at(call.getRawDest(), index * piece),
                               commonAlignment(call.getDestAlign().valueOrOne(), index * piece));
  }
  call.eraseFromParent();
}

}  // namespace

void expand_copies(Function& function) {
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    auto* call = dyn_cast<MemIntrinsic>(&instruction);
    const auto* length = call ? dyn_cast<ConstantInt>(call->getLength()) : nullptr;
    if (!length || call->isVolatile()) continue;
    const uint64_t bytes = length->getZExtValue();
    const uint64_t piece = std::gcd(bytes, piece_bytes(*call));
    if (bytes <= most_pieces * piece) expand(*call, bytes, piece);
  }
}

}  // namespace booth
