#pragma once

#include "runtime/deck/deck.h"
#include "runtime/deck/matrix.h"

namespace booth {

/// One YAML document of a deck: a job, before its matrix is expanded.
class JobPlan {
 public:
  /// Reads the symbols and the matrix, and applies `where`. `options` must outlive the plan.
  JobPlan(const Node& document, const DeckOptions& options, NamedFiles& files, Reporter& reporter);

  size_t member_count() const { return combinations_.size(); }

  /// The symbols that --set may override.
  const std::vector<std::string>& declared() const { return declared_; }

  /// Reports the member's mistakes; if there are any, the job is incomplete.
  Job expand(size_t member, NamedFiles& files, Reporter& reporter) const;

 private:
  void bind_symbols(uint64_t combination, Scope& scope) const;
  void select_members(Value where, Scope& scope, Reporter& reporter);

  const Node* document_;
  const DeckOptions* options_;
  std::vector<const Node::Entry*> set_;
  std::vector<std::string> declared_;
  std::vector<const Symbol*> overrides_;
  Matrix matrix_;
  std::vector<uint32_t> combinations_;  // Those that are members.
  uint64_t drawn_seed_ = 0;
};

}  // namespace booth
