// The figures are round numbers for recent x86 cores, in cycles.
#include "compiler/simt/gang_cost.h"

#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

#include "compiler/simt/records.h"
#include "compiler/simt/services.h"
#include "compiler/simt/widen.h"

namespace booth {

using namespace llvm;

namespace {

constexpr double usual_trips = 24;
constexpr double scalar_cycles = 0.25;
constexpr double vector_cycles = 0.4;
constexpr double spill_cycles = 1.2;
constexpr double gang_loop_cycles = 2;
constexpr double far_step_cycles = 6;
// How many instructions ahead the processor looks for independent work.
constexpr double window_instructions = 90;

bool divides(const Instruction& instruction) {
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  return instruction.getOpcode() == Instruction::FDiv ||
         (instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1))) ||
         (call && call->getIntrinsicID() == Intrinsic::sqrt);
}

// These become nothing, or part of the instruction that uses them.
bool is_free(const Instruction& instruction) {
  return isa<PHINode, GetElementPtrInst, AddrSpaceCastInst, BitCastInst, FreezeInst, UnaryOperator>(
      instruction);
}

double latency_of(const Instruction& instruction) {
  if (is_free(instruction)) return 0;
  if (divides(instruction)) return 12;
  if (isa<LoadInst>(instruction)) return 6;
  const bool slow = instruction.getType()->isFloatingPointTy() || isa<FCmpInst>(instruction) ||
                    instruction.getOpcode() == Instruction::Mul;
  return slow ? 3.5 : 1;
}

class CostModel {
 public:
  CostModel(const ControlFlow& flow, const Shapes& shapes, Gang gang, const VectorUnit& unit)
      : flow_(flow), shapes_(shapes), gang_(gang), unit_(unit) {}

  // One pass through a loop's own blocks, or the function's, and every pass of the loops inside.
  double cycles_in(const Loop* scope) const {
    SmallVector<BasicBlock*> blocks;
    for (BasicBlock* block : flow_.order()) {
      if (flow_.loop_of(block) == scope && !flow_.is_rare(block)) blocks.push_back(block);
    }
    double busy = scope ? 0 : gang_loop_cycles;
    for (BasicBlock* block : blocks) busy += cycles_of(*block);
    const double registers = registers_needed(blocks) + (scope ? registers_for_exits(*scope) : 0);
    busy += spill_cycles * std::max(0.0, registers - unit_.registers);
    // Without a recurrence, successive passes overlap as far as the window reaches.
    const double overlap = std::max(1.0, window_instructions * vector_cycles / std::max(busy, 1.0));
    double waiting = longest_chain(blocks, nullptr) / (1 + overlap);
    constexpr size_t most_recurrences = 32;
    for (const auto& [index, phi] : enumerate(blocks[0]->phis())) {
      if (index < most_recurrences) waiting = std::max(waiting, longest_chain(blocks, &phi));
    }
    double total = std::hypot(busy, waiting);
    for (const Loop* inner : scope ? scope->getSubLoops() : flow_.loops().getTopLevelLoops()) {
      if (!flow_.is_rare(inner->getHeader())) total += trips_of(*inner) * cycles_in(inner);
    }
    return total;
  }

 private:
  // A gang goes round as often as its slowest thread.
  double trips_of(const Loop& loop) const {
    SmallVector<BasicBlock*> exits;
    loop.getExitingBlocks(exits);
    const bool ragged = any_of(exits, [&](const BasicBlock* block) {
      return shapes_.diverges(block) &&
             !shapes_.is_coherent(cast<BranchInst>(block->back()).getCondition());
    });
    return usual_trips * (ragged ? 1 + 0.12 * Log2_32(gang_.threads()) : 1);
  }

  double registers_in_row(const Type* type) const {
    const unsigned bits = type->isPointerTy() ? 32 : type->getScalarSizeInBits();
    if (bits == 1 && unit_.masks_freely) return 0;
    return gang_.columns * std::max(1.0, gang_.lanes * bits / (8.0 * unit_.bytes));
  }

  double registers_of(const Instruction& value) const {
    if (value.getType()->isVoidTy() || isa<UnaryOperator>(value) ||
        shapes_.of(&value).kind != Shape::varying) {
      return 0;
    }
    return shapes_.rows_of(&value) * registers_in_row(value.getType());
  }

  double access_cycles(const Instruction& access) const {
    const double vectors =
        registers_in_row(getLoadStoreType(&access)) * (isa<StoreInst>(access) ? 2 : 1);
    const double test = shapes_.of(accessed_pointer(access)).kind == Shape::guessed ? 1.5 : 0;
    switch (pattern_of(access, shapes_)) {
      case AccessPattern::uniform: return test + 0.5;
      case AccessPattern::contiguous:
      case AccessPattern::reversed: return test + 0.5 * vectors;
      case AccessPattern::strided: return 0.8 * gang_.width();
      default: return (isa<LoadInst>(access) && unit_.gathers_quickly ? 1.2 : 1.8) * gang_.width();
    }
  }

  double cycles_of(BasicBlock& block) const {
    double cycles = 0;
    for (auto next = block.begin(); next != block.end();) {
      const std::optional<RecordRun> run = record_run(*next, shapes_);
      if (!run || gang_.lanes == 1) {
        cycles += cycles_of(*next++);
        continue;
      }
      const double shuffles =
          1.5 * run->accesses.size() * registers_in_row(getLoadStoreType(&*next));
      cycles += shapes_.rows_of(&*next) * (shuffles + (run->is_array ? 1 : 0.8 * gang_.width()));
      std::advance(next, run->accesses.size());
    }
    return cycles;
  }

