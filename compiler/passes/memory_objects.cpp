#include "compiler/passes/memory_objects.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>

#include "compiler/passes/dialect.h"

namespace booth {

using namespace llvm;

namespace {

constexpr const char* later_object_mark = "booth.later_object";

bool is_shared(const Value* pointer) {
  return pointer->getType()->getPointerAddressSpace() == shared_address_space;
}

SmallVector<const Value*> objects_behind(const Value* pointer) {
  SmallVector<const Value*> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  return objects;
}

}  // namespace

const Value* object_behind(const Value* pointer) {
  const auto objects = objects_behind(pointer);
  if (objects.size() != 1 || !isa<Argument, GlobalVariable, AllocaInst>(objects[0])) return nullptr;
  const auto* variable = dyn_cast<GlobalVariable>(objects[0]);
  if (is_shared(objects[0]) && (!variable || variable->isDeclaration())) {
    return ConstantPointerNull::get(cast<PointerType>(objects[0]->getType()));
  }
  return objects[0];
}

bool is_block_memory(const Value* pointer) {
  return is_shared(pointer) || all_of(objects_behind(pointer), [](const Value* object) {
           return is_shared(object) || isa<AllocaInst>(object);
         });
}

void separate_objects(Function& function) {
  // The lists grow with the square of the objects, and LLVM tells variables apart by itself.
  constexpr size_t most_objects = 64;
  MapVector<const Value*, SmallVector<Instruction*>> accesses;
  for (Instruction& instruction : instructions(function)) {
    const Value* pointer = accessed_pointer(instruction);
    const Value* object = pointer && !instruction.isAtomic() ? object_behind(pointer) : nullptr;
    if (!object || isa<AllocaInst>(object)) continue;
    if (accesses.size() < most_objects || accesses.contains(object)) {
      accesses[object].push_back(&instruction);
    }
  }
  LLVMContext& context = function.getContext();
  MDBuilder metadata(context);
  MDNode* domain = metadata.createAnonymousAliasScopeDomain();
  SmallVector<Metadata*> scopes;
  while (scopes.size() < accesses.size()) {
    scopes.push_back(metadata.createAnonymousAliasScope(domain));
  }
  for (const auto& [index, entry] : enumerate(accesses)) {
    SmallVector<Metadata*> others = scopes;
    others.erase(others.begin() + index);
    for (Instruction* access : entry.second) {
      access->setMetadata(LLVMContext::MD_alias_scope, MDNode::get(context, scopes[index]));
      access->setMetadata(LLVMContext::MD_noalias, MDNode::get(context, others));
    }
  }
}

void separate_from_the_rest(Instruction& access) {
  access.setMetadata(later_object_mark, MDNode::get(access.getContext(), {}));
}

bool touch_different_objects(const Instruction& a, const Instruction& b) {
  if (a.hasMetadata(later_object_mark) != b.hasMetadata(later_object_mark)) {
    return a.hasMetadata(LLVMContext::MD_alias_scope) || b.hasMetadata(LLVMContext::MD_alias_scope);
  }
  const MDNode* scopes = a.getMetadata(LLVMContext::MD_alias_scope);
  const MDNode* others = b.getMetadata(LLVMContext::MD_noalias);
  return scopes && others && all_of(scopes->operands(), [&](const MDOperand& scope) {
           return any_of(others->operands(),
                         [&](const MDOperand& other) { return other.get() == scope.get(); });
         });
}

BufferUse use_of(const Argument& buffer) {
  BufferUse found{.reads = false, .writes = false};
  SmallSetVector<const Value*, 16> pointers;
  pointers.insert(&buffer);
  for (size_t next = 0; next < pointers.size(); ++next) {
    for (const Use& use : pointers[next]->uses()) {
      const User* user = use.getUser();
      if (isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst, FreezeInst>(user)) {
        pointers.insert(user);
      } else if (isa<LoadInst>(user) || (isa<MemTransferInst>(user) && use.getOperandNo() == 1)) {
        found.reads = true;
      } else if (isa<MemIntrinsic>(user) || (isa<StoreInst>(user) && use.getOperandNo() == 1)) {
        found.writes = true;
      } else if (!isa<ICmpInst>(user)) {
        return {};
      }
    }
  }
  return found;
}

}  // namespace booth
