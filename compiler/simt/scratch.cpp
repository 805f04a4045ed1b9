#include "compiler/simt/scratch.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

#include "compiler/module/launch_abi.h"
#include "compiler/passes/dialect.h"
#include "compiler/passes/memory_objects.h"
#include "compiler/simt/thread_function.h"

namespace booth {

using namespace llvm;

namespace {

Function& function_of(IRBuilder<>& builder) { return *builder.GetInsertBlock()->getParent(); }

void use_instead(Value& variable, Value* address, IRBuilder<>& builder) {
  variable.replaceUsesWithIf(builder.CreateAddrSpaceCast(address, variable.getType()),
                             [&](const Use& use) {
                               const auto* user = dyn_cast<Instruction>(use.getUser());
                               return user && user->getFunction() == &function_of(builder);
                             });
}

uint64_t place_shared(Function& thread, Scratch& scratch) {
  SmallVector<Constant*> variables;
  for (GlobalVariable& variable : thread.getParent()->globals()) {
    if (variable.getAddressSpace() == shared_address_space) variables.push_back(&variable);
  }
  convertUsersOfConstantsToInstructions(variables, &thread);
  IRBuilder<> builder(&*thread.getEntryBlock().getFirstInsertionPt());
  uint64_t total = 0;
  for (Constant* constant : variables) {
    auto* variable = cast<GlobalVariable>(constant);
    if (none_of(variable->users(), [&](const User* user) {
          return isa<Instruction>(user) && cast<Instruction>(user)->getFunction() == &thread;
        })) {
      continue;
    }
    if (variable->isDeclaration()) {
      Constant* offset = dynamic_shared_offset(*thread.getParent());
      use_instead(*variable, builder.CreatePtrAdd(given(thread, Given::scratch), offset), builder);
      continue;
    }
    const uint64_t bytes = thread.getDataLayout().getTypeAllocSize(variable->getValueType());
    total += bytes;
    const uint64_t alignment = std::max<uint64_t>(64, variable->getAlign().valueOrOne().value());
    use_instead(*variable, Scratch::address(builder, scratch.reserve(bytes, alignment)), builder);
  }
  return total;
}

// The loads and stores of a private array, if those are its only uses and have one size.
struct EvenAccesses {
  SmallVector<Instruction*> accesses;
  uint64_t bytes = 0;
};

std::optional<EvenAccesses> even_accesses(AllocaInst& array) {
  EvenAccesses found;
  SmallVector<Value*> pointers{&array};
  while (!pointers.empty()) {
    for (Use& use : pointers.pop_back_val()->uses()) {
      auto* user = cast<Instruction>(use.getUser());
      if (isa<GetElementPtrInst, AddrSpaceCastInst>(user)) {
        pointers.push_back(user);
        continue;
      }
      if (!isa<LoadInst>(user) && !(isa<StoreInst>(user) && use.getOperandNo() == 1)) return {};
      const uint64_t bytes = accessed_bytes(*user);
      if (found.bytes != 0 && bytes != found.bytes) return {};
      if (!isPowerOf2_64(bytes) || getLoadStoreAlignment(user) < bytes) return {};
      found.bytes = bytes;
      found.accesses.push_back(user);
    }
  }
  if (found.accesses.empty() || array.getAlign() < found.bytes) return {};
  return found;
}

void interleave(AllocaInst& array, const EvenAccesses& even, Value* first, uint64_t seats) {
  for (Instruction* access : even.accesses) {
    IRBuilder<> builder(access);
    Value* offset = builder.getInt64(0);
    for (Value* at = accessed_pointer(*access); at != &array; at = cast<User>(at)->getOperand(0)) {
      if (!isa<GetElementPtrInst>(at)) continue;
      offset = builder.CreateAdd(
          emitGEPOffset(&builder, array.getDataLayout(), cast<User>(at), true), offset);
    }
    access->setOperand(
        isa<StoreInst>(access) ? 1 : 0,
        builder.CreatePtrAdd(first, builder.CreateMul(offset, builder.getInt64(seats))));
    setLoadStoreAlignment(access, Align(even.bytes));
  }
}

Status place_private(Function& thread, const BlockLayout& layout, bool has_barriers,
                     Scratch& scratch) {
  SmallVector<AllocaInst*> arrays;
  for (Instruction& instruction : make_early_inc_range(instructions(thread))) {
    if (instruction.isLifetimeStartOrEnd()) {
      instruction.eraseFromParent();
    } else if (auto* array = dyn_cast<AllocaInst>(&instruction)) {
      arrays.push_back(array);
    }
  }
  // With no barrier a gang finishes before the next starts, so all can use the same memory.
  const uint64_t gang_seats = layout.lanes == 1 ? 1 : std::min(layout.seats(), largest_gang);
  const uint64_t seats = has_barriers ? layout.seats() : gang_seats;
  uint64_t total = 0;
  for (AllocaInst* array : arrays) {
    const std::optional<TypeSize> size = array->getAllocationSize(thread.getDataLayout());
    if (!size) {
      return Error{at_place(place_of(*array), "BTH0701E an array's size must be a constant")};
    }
    const uint64_t bytes = alignTo(*size, array->getAlign());
    total += bytes;
    if (total > most_private_bytes) {
      return error("BTH0702E a thread's arrays take more than the {} KiB that it may have",
                   most_private_bytes >> 10);
    }
    IRBuilder<> builder(array);
    Value* seat = has_barriers ? seat_in_block(builder, layout) : given(thread, Given::seat);
    const std::optional<EvenAccesses> even =
        layout.lanes > 1 ? even_accesses(*array) : std::nullopt;
    if (even) {
      // An odd number of cache lines between elements spreads them over the cache's sets.
      const uint64_t padded = (divideCeil(seats * even->bytes, 64) | 1) * 64 / even->bytes;
      Value* first = Scratch::address(builder, scratch.reserve(bytes * padded), seat, even->bytes);
      interleave(*array, *even, first, padded);
      array->replaceAllUsesWith(PoisonValue::get(array->getType()));
    } else {
      const uint64_t alignment = std::max<uint64_t>(64, array->getAlign().value());
      const uint64_t offset = scratch.reserve(bytes * seats, alignment);
      use_instead(*array, Scratch::address(builder, offset, seat, bytes), builder);
    }
    array->eraseFromParent();
  }
  return {};
}

}  // namespace

uint64_t Scratch::reserve(uint64_t bytes, uint64_t alignment) {
  const uint64_t offset = alignTo(bytes_, alignment);
  bytes_ = offset + bytes;
  return offset;
}

Value* Scratch::address(IRBuilder<>& builder, uint64_t offset, Value* index,
                        uint64_t element_bytes) {
  Value* first =
      builder.CreatePtrAdd(given(function_of(builder), Given::scratch), builder.getInt64(offset));
  if (!index) return first;
  return builder.CreateGEP(ArrayType::get(builder.getInt8Ty(), element_bytes), first,
                           builder.CreateZExt(index, builder.getInt64Ty()));
}

Constant* dynamic_shared_offset(Module& module) {
  Type* word = Type::getInt64Ty(module.getContext());
  return ConstantExpr::getPtrToInt(module.getOrInsertGlobal("booth.dynamic_shared", word), word);
}

void settle_dynamic_shared_offset(Module& module, const Scratch& scratch) {
  auto* stand_in = cast<GlobalVariable>(dynamic_shared_offset(module)->getOperand(0));
  Constant* offset = ConstantInt::get(stand_in->getValueType(), scratch.bytes());
  stand_in->replaceAllUsesWith(ConstantExpr::getIntToPtr(offset, stand_in->getType()));
  stand_in->eraseFromParent();
}

Value* seat_in_block(IRBuilder<>& builder, const BlockLayout& layout) {
  Value* x = given(function_of(builder), Given::x);
  if (layout.rows() == 1) return x;
  Value* row = given(function_of(builder), Given::row);
  return builder.CreateAdd(builder.CreateMul(row, builder.getInt32(layout.row_length)), x);
}

Result<uint64_t> place_in_scratch(Function& thread, const BlockLayout& layout, bool has_barriers,
                                  Scratch& scratch) {
  MDNode* mark = MDNode::get(thread.getContext(), {});
  for (Instruction& instruction : instructions(thread)) {
    const Value* pointer = accessed_pointer(instruction);
    if (pointer && is_block_memory(pointer)) instruction.setMetadata(scratch_mark, mark);
  }
  const uint64_t shared_bytes = place_shared(thread, scratch);
  if (shared_bytes > most_shared_bytes) {
    return error("BTH0703E the kernel's shared variables take {} bytes, and a block may have {}",
                 shared_bytes, most_shared_bytes);
  }
  BOOTH_TRY(place_private(thread, layout, has_barriers, scratch));
  return shared_bytes;
}

}  // namespace booth
