#include "compiler/simt/split_at_barriers.h"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

#include "compiler/passes/memory_objects.h"
#include "compiler/simt/frame.h"
#include "compiler/simt/thread_function.h"

namespace booth {

using namespace llvm;

namespace {

// A slot and its memory.
class PlacedSlot {
 public:
  PlacedSlot(const Slot& slot, const DataLayout& data, const BlockLayout& layout, Scratch& scratch,
             uint64_t& saved_bytes)
      : shape_(slot.shape),
        type_(slot.type),
        stored_(type_->isIntegerTy(1) ? Type::getInt8Ty(type_->getContext()) : type_),
        bytes_(data.getTypeAllocSize(stored_)),
        layout_(layout) {
    if (shape_.kind == Shape::varying) {
      old_ = new_ = scratch.reserve(bytes_ * layout.seats());
    } else if (shape_.by_row) {
      old_ = scratch.reserve(bytes_ * layout.rows());
      new_ = scratch.reserve(bytes_ * layout.rows());
    } else {
      old_ = new_ = alignTo(saved_bytes, 8);
      saved_bytes = old_ + bytes_;
    }
  }

  Value* load(IRBuilder<>& builder) const {
    Value* base =
        marked(builder.CreateAlignedLoad(stored_, address(builder, Given::saved, old_), Align(1)));
    base = builder.CreateTrunc(base, type_);
    if (shape_.zeros > 0 && type_->isIntegerTy() && shape_.zeros < type_->getIntegerBitWidth()) {
      // Changes nothing, but carries the alignment into the region's own analysis.
      base =
          builder.CreateAnd(base, APInt::getBitsSetFrom(type_->getIntegerBitWidth(), shape_.zeros));
    }
    return stepped(builder, base, shape_.stride);
  }

  void store(IRBuilder<>& builder, Value* value) const {
    value = stepped(builder, value, -static_cast<uint64_t>(shape_.stride));
    marked(builder.CreateAlignedStore(builder.CreateZExt(value, stored_),
                                      address(builder, Given::saving, new_), Align(1)));
  }

  std::optional<Region::Commit> commit() const {
    if (shape_.kind == Shape::varying) return std::nullopt;
    return Region::Commit{shape_.by_row, new_, old_, bytes_ * (shape_.by_row ? layout_.rows() : 1)};
  }

 private:
  Value* address(IRBuilder<>& builder, Given common, uint64_t offset) const {
    const Function& thread = *builder.GetInsertBlock()->getParent();
    if (shape_.kind == Shape::linear && !shape_.by_row) {
      return builder.CreatePtrAdd(given(thread, common), builder.getInt64(offset));
    }
    Value* index = shape_.by_row ? given(thread, Given::row) : seat_in_block(builder, layout_);
    return Scratch::address(builder, offset, index, bytes_);
  }

  Value* stepped(IRBuilder<>& builder, Value* value, uint64_t stride) const {
    if (stride == 0) return value;
    Value* x = given(*builder.GetInsertBlock()->getParent(), Given::x);
    Value* distance =
        builder.CreateMul(builder.CreateZExt(x, builder.getInt64Ty()), builder.getInt64(stride));
    if (type_->isPointerTy()) return builder.CreatePtrAdd(value, distance);
    return builder.CreateAdd(value, builder.CreateTrunc(distance, type_));
  }

  static Instruction* marked(Instruction* access) {
    access->setMetadata(scratch_mark, MDNode::get(access->getContext(), {}));
    separate_from_the_rest(*access);
    return access;
  }