  double cycles_of(const Instruction& instruction) const {
    if (is_free(instruction) || is_conditional_stop(instruction)) return 0;
    // The target's own float operations are single instructions.
    const bool is_primitive =
        isa<IntrinsicInst>(instruction) ||
        (instruction.getType()->isFloatTy() && !instruction.mayReadOrWriteMemory());
    const bool calls = isa<CallInst>(instruction) && !is_primitive &&
                       !is_warp_operation(operation_of(instruction));
    if (const auto* hint = dyn_cast<IntrinsicInst>(&instruction);
        hint && hint->getIntrinsicID() == Intrinsic::prefetch) {
      // A jump in memory costs much the same however little of the new place is used.
      return far_step_cycles * (shapes_.of(hint->getOperand(0)).by_row ? gang_.rows : 1);
    }
    const bool accesses = isa<LoadInst, StoreInst>(instruction);
    if (gang_.lanes == 1) {
      if (calls) return 20;
      if (accesses) return 0.5;
      if (instruction.isAtomic()) return 2;
      return divides(instruction) ? 4 : latency_of(instruction) > 1 ? 0.5 : scalar_cycles;
    }
    if (instruction.isTerminator()) {
      if (shapes_.diverges(instruction.getParent())) return 2 + gang_.rows * gang_.columns;
      return instruction.getNumSuccessors() > 1 ? 0.5 : 0;
    }
    const double rows = shapes_.rows_of(&instruction);
    if (accesses) return rows * access_cycles(instruction);
    if (instruction.isAtomic()) return rows * 2.2 * gang_.width();
    if (shapes_.of(&instruction).has_base()) {
      return rows * (divides(instruction) ? 4 : isa<CastInst>(instruction) ? 0 : scalar_cycles);
    }
    const double vectors = rows * std::max(1.0, registers_in_row(instruction.getType()));
    if (calls) return rows * gang_.width() * 21;
    return vectors * (divides(instruction) ? 4 : vector_cycles);
  }

  // A loop that lanes leave one by one carries a mask, and the results of those that have left.
  double registers_for_exits(const Loop& loop) const {
    if (!shapes_.diverges(&loop) || gang_.lanes == 1 || keeps_lanes_until_the_end(loop, shapes_)) {
      return 0;
    }
    SmallVector<BasicBlock*> exits;
    loop.getUniqueExitBlocks(exits);
    double registers = unit_.masks_freely ? 0 : exits.size() * gang_.rows * gang_.columns;
    for (const BasicBlock* exit : exits) {
      for (const PHINode& result : exit->phis()) registers += registers_of(result);
    }
    return registers;
  }

  // The most vector registers in use at once, taking the blocks as one straight line.
  double registers_needed(ArrayRef<const BasicBlock*> blocks) const {
    SmallPtrSet<const Value*, 32> live;
    double now = 0;
    double outside = 0;
    const auto needs = [&](const Value* value) {
      const auto* made = dyn_cast<Instruction>(value);
      if (!made || !live.insert(made).second) return;
      // What comes from outside can be read from memory at little cost.
      const bool is_own = flow_.loop_of(made->getParent()) == flow_.loop_of(blocks[0]);
      (is_own ? now : outside) += registers_of(*made);
    };
    for (const PHINode& phi : blocks[0]->phis()) for_each(phi.incoming_values(), needs);
    for (const BasicBlock* block : blocks) {
      for (const Instruction& value : *block) {
        const Loop* loop = flow_.loop_of(block);
        const auto is_after = [&](const User* user) {
          return !loop->contains(cast<Instruction>(user));
        };
        if (loop && !shapes_.diverges(loop) && any_of(value.users(), is_after)) needs(&value);
      }
    }
    double most = now;
    for (const BasicBlock* block : reverse(blocks)) {
      for (const Instruction& instruction : reverse(*block)) {
        if (live.erase(&instruction)) now -= registers_of(instruction);
        if (!isa<PHINode>(instruction) || block != blocks[0]) {
          for_each(instruction.operand_values(), needs);
        }
        most = std::max(most, now);
      }
    }
    return most + outside / 3;
  }

  // The longest chain of dependent instructions; with `phi`, from it round the loop to itself.
  static double longest_chain(ArrayRef<const BasicBlock*> blocks, const PHINode* phi) {
    DenseMap<const Value*, double> ready;
    double longest = 0;
    for (const BasicBlock* block : blocks) {
      for (const Instruction& instruction : *block) {
        double start = phi && phi != &instruction ? -HUGE_VAL : 0;
        if (block != blocks[0] || !isa<PHINode>(instruction)) {
          for (const Value* operand : instruction.operands()) {
            start = std::max(start, ready.lookup_or(operand, start));
          }
        }
        const double end = ready[&instruction] = start + latency_of(instruction);
        if (!phi || is_contained(phi->incoming_values(), &instruction)) {
          longest = std::max(longest, end);
        }
      }
    }
    return longest;
  }

  const ControlFlow& flow_;
  const Shapes& shapes_;
  Gang gang_;
  const VectorUnit& unit_;
};

}  // namespace

double cycles_per_thread(const ControlFlow& flow, const Shapes& shapes, Gang gang,
                         const VectorUnit& unit) {
  return CostModel(flow, shapes, gang, unit).cycles_in(nullptr) / gang.threads();
}

}  // namespace booth
