#include "compiler/simt/records.h"

#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/passes/memory_objects.h"
#include "compiler/simt/address_terms.h"
#include "compiler/simt/evolution.h"
#include "compiler/simt/widen.h"

namespace booth {

using namespace llvm;

namespace {

constexpr int64_t most_fields = 4;

bool are_alike(const Instruction& a, const Instruction& b) {
  return a.getOpcode() == b.getOpcode() && getLoadStoreType(&a) == getLoadStoreType(&b) &&
         !b.isVolatile() && !b.isAtomic();
}

bool may_pass(const Instruction& access, const Instruction& other) {
  if (!other.mayHaveSideEffects() && (isa<LoadInst>(access) || !other.mayReadFromMemory())) {
    return true;
  }
  return isa<LoadInst, StoreInst>(other) && !other.isVolatile() && !other.isAtomic() &&
         touch_different_objects(access, other);
}

// The largest record that `access` could be part of, with no accesses yet.
std::optional<RecordRun> possible_record(const Instruction& access, const Shapes& shapes) {
  constexpr int64_t most_scattered_bytes = 16;
  if (!isa<LoadInst, StoreInst>(access) || access.isVolatile() || access.isAtomic()) return {};
  const AccessPattern pattern = pattern_of(access, shapes);
  if (pattern < AccessPattern::strided || !is_packed_element(getLoadStoreType(&access))) return {};
  const auto [fields, rest] =
      std::div(shapes.of(accessed_pointer(access)).stride, accessed_bytes(access));
  if (pattern == AccessPattern::strided && rest == 0 && fields > 0 && fields <= most_fields) {
    return RecordRun{unsigned(fields), true};
  }
  return RecordRun{unsigned(std::min(most_fields, most_scattered_bytes / accessed_bytes(access)))};
}

// Accesses that lie within one record, and their fields counted from that of the first.
class Members {
 public:
  Members(Instruction& first, unsigned fields) : all{{&first, 0}}, fields_(fields) {}

  bool add(Instruction& access, const std::optional<APInt>& distance) {
    if (!distance || !distance->isSignedIntN(16)) return false;
    const auto [field, rest] = std::div(distance->getSExtValue(), accessed_bytes(access));
    if (rest != 0 || is_contained(make_second_range(all), field)) return false;
    if (std::max(highest, field) - std::min(lowest, field) >= fields_) return false;
    all.emplace_back(&access, field);
    lowest = std::min(lowest, field);
    highest = std::max(highest, field);
    return true;
  }

  SmallVector<std::pair<Instruction*, int64_t>> all;
  int64_t lowest = 0;
  int64_t highest = 0;

 private:
  unsigned fields_;
};

// Draws to `anchor` the accesses to other fields of its record: the later ones for a load, and the
// earlier ones for a store, so that no value is needed before it exists.
void draw_fields_together(Instruction& anchor, unsigned fields,
                          SmallPtrSetImpl<Instruction*>& placed) {
  constexpr unsigned reach = 200;
  const bool loads = isa<LoadInst>(anchor);
  Value* pointer = accessed_pointer(anchor);
  const AddressTerms origin(anchor);
  const auto distance_to = [&](Instruction& other) -> std::optional<APInt> {
    if (!are_alike(anchor, other) || placed.contains(&other)) return {};
    return AddressTerms(other).distance_from(origin);
  };
  Members members(anchor, fields);
  Instruction* other = &anchor;
  for (unsigned steps = 0; steps < reach && members.all.size() < fields; ++steps) {
    other = loads ? other->getNextNode() : other->getPrevNode();
    if (!other || (!members.add(*other, distance_to(*other)) && !may_pass(anchor, *other))) break;
  }
  IRBuilder<> builder(&anchor);
  for (const auto& [member, field] : drop_begin(members.all)) {
    member->setOperand(
        loads ? 0 : 1,
        builder.CreatePtrAdd(pointer, builder.getInt64(field * accessed_bytes(anchor))));
    member->moveAfter(&anchor);
    placed.insert(member);
  }
}

// The fields of the record that a trip of `loop` would cover once unrolled; 0 if it walks no row.
unsigned row_walk_fields(const Loop& loop, const Shapes& shapes, ScalarEvolution& evolution) {
  constexpr size_t most_instructions = 80;
  if (loop.getNumBlocks() != 1 || loop.getHeader()->size() > most_instructions) return 0;
  if (shapes.diverges(loop.getHeader()) || hasUnrollTransformation(&loop) == TM_SuppressedByUser) {
    return 0;
  }
  for (const Instruction& access : *loop.getHeader()) {
    const std::optional<RecordRun> record = possible_record(access, shapes);
    if (!record) continue;
    const auto* walk = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(accessed_pointer(access)));
    const auto* step = walk && walk->getLoop() == &loop
                           ? dyn_cast<SCEVConstant>(walk->getStepRecurrence(evolution))
                           : nullptr;
    if (step && step->getAPInt() == accessed_bytes(access)) return record->fields;
  }
  return 0;
}

}  // namespace

bool mark_row_walks(const Shapes& shapes) {
  Evolution evolution(shapes.flow().function());
  bool any = false;
  for (Loop* loop : evolution.loops.getLoopsInPreorder()) {
    const unsigned fields = row_walk_fields(*loop, shapes, evolution.values);
    if (fields == 0) continue;
    loop->setLoopID(nullptr);
    addStringMetadataToLoop(loop, "llvm.loop.unroll.count", fields);
    any = true;
  }
  return any;
}

void group_records(const Shapes& shapes) {
  SmallVector<std::pair<Instruction*, unsigned>> anchors;
  const auto consider = [&](Instruction& access) {
    if (const auto record = possible_record(access, shapes)) {
      anchors.emplace_back(&access, record->fields);
    }
  };
  for (BasicBlock& block : shapes.flow().function()) {
    for_each(make_filter_range(block, IsaPred<LoadInst>), consider);
    for_each(make_filter_range(reverse(block), IsaPred<StoreInst>), consider);
  }
  SmallPtrSet<Instruction*, 16> placed;
  for (const auto& [anchor, fields] : anchors) {
    if (placed.insert(anchor).second) draw_fields_together(*anchor, fields, placed);
  }
}

std::optional<RecordRun> record_run(Instruction& first, const Shapes& shapes) {
  std::optional<RecordRun> run = possible_record(first, shapes);
  if (!run) return {};
  const auto distance_to = [&](const Instruction& next) -> std::optional<APInt> {
    const auto* step =
        are_alike(first, next) ? dyn_cast<GetElementPtrInst>(accessed_pointer(next)) : nullptr;
    APInt distance(64, 0);
    if (!step || step->getPointerOperand() != accessed_pointer(first)) return {};
    return step->accumulateConstantOffset(first.getDataLayout(), distance) ? std::optional(distance)
                                                                           : std::nullopt;
  };
  Members members(first, run->fields);
  for (Instruction* next = first.getNextNode(); members.add(*next, distance_to(*next));) {
    next = next->getNextNode();
  }
  Align start;
  for (const auto& [member, field] : members.all) {
    run->accesses.emplace_back(member, field - members.lowest);
    if (field == members.lowest) start = getLoadStoreAlignment(member);
  }
  if (!run->is_array) {
    const unsigned span = members.highest - members.lowest + 1;
    run->fields = bit_ceil(span);
    // Reading past the last field used is safe within an aligned record.
    if (span == 1 || (span < run->fields && start < run->fields * accessed_bytes(first))) return {};
  }
  if (isa<StoreInst>(first) && members.all.size() != run->fields) return {};
  return run;
}

}  // namespace booth
