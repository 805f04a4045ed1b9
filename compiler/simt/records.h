#pragma once

#include <llvm/IR/Instructions.h>

// A record is a few neighbouring elements that one thread accesses: a float4, the bytes of a pixel,
// or the next few of a row that it walks along. Moving it whole saves most of a gather.
namespace booth {

class Shapes;

/// Asks for the unrolling of loops in which each thread walks along a row of its own, so that a
/// trip accesses a record. Returns whether there are any.
bool mark_row_walks(const Shapes& shapes);

/// Brings the accesses to each record next to each other. Leaves `shapes` stale.
void group_records(const Shapes& shapes);

/// Adjacent loads, or stores, of a record's fields. Stores cover every field.
struct RecordRun {
  unsigned fields = 0;
  /// Neighbouring threads have neighbouring records. If not, `fields` is a power of two, and all
  /// may be read.
  bool is_array = false;
  /// Each access and its field, counted from the lowest that is accessed.
  llvm::SmallVector<std::pair<llvm::Instruction*, unsigned>, 4> accesses;
};

/// The run that starts at `first`, if one does.
std::optional<RecordRun> record_run(llvm::Instruction& first, const Shapes& shapes);

}  // namespace booth
