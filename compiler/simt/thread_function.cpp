#include "compiler/simt/thread_function.h"

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "compiler/module/launch_abi.h"
#include "compiler/passes/dialect.h"
#include "compiler/passes/inline_calls.h"
#include "compiler/passes/memory_objects.h"
#include "compiler/passes/optimizer.h"

namespace booth {

using namespace llvm;

namespace {

Argument* along(const Function& thread, Given first, unsigned axis) {
  return thread.getArg(static_cast<unsigned>(first) + axis);
}

void set_range(Argument* argument, uint64_t low, uint64_t end) {
  argument->addAttr(Attribute::get(argument->getContext(), Attribute::Range,
                                   ConstantRange(APInt(32, low), APInt(32, end))));
}

Value* id_along(IRBuilder<>& builder, Operation operation, unsigned axis, Extent block,
                const BlockLayout& layout) {
  const Function& thread = *builder.GetInsertBlock()->getParent();
  const unsigned sizes[] = {block.x, block.y, block.z};
  if (operation == Operation::block_size) return builder.getInt32(sizes[axis]);
  if (operation == Operation::block_id) return along(thread, Given::block_x, axis);
  if (operation == Operation::grid_size) return along(thread, Given::grid_x, axis);
  if (sizes[axis] == 1) return builder.getInt32(0);
  if (layout.threads == block) return along(thread, Given::x, axis);
  const unsigned steps[] = {1, block.x, block.x * block.y};
  return builder.CreateURem(
      builder.CreateUDiv(given(thread, Given::x), builder.getInt32(steps[axis])),
      builder.getInt32(sizes[axis]));
}

Value* id_of(Instruction& call, Operation operation, Extent block, const BlockLayout& layout) {
  IRBuilder<> builder(&call);
  if (operation == Operation::axes) return given(*call.getFunction(), Given::axes);
  const bool is_size = operation == Operation::block_size || operation == Operation::grid_size;
  Value* id = builder.getInt32(is_size ? 1 : 0);
  for (unsigned axis = 0; axis < 3; ++axis) {
    Value* asked = builder.CreateICmpEQ(call.getOperand(0), builder.getInt32(axis));
    if (asked == builder.getFalse()) continue;
    Value* value = id_along(builder, operation, axis, block, layout);
    id = asked == builder.getTrue() ? value : builder.CreateSelect(asked, value, id);
  }
  return id;
}

}  // namespace

Function* make_thread_function(Function& kernel, Optimizer& optimizer) {
  IRBuilder<> builder(kernel.getContext());
  SmallVector<Type*> types(static_cast<unsigned>(Given::scratch), builder.getInt32Ty());
  types.resize(first_parameter, builder.getPtrTy());
  append_range(types, kernel.getFunctionType()->params());
  Function* thread = Function::Create(FunctionType::get(builder.getVoidTy(), types, false),
                                      Function::ExternalLinkage, "thread", kernel.getParent());
  for (const Attribute& attribute : kernel.getAttributes().getFnAttrs()) {
    if (attribute.isStringAttribute() || attribute.hasAttribute(Attribute::StackAlignment) ||
        attribute.hasAttribute(Attribute::NullPointerIsValid)) {
      thread->addFnAttr(attribute);
    }
  }
  thread->setDoesNotThrow();
  builder.SetInsertPoint(BasicBlock::Create(kernel.getContext(), "", thread));
  SmallVector<Value*> arguments(make_pointer_range(drop_begin(thread->args(), first_parameter)));
  for (const Argument& parameter : kernel.args()) {
    if (!parameter.hasByValAttr()) continue;
    // So that LLVM drops each thread's copy of a struct that is only read.
    Argument* structure = thread->getArg(first_parameter + parameter.getArgNo());
    structure->addAttr(Attribute::NoAlias);
    structure->addAttr(Attribute::ReadOnly);
    structure->addAttr(Attribute::getWithDereferenceableBytes(
        kernel.getContext(), parameter.getPassPointeeByValueCopySize(kernel.getDataLayout())));
  }
  builder.CreateCall(&kernel, arguments)->setAttributes(kernel.getAttributes());
  builder.CreateRetVoid();

  // Promotion turns calls through function pointers, such as virtual ones, into direct calls.
  constexpr int rounds = 4;
  for (int round = 0; round < rounds && inline_calls(*thread); ++round) optimizer.promote(*thread);
  return thread;
}

bool needs_warps(const Function& function) {
  return any_of(instructions(function), [](const Instruction& instruction) {
    const auto* store = dyn_cast<StoreInst>(&instruction);
    if (!store) return is_warp_operation(operation_of(instruction));
    return store->isVolatile() && !store->isAtomic() &&
           !isa_and_nonnull<AllocaInst>(object_behind(store->getPointerOperand()));
  });
}

BlockLayout lay_out_block(Extent block, unsigned lanes, bool warps) {
  constexpr unsigned fewest_lanes = 4;
  const auto rows_of = [&](Extent threads, unsigned vector, unsigned unit) {
    return BlockLayout{threads, vector, static_cast<unsigned>(alignTo(threads.x, unit))};
  };
  const Extent one_row{static_cast<uint32_t>(block.count())};
  if (warps) {
    lanes = std::clamp(lanes, fewest_lanes, warp_size);
    if (block.x % warp_size == 0) return rows_of(block, lanes, warp_size);
    const bool whole_rows = warp_size % block.x == 0 && block.y % (warp_size / block.x) == 0;
    if (whole_rows && block.x >= fewest_lanes) return rows_of(block, std::min(lanes, block.x), 1);
    return rows_of(one_row, lanes, warp_size);
  }
  if (block.count() == 1) return rows_of(block, 1, 1);
  // Idle lanes cost less than the gathers that follow when one vector spans several rows.
  const Extent threads = block.x >= fewest_lanes || lanes == 1 ? block : one_row;
  lanes = std::min(lanes, std::max(fewest_lanes, std::bit_ceil(threads.x)));
  return rows_of(threads, lanes, lanes);
}

Gang warp_gang(const BlockLayout& layout) {
  const unsigned width = std::min(layout.row_length, warp_size);
  return {layout.lanes, width / layout.lanes, warp_size / width};
}

void bind_ids(Function& thread, Extent block, const BlockLayout& layout, bool huge_grid) {
  const unsigned seats[] = {layout.row_length, layout.threads.y, layout.threads.z};
  const unsigned sizes[] = {block.x, block.y, block.z};
  for (unsigned axis = 0; axis < 3; ++axis) {
    const uint64_t blocks = huge_grid ? most_blocks_x : usual_axis_threads / sizes[axis];
    set_range(along(thread, Given::x, axis), 0, seats[axis]);
    set_range(along(thread, Given::block_x, axis), 0, blocks);
    set_range(along(thread, Given::grid_x, axis), 1, blocks + 1);
  }
  set_range(given(thread, Given::row), 0, layout.rows());
  set_range(given(thread, Given::seat), 0, largest_gang);
  for (Instruction& instruction : make_early_inc_range(instructions(thread))) {
    const Operation operation = operation_of(instruction);
    if (operation < Operation::thread_id || operation > Operation::axes) continue;
    instruction.replaceAllUsesWith(id_of(instruction, operation, block, layout));
    instruction.eraseFromParent();
  }
}

}  // namespace booth
