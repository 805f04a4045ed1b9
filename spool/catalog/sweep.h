#pragma once

#include "spool/store/store.h"

namespace booth {

/// The right to write the next file of an import. Imports take turns, so the only file that a dead
/// one can have left is the next, and whoever has the turn removes it.
struct ImportTurn {
  Descriptor lock;
  uint64_t serial = 0;
};

/// None if another process has the turn and `waits` is false.
Result<std::optional<ImportTurn>> take_import_turn(Store& store, bool waits);

}  // namespace booth
