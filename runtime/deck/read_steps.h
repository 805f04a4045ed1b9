#pragma once

#include "runtime/deck/procedures.h"

namespace booth {

/// Reads a job's `steps` into `reader`, with each call replaced by its procedure's steps.
void read_steps(DeckValue list, const ProcedureFolders& folders, MemberReader& reader);

}  // namespace booth
