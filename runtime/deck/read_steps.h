#pragma once

#include "runtime/deck/member_reader.h"

namespace booth {

/// Where procedures are looked for, in this order. Between the two comes the folder of a procedure
/// that calls another.
struct ProcedureFolders {
  std::vector<std::string> own;  ///< Those of `proclib`, then the deck's.
  std::string installed;
};

/// Reads a job's `steps` into `reader`, with each call replaced by its procedure's steps.
void read_steps(Value list, const ProcedureFolders& folders, MemberReader& reader);

/// Reports a key that cannot be a symbol's name.
bool check_symbol_name(const Node& key, Reporter& reporter);

/// The values of the scope's own symbols.
std::vector<Symbol> symbols_of(Scope& scope, Reporter& reporter);

}  // namespace booth
