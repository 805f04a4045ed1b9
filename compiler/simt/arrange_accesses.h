#pragma once

#include <llvm/IR/Instructions.h>

namespace booth {

class ControlFlow;
class Shapes;

/// Prepares a region's loads and stores for the memory system, and leaves `shapes` stale:
///  - Accesses to the fields of one small record, such as a float4 or the bytes of a pixel, are
///    brought next to each other, where `record_run` finds them.
///  - A loop that jumps far on each trip, as grid-stride loops and walks down a column do, gets
///    prefetches: the processor's own do not follow such jumps.
void arrange_accesses(const ControlFlow& flow, const Shapes& shapes);

/// Adjacent loads, or stores, of fields of a record, where neighbouring threads have neighbouring
/// records. Stores cover every field.
struct RecordRun {
  unsigned fields = 0;
  /// Each access and its field, counted from the lowest that is accessed.
  llvm::SmallVector<std::pair<llvm::Instruction*, unsigned>, 4> accesses;
};

/// The run that starts at `first`, if one does.
std::optional<RecordRun> record_run(llvm::Instruction& first, const Shapes& shapes);

/// How many elements apart neighbouring threads access, if that is a small record; otherwise 0.
unsigned record_fields(const llvm::Instruction& access, const Shapes& shapes);

}  // namespace booth
