#include "compiler/passes/confinement.h"

#include <llvm/Analysis/Loads.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/module/launch_abi.h"
#include "compiler/passes/dialect.h"

namespace booth {

using namespace llvm;

namespace {

bool is_device_memory(const Value* object) {
  if (const auto* field = dyn_cast<LoadInst>(object)) {
    return is_struct_parameter(field->getPointerOperand()->stripInBoundsConstantOffsets());
  }
  if (const auto* variable = dyn_cast<GlobalVariable>(object)) {
    return variable->getAddressSpace() == shared_address_space;
  }
  return isa<AllocaInst, ConstantPointerNull>(object) ||
         (isa<Argument>(object) && !is_struct_parameter(object));
}

bool is_within_its_variable(const Value* pointer, uint64_t bytes, const DataLayout& layout) {
  APInt offset(64, 0);
  const Value* object = pointer->stripAndAccumulateConstantOffsets(layout, offset, true);
  return isa<GlobalVariable, AllocaInst>(object) && !offset.isNegative() &&
         isDereferenceableAndAlignedPointer(object, Align(1), offset + bytes, layout);
}

bool strides_too_far(const GetElementPtrInst& step) {
  for (auto index = gep_type_begin(step); index != gep_type_end(step); ++index) {
    if (!isa<Constant>(index.getOperand()) &&
        index.getSequentialElementStride(step.getDataLayout()) > widest_confined_element_bytes) {
      return true;
    }
  }
  return false;
}

class Confinement {
 public:
  explicit Confinement(const Function& thread) : thread_(thread) {}

  bool holds_for(const Function& function) {
    if (!seen_.insert(&function).second) return true;
    return all_of(instructions(function), [&](const Instruction& at) { return holds_at(at); });
  }

 private:
  bool holds_at(const Instruction& instruction) {
    if (const auto* call = dyn_cast<CallBase>(&instruction)) return holds_for_call(*call);
    if (const auto* step = dyn_cast<GetElementPtrInst>(&instruction)) {
      return !strides_too_far(*step);
    }
    const Value* pointer = accessed_pointer(instruction);
    if (!pointer || isa<LoadInst>(instruction)) return true;
    const DataLayout& layout = instruction.getDataLayout();
    const Value* written = instruction.getOperand(isa<StoreInst>(instruction) ? 0 : 1);
    return leads_to_device_memory(pointer, instruction) ||
           is_within_its_variable(pointer, layout.getTypeStoreSize(written->getType()), layout);
  }

  bool holds_for_call(const CallBase& call) {
    const Function* callee = call.getCalledFunction();
    if (!callee) return false;
    if (!callee->isDeclaration()) return holds_for(*callee);
    if (operation_of(call) != Operation::none || call.isLifetimeStartOrEnd()) return true;
    return all_of(call.args(), [&](const Use& argument) {
      return !argument->getType()->isPointerTy() || call.onlyReadsMemory() ||
             call.onlyReadsMemory(argument.getOperandNo()) ||
             leads_to_device_memory(argument, call);
    });
  }

  // A function that stayed out of line has its arrays on the stack, and its pointers from anywhere.
  bool leads_to_device_memory(const Value* pointer, const Instruction& at) const {
    if (at.getFunction() != &thread_) return false;
    SmallVector<const Value*> objects;
    getUnderlyingObjects(pointer, objects, nullptr, 0);
    return all_of(objects, is_device_memory);
  }

  const Function& thread_;
  SmallPtrSet<const Function*, 8> seen_;
};

}  // namespace

// Only the copy of a struct that was passed by value is marked so.
bool is_struct_parameter(const Value* object) {
  const auto* argument = dyn_cast<Argument>(object);
  return argument && argument->hasNoAliasAttr();
}

bool is_confined(const Function& thread) { return Confinement(thread).holds_for(thread); }

}  // namespace booth