  Shape shape_;
  Type* type_;
  Type* stored_;
  uint64_t bytes_;
  const BlockLayout& layout_;
  uint64_t old_ = 0;
  uint64_t new_ = 0;
};

// What all regions of a kernel have in common.
struct Plan {
  const std::vector<RegionBlocks>& regions;
  const Frame& frame;
  Convergence convergence;
  const BlockLayout& layout;
  std::vector<PlacedSlot> slots;
  /// Each thread's `2 * region + round`, or 0 once it has returned; unless all keep together.
  std::optional<PlacedSlot> state;
};

class RegionCutter {
 public:
  RegionCutter(const Plan& plan, unsigned number)
      : plan_(plan),
        number_(number),
        blocks_(plan.regions[number]),
        thread_(*blocks_.front()->getParent()),
        builder_(thread_.getContext()) {}

  Region cut() {
    region_.function = Function::Create(thread_.getFunctionType(), Function::InternalLinkage,
                                        "region", thread_.getParent());
    region_.function->setAttributes(thread_.getAttributes());
    for (auto [old, copy] : zip(thread_.args(), region_.function->args())) copies_[&old] = &copy;
    builder_.SetInsertPoint(new_block());
    admit_threads();
    entry_ = builder_.GetInsertBlock();
    for (const auto& [value, slot] : plan_.frame.live[number_]) {
      copies_[value] = restored_[value] = in_slot_[slot] = plan_.slots[slot].load(builder_);
    }
    copy_blocks();
    for (BasicBlock* block : blocks_) {
      if (ends_at_barrier(block)) leave_at_barrier(block);
      if (isa<ReturnInst>(block->getTerminator())) leave_for(0, copy_of(block));
    }
    merge_with_restored();
    for (const auto& [marker, slot] : saves_) save(marker, slot);
    return std::move(region_);
  }

 private:
  BasicBlock* new_block() { return BasicBlock::Create(thread_.getContext(), "", region_.function); }
  BasicBlock* copy_of(BasicBlock* block) { return cast<BasicBlock>(copies_[block]); }
  Value* argument(Given which) { return given(*region_.function, which); }

  Value* round() {
    if (plan_.convergence != Convergence::none) return nullptr;
    return builder_.CreateLoad(builder_.getInt32Ty(), argument(Given::saved));
  }

  void return_unless(Value* condition) {
    BasicBlock* rest = new_block();
    BasicBlock* idle = new_block();
    ReturnInst::Create(thread_.getContext(), idle);
    builder_.CreateCondBr(condition, rest, idle)
        ->setMetadata(admission_mark, MDNode::get(thread_.getContext(), {}));
    builder_.SetInsertPoint(rest);
  }

  void admit_threads() {
    const unsigned threads = plan_.layout.threads.x;
    if (threads != plan_.layout.row_length) {
      return_unless(builder_.CreateICmpULT(argument(Given::x), builder_.getInt32(threads)));
    }
    if (!plan_.state || number_ == 0) return;
    Value* due = builder_.getInt32(2 * number_);
    if (Value* now = round()) due = builder_.CreateOr(due, now);
    return_unless(builder_.CreateICmpEQ(plan_.state->load(builder_), due));
  }

