#pragma once

#include "runtime/deck/member_reader.h"

namespace booth {

/// Where procedures are looked for, in this order. Between the two comes the folder of a procedure
/// that calls another.
struct ProcedureFolders {
  std::vector<std::string> own;  ///< Those of `proclib`, then the deck's.
  std::string installed;
};

/// The document of the procedure that `value` names. Reports why there is none.
const Node* find_procedure(DeckValue value, const Scope& caller, const ProcedureFolders& folders,
                           MemberReader& reader);

/// Binds each of `params` in `scope`: from `with`, else from the symbols of the call's matrix, else
/// to its default.
void bind_parameters(DeckValue params, const Fields& call, const Scope* matrix, Scope& scope,
                     MemberReader& reader);

/// The `override`s of the calls that are being read.
class Overrides {
 public:
  explicit Overrides(MemberReader& reader) : reader_(reader) {}

  /// For the steps whose names begin with `prefix`. Returns what `end_call` needs.
  size_t begin_call(const Fields& call, const std::string& prefix);
  /// Reports those that named none of the steps from `first_step` on.
  void end_call(size_t begun, size_t first_step);

  /// The outermost call has the last word.
  void apply(const std::string& step, Fields& fields);

 private:
  struct Override {
    size_t prefix_size;
    const Node::Entry* entry;
    DeckValue map;
    bool used = false;
  };

  MemberReader& reader_;
  std::vector<Override> overrides_;
};

}  // namespace booth
