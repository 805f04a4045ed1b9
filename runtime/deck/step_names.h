#pragma once

#include <set>
#include <unordered_map>

#include "runtime/deck/scope.h"
#include "runtime/deck/step_condition.h"

namespace booth {

/// The full names of the steps and calls that have been read. Letter case is ignored, except that
/// it may tell the instances `CALL[T=n]` and `CALL[T=N]` apart.
class StepNames {
 public:
  struct Named {
    /// A `family` is consecutive steps called `A.B`, `A.C` and so on, as `scan` shows a call `A`.
    enum class Kind : uint8_t { step, call, family };
    Kind kind = Kind::step;
    StepRange steps;
    uint32_t line = 0;
    bool open = false;  ///< A call or loop whose steps are still being read.
    std::string name;
  };
  enum class Wanted : uint8_t { step, anything_ended, anything };

  /// Returns the entry, which stays where it is, and whether the name was free.
  std::pair<Named*, bool> add(Named named);
  /// Adds `steps` to the families that the dots of `name` make, after its first `prefix` bytes.
  void add_families(const std::string& name, size_t prefix, StepRange steps);

  /// Looks in the scope and then in its callers; a dot in front goes straight to the job.
  const Named* find(std::string_view name, const Scope* from, Wanted wanted) const;

  /// The full name as an expanded deck must spell it at `from`: with a dot in front, if a nearer
  /// `rival` would be taken for it.
  std::string spelling(const std::string& name, const Scope* from, Wanted rival) const;

  /// A step or call whose mistakes have been reported, so that any reference into it passes.
  void add_damaged(const std::string& name);
  bool is_damaged(std::string_view name) const;

 private:
  const Named* find_full(std::string name, Wanted wanted) const;

  std::unordered_map<std::string, Named> named_;
  std::unordered_map<std::string, const Named*> instances_;  // In lower case; null if ambiguous.
  std::set<std::string, std::less<>> damaged_;
};

}  // namespace booth
