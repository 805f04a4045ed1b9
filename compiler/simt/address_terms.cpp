#include "compiler/simt/address_terms.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Operator.h>

#include "compiler/passes/dialect.h"

namespace booth {

using namespace llvm;

AddressTerms::AddressTerms(const Instruction& access) {
  constexpr unsigned depth = 8;
  const Value* pointer = accessed_pointer(access);
  while (const auto* step = dyn_cast<GEPOperator>(pointer)) {
    SmallMapVector<Value*, APInt, 4> indices;
    APInt offset(64, 0);
    if (!step->collectOffset(access.getDataLayout(), 64, indices, offset)) break;
    constant_ += offset.getZExtValue();
    for (const auto& [index, scale] : indices) {
      add(index, index->getType()->isIntegerTy(64) ? Extension::none : Extension::sign,
          scale.getZExtValue(), depth);
    }
    pointer = step->getPointerOperand();
  }
  terms_[{pointer, Extension::none}] = 1;
}

void AddressTerms::add(const Value* value, Extension extension, uint64_t scale, unsigned depth) {
  const auto extended = [&](const ConstantInt* number) -> uint64_t {
    return extension == Extension::zero ? number->getZExtValue() : number->getSExtValue();
  };
  const auto* instruction = depth > 0 ? dyn_cast<Instruction>(value) : nullptr;
  if (value->getType()->getIntegerBitWidth() > 64) instruction = nullptr;
  const auto* arithmetic = dyn_cast_or_null<OverflowingBinaryOperator>(instruction);
  const bool is_exact =
      arithmetic && (extension == Extension::none ||
                     (extension == Extension::sign ? arithmetic->hasNoSignedWrap()
                                                   : arithmetic->hasNoUnsignedWrap()));
  const auto* either = dyn_cast_or_null<PossiblyDisjointInst>(instruction);
  const unsigned opcode = is_exact ? instruction->getOpcode() : 0;
  const auto* factor = opcode == Instruction::Mul || opcode == Instruction::Shl
                           ? dyn_cast<ConstantInt>(instruction->getOperand(1))
                           : nullptr;

  if (isa<ConstantInt>(value) && value->getType()->getIntegerBitWidth() <= 64) {
    constant_ += scale * extended(cast<ConstantInt>(value));
  } else if (opcode == Instruction::Add || (either && either->isDisjoint())) {
    for (const Value* operand : instruction->operands()) add(operand, extension, scale, depth - 1);
  } else if (factor) {
    scale = opcode == Instruction::Mul ? scale * extended(factor)
                                       : scale << (factor->getZExtValue() % 64);
    add(instruction->getOperand(0), extension, scale, depth - 1);
  } else if (extension == Extension::none && isa_and_nonnull<SExtInst, ZExtInst>(instruction)) {
    const bool is_signed = isa<SExtInst>(instruction) || instruction->hasNonNeg();
    add(instruction->getOperand(0), is_signed ? Extension::sign : Extension::zero, scale,
        depth - 1);
  } else {
    terms_[{value, extension}] += scale;
  }
}

std::optional<APInt> AddressTerms::distance_from(const AddressTerms& other) const {
  if (terms_ != other.terms_) return std::nullopt;
  return APInt(64, constant_ - other.constant_);
}

}  // namespace booth