  void copy_blocks() {
    for (BasicBlock* block : blocks_) {
      copies_[block] = CloneBasicBlock(block, copies_, "", region_.function);
    }
    for (BasicBlock* block : blocks_) {
      for (PHINode& phi : copy_of(block)->phis()) {
        phi.removeIncomingValueIf(
            [&](unsigned index) { return !blocks_.contains(phi.getIncomingBlock(index)); }, false);
      }
      for (Instruction& instruction : *copy_of(block)) {
        RemapInstruction(&instruction, copies_, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
      }
    }
    builder_.CreateBr(copy_of(blocks_.front()));
  }

  void leave_at_barrier(BasicBlock* block) {
    const auto next = find_if(plan_.regions, [&](const RegionBlocks& region) {
      return region.front() == block->getSingleSuccessor();
    });
    const unsigned number = next - plan_.regions.begin();
    BasicBlock* copy = copy_of(block);
    copy->back().eraseFromParent();
    copy->back().eraseFromParent();
    builder_.SetInsertPoint(copy);
    // A marker is a use of the value, so that it takes part when SSA form is repaired.
    for (const auto& [value, slot] : plan_.frame.live[number]) {
      saves_.emplace_back(builder_.Insert(new FreezeInst(copies_[value])), slot);
    }
    builder_.CreateRetVoid();
    leave_for(number, copy);
  }

  void leave_for(unsigned next, BasicBlock* exit) {
    if (!is_contained(region_.successors, next)) region_.successors.push_back(next);
    builder_.SetInsertPoint(exit->getTerminator());
    Value* state = builder_.getInt32(2 * next);
    if (next != 0) {
      builder_.CreateStore(builder_.getInt32(next), argument(Given::saving));
      if (Value* now = round()) {
        state = builder_.CreateOr(state, builder_.CreateXor(now, 1));
        builder_.CreateStore(
            builder_.getInt32(next),
            builder_.CreatePtrAdd(argument(Given::saving), builder_.getInt64(4 * next)));
      }
    }
    if (plan_.state) plan_.state->store(builder_, state);
  }

  // In a loop, a value may be both restored and, further round, computed afresh.
  void merge_with_restored() {
    for (const auto& [value, slot] : plan_.frame.live[number_]) {
      if (!blocks_.contains(value->getParent())) continue;
      auto* fresh = cast<Instruction>(copies_[value]);
      SSAUpdater updater;
      updater.Initialize(value->getType(), "");
      updater.AddAvailableValue(entry_, restored_[value]);
      updater.AddAvailableValue(fresh->getParent(), fresh);
      for (Use* use : SmallVector<Use*>(make_pointer_range(fresh->uses()))) {
        const auto* user = cast<Instruction>(use->getUser());
        if (isa<PHINode>(user) || user->getParent() != fresh->getParent()) updater.RewriteUse(*use);
      }
    }
  }

  void save(Instruction* marker, unsigned slot) {
    Value* value = marker->getOperand(0);
    while (isa<PHINode>(value) && cast<PHINode>(value)->getNumIncomingValues() == 1) {
      value = cast<PHINode>(value)->getIncomingValue(0);
    }
    if (value != in_slot_.lookup(slot)) {
      builder_.SetInsertPoint(marker);
      plan_.slots[slot].store(builder_, marker->getOperand(0));
      const std::optional<Region::Commit> commit = plan_.slots[slot].commit();
      if (commit && !is_contained(region_.commits, *commit)) region_.commits.push_back(*commit);
    }
    marker->eraseFromParent();
  }

  const Plan& plan_;
  unsigned number_;
  const RegionBlocks& blocks_;
  Function& thread_;
  IRBuilder<> builder_;
  Region region_;
  BasicBlock* entry_ = nullptr;
  ValueToValueMapTy copies_;
  DenseMap<const Value*, Value*> restored_;
  DenseMap<unsigned, Value*> in_slot_;
  SmallVector<std::pair<Instruction*, unsigned>> saves_;
};

}  // namespace

SplitKernel split_at_barriers(const std::vector<RegionBlocks>& regions, const Frame& frame,
                              Convergence convergence, const BlockLayout& layout,
                              Scratch& scratch) {
  const Function& thread = *regions[0].front()->getParent();
  SplitKernel split{.convergence = convergence, .saved_bytes = 4 * regions.size()};
  const auto placed = [&](const Slot& slot) {
    return PlacedSlot(slot, thread.getDataLayout(), layout, scratch, split.saved_bytes);
  };
  Plan plan{regions, frame, convergence, layout};
  for (const Slot& slot : frame.slots) plan.slots.push_back(placed(slot));
  if (convergence != Convergence::all) {
    plan.state.emplace(placed({Type::getInt32Ty(thread.getContext()), {Shape::varying}}));
  }
  for (unsigned number = 0; number < regions.size(); ++number) {
    split.regions.push_back(RegionCutter(plan, number).cut());
  }
  return split;
}

}  // namespace booth
