// OpenCL C's built-ins that touch memory: vector loads and stores, atomics and group copies.
#include <llvm/ADT/StringSwitch.h>

#include <bit>

#include "compiler/frontends/opencl_call.h"

namespace booth {
namespace {

using llvm::AtomicOrdering;
using llvm::AtomicRMWInst;
using llvm::StringRef;
using llvm::Value;

AtomicRMWInst::BinOp operation_named(StringRef name, bool is_unsigned) {
  return llvm::StringSwitch<AtomicRMWInst::BinOp>(name)
      .Cases({"add", "inc"}, AtomicRMWInst::Add)
      .Cases({"sub", "dec"}, AtomicRMWInst::Sub)
      .Cases({"xchg", "exchange"}, AtomicRMWInst::Xchg)
      .Case("and", AtomicRMWInst::And)
      .Case("or", AtomicRMWInst::Or)
      .Case("xor", AtomicRMWInst::Xor)
      .Case("min", is_unsigned ? AtomicRMWInst::UMin : AtomicRMWInst::Min)
      .Case("max", is_unsigned ? AtomicRMWInst::UMax : AtomicRMWInst::Max)
      .Default(AtomicRMWInst::BAD_BINOP);
}

/// `memory_order_relaxed` is kept, and every other order is served by the strongest.
AtomicOrdering ordering_of(const llvm::CallInst& call, bool is_explicit, unsigned index) {
  const auto* order =
      is_explicit ? llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(index)) : nullptr;
  return order && order->isZero() ? AtomicOrdering::Monotonic
                                  : AtomicOrdering::SequentiallyConsistent;
}

uint64_t bytes_of_mangled(char scalar) {
  if (StringRef("cah").contains(scalar)) return 1;
  if (StringRef("stD").contains(scalar)) return 2;
  return StringRef("ijf").contains(scalar) ? 4 : 8;
}

}  // namespace

/// `form` is what follows "vload" or "vstore": "4", "_half", "a_half3_rtz".
Value* OpenclCall::vector_access(StringRef form, bool is_store) {
  Type* type = is_store ? argument(0)->getType() : call_.getType();
  Type* stored = form.contains("_half") ? type->getWithNewType(getHalfTy()) : type;
  Type* scalar = stored->getScalarType();
  const uint64_t length =
      type->isVectorTy() ? llvm::cast<llvm::FixedVectorType>(type)->getNumElements() : 1;
  const uint64_t stride = form.starts_with("a") ? std::bit_ceil(length) : length;
  Value* start = CreateInBoundsGEP(llvm::ArrayType::get(scalar, stride), argument(is_store + 1),
                                   argument(is_store));
  const llvm::Align alignment(scalar->getScalarSizeInBits() / 8);
  if (!is_store) {
    Value* value = CreateAlignedLoad(stored, start, alignment);
    return stored == type ? value : CreateFPExt(value, type);
  }
  return CreateAlignedStore(
      stored == type ? argument(0) : to_float(argument(0), false, stored, form), start, alignment);
}

/// `operation` is what follows "atomic_" or "atom_".
Value* OpenclCall::atomic(StringRef operation) {
  const bool is_explicit = operation.consume_back("_explicit");
  Value* address = argument(0);
  if (operation == "init") return CreateStore(argument(1), address);
  if (operation.starts_with("compare_exchange_")) return atomic_compare_exchange();
  if (operation == "cmpxchg") {
    return CreateExtractValue(
        CreateAtomicCmpXchg(address, argument(1), argument(2), {}, AtomicOrdering::Monotonic,
                            AtomicOrdering::Monotonic),
        0);
  }
  if (operation == "load") {
    llvm::LoadInst* load = CreateLoad(call_.getType(), address);
    load->setAtomic(ordering_of(call_, is_explicit, 1));
    return load;
  }
  if (const bool clears = operation == "flag_clear"; clears || operation == "store") {
    llvm::StoreInst* store = CreateStore(clears ? getInt32(0) : argument(1), address);
    store->setAtomic(ordering_of(call_, is_explicit, clears ? 1 : 2));
    return store;
  }
  if (operation == "flag_test_and_set") {
    return CreateIsNotNull(CreateAtomicRMW(AtomicRMWInst::Xchg, address, getInt32(1), {},
                                           ordering_of(call_, is_explicit, 1)));
  }
  const bool is_c11 = operation.consume_front("fetch_") || operation == "exchange";
  const AtomicRMWInst::BinOp kind = operation_named(operation, is_unsigned());
  if (kind == AtomicRMWInst::BAD_BINOP ||
      (kind != AtomicRMWInst::Xchg && !call_.getType()->isIntegerTy())) {
    return nullptr;
  }
  Value* operand = call_.arg_size() > 1 ? argument(1) : llvm::ConstantInt::get(call_.getType(), 1);
  return CreateAtomicRMW(kind, address, operand, {},
                         is_c11 ? ordering_of(call_, is_explicit, 2) : AtomicOrdering::Monotonic);
}

Value* OpenclCall::atomic_compare_exchange() {
  Type* bits = getIntNTy(argument(2)->getType()->getPrimitiveSizeInBits());
  return library_call(
      "compare_exchange_u" + std::to_string(bits->getIntegerBitWidth()),
      {CreateAddrSpaceCast(argument(0), getPtrTy()), CreateAddrSpaceCast(argument(1), getPtrTy()),
       CreateBitCast(argument(2), bits)});
}

// The copy is made at once, by all threads; waiting for it is then a barrier.
Value* OpenclCall::copy_by_group() {
  const bool is_strided = call_.arg_size() == 5;
  const bool to_local = argument(0)->getType()->getPointerAddressSpace() == 3;
  const uint64_t bytes = bytes_of_mangled(first_scalar_) * std::bit_ceil(first_length_);
  Value* stride = is_strided ? argument(3) : getInt64(1);
  library_call(std::string(to_local ? "gather_" : "scatter_") + std::to_string(bytes),
               {argument(0), argument(1), argument(2), stride});
  return argument(call_.arg_size() - 1);
}

}  // namespace booth
