#include "compiler/simt/frame.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

namespace booth {

using namespace llvm;

namespace {

// For each value that crosses a barrier, the regions at whose start it is live.
using Crossings = MapVector<Instruction*, BitVector>;

BasicBlock* block_of(const Use& use) {
  auto* user = cast<Instruction>(use.getUser());
  const auto* phi = dyn_cast<PHINode>(user);
  return phi ? phi->getIncomingBlock(use) : user->getParent();
}

Crossings find_crossings(const std::vector<RegionBlocks>& regions) {
  Crossings crossings;
  if (regions.size() == 1) return crossings;
  DenseMap<const BasicBlock*, unsigned> starts;
  for (const auto& [index, region] : enumerate(regions)) starts[region.front()] = index;
  for (Instruction& value : instructions(*regions[0].front()->getParent())) {
    SmallSetVector<BasicBlock*, 16> live;
    for (const Use& use : value.uses()) live.insert(block_of(use));
    for (size_t next = 0; next < live.size(); ++next) {
      if (live[next] == value.getParent()) continue;
      live.insert_range(predecessors(live[next]));
      const auto start = starts.find(live[next]);
      if (start == starts.end()) continue;
      crossings.try_emplace(&value, regions.size()).first->second.set(start->second);
    }
  }
  return crossings;
}

bool is_index_arithmetic(const Instruction& instruction) {
  const bool pure =
      isa<BinaryOperator, CastInst, GetElementPtrInst, ICmpInst, SelectInst, MinMaxIntrinsic>(
          instruction);
  return pure && instruction.getType()->isIntOrPtrTy();
}

// The instructions that recompute `value`, operands first; none if that is not cheap. They may
// start from linear values, whose slots are small.
class Recipe {
 public:
  Recipe(Instruction* value, const Shapes& shapes, bool from_slots)
      : shapes_(shapes), from_slots_(from_slots) {
    if (!is_index_arithmetic(*value) || !add(value)) steps_.clear();
  }

  bool exists() const { return !steps_.empty(); }

  Instruction* repeat_in(BasicBlock* block) const {
    const auto place = block->getFirstInsertionPt();
    DenseMap<Value*, Value*> copies;
    Instruction* copy = nullptr;
    for (Instruction* step : steps_) {
      copies[step] = copy = step->clone();
      copy->insertBefore(place);
      for (Use& operand : copy->operands()) operand.set(copies.lookup_or(operand, operand.get()));
    }
    return copy;
  }

 private:
  bool add(Value* value) {
    constexpr unsigned most_steps = 40;
    auto* instruction = dyn_cast<Instruction>(value);
    if (!instruction || steps_.contains(instruction)) return true;
    if (!is_index_arithmetic(*instruction)) {
      return from_slots_ && shapes_.of(instruction).kind == Shape::linear;
    }
    if (++tried_ > most_steps) return false;
    if (!all_of(instruction->operand_values(), [&](Value* operand) { return add(operand); })) {
      return false;
    }
    steps_.insert(instruction);
    return true;
  }

  const Shapes& shapes_;
  bool from_slots_;
  unsigned tried_ = 0;
  SmallSetVector<Instruction*, 8> steps_;
};

bool can_share(const Slot& a, const Slot& b) {
  return a.type == b.type && a.shape.kind == b.shape.kind && a.shape.stride == b.shape.stride &&
         a.shape.by_row == b.shape.by_row;
}

// Values that will share a slot, and the regions in which one of them is live.
struct Group {
  Slot slot;
  BitVector regions;
  SmallVector<Instruction*, 2> values;

  bool absorb(Group& other) {
    if (values.empty() || !can_share(slot, other.slot) || regions.anyCommon(other.regions)) {
      return false;
    }
    slot.shape.zeros = std::min(slot.shape.zeros, other.slot.shape.zeros);
    regions |= other.regions;
    values.append(std::exchange(other.values, {}));
    return true;
  }
};

// A variable carried round a loop is several values; in one slot they need no copying.
void group_loop_variables(std::vector<Group>& groups) {
  DenseMap<const Value*, size_t> homes;
  SmallVector<PHINode*> phis;
  for (const auto& [index, group] : enumerate(groups)) {
    homes[group.values[0]] = index;
    if (auto* phi = dyn_cast<PHINode>(group.values[0])) phis.push_back(phi);
  }
  for (PHINode* phi : phis) {
    for (const Value* incoming : phi->incoming_values()) {
      if (!homes.contains(incoming)) continue;
      const size_t home = homes[phi];
      if (!groups[home].absorb(groups[homes[incoming]])) continue;
      for (const Instruction* value : groups[home].values) homes[value] = home;
    }
  }
}

}  // namespace

void recompute_across_barriers(const std::vector<RegionBlocks>& regions, const Shapes& shapes,
                               Convergence convergence) {
  // Every recipe is made before any use is redirected to a copy, which has no shape.
  std::vector<std::pair<Instruction*, Recipe>> recipes;
  for (const auto& [value, live] : find_crossings(regions)) {
    Recipe recipe(value, shapes, convergence != Convergence::none);
    if (recipe.exists()) recipes.emplace_back(value, std::move(recipe));
  }
  std::vector<std::pair<Use*, Instruction*>> redirects;
  std::vector<SmallVector<Use*>> uses;
  uses.reserve(recipes.size());
  for (const auto& [value, recipe] : recipes) uses.emplace_back(make_pointer_range(value->uses()));
  SmallVector<WeakTrackingVH> originals;
  for (const auto& [entry, its_uses] : zip(recipes, uses)) {
    const auto& [value, recipe] = entry;
    DenseMap<BasicBlock*, Instruction*> copies;
    for (Use* use : its_uses) {
      if (block_of(*use) == value->getParent()) continue;
      Instruction*& copy = copies[block_of(*use)];
      if (!copy) copy = recipe.repeat_in(block_of(*use));
      redirects.emplace_back(use, copy);
    }
    originals.emplace_back(value);
  }
  for (const auto& [use, copy] : redirects) use->set(copy);
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(originals);
}

Frame plan_frame(const std::vector<RegionBlocks>& regions, const Shapes& shapes,
                 Convergence convergence) {
  const Crossings crossings = find_crossings(regions);
  std::vector<Group> groups;
  for (const auto& [value, live] : crossings) {
    Shape shape = shapes.of(value);
    if (shape.kind != Shape::linear || convergence == Convergence::none) shape = {Shape::varying};
    groups.push_back({{value->getType(), shape}, live, {value}});
  }
  group_loop_variables(groups);
  for (size_t later = 0; later < groups.size(); ++later) {
    for (size_t earlier = 0; earlier < later && !groups[later].values.empty(); ++earlier) {
      groups[earlier].absorb(groups[later]);
    }
  }

  Frame frame;
  frame.live.resize(regions.size());
  for (const Group& group : groups) {
    for (Instruction* value : group.values) {
      for (const unsigned region : crossings.find(value)->second.set_bits()) {
        frame.live[region].emplace_back(value, frame.slots.size());
      }
    }
    if (!group.values.empty()) frame.slots.push_back(group.slot);
  }
  return frame;
}

}  // namespace booth
