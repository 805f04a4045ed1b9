#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "runtime/deck/fields.h"
#include "runtime/deck/job.h"
#include "runtime/deck/named_files.h"

namespace booth {

/// What a formula may refer to, besides constants.
struct FormulaNames {
  bool earlier_buffers = false;  ///< `len(GO.x)` and `GO.x[0]`.
  bool elements = false;         ///< `i` and `GO.x`.
  /// If set, `len(x)` is allowed, and each `x` is added here with its place.
  std::vector<std::pair<std::string, Place>>* lengths = nullptr;
};

/// Gives types to the values of one member job, and keeps the steps that have been read so far. A
/// function that finds a mistake reports it and returns nothing; so it does, silently, for an
/// absent value. `what` names the value in messages.
class MemberReader {
 public:
  MemberReader(NamedFiles& named_files, Reporter& mistakes)
      : files(named_files), reporter(mistakes) {}

  void report(Value value, Mistake mistake, std::string message, std::string hint = "");

  /// Not empty.
  std::optional<std::string> text(Value value, std::string_view what);
  /// Of a step or procedure.
  std::optional<std::string> name(Value value, std::string_view what);
  /// One of `keys`, in lower case. One that is `unused` may be unsupported.
  std::optional<std::string> keyword(Value value, const Keys& keys, bool unused = false);
  /// `kind` is such as "an output class".
  std::optional<char> class_name(Value value, std::string_view kind);
  std::optional<std::chrono::milliseconds> duration(Value value, std::string_view what = "`time`",
                                                    bool may_be_zero = false);
  /// Such as 2G.
  std::optional<uint64_t> bytes(Value value, std::string_view what);
  std::optional<bool> truth(Value value, std::string_view what);
  std::optional<std::string> path(Value value, std::string_view what);
  void require_usable(Value value, const std::string& path, NamedFiles::Use use,
                      const std::string& column = "");

  std::optional<Formula> formula(Value value, std::string_view what, const FormulaNames& names);
  std::optional<Number> number(Value value, std::string_view what);
  std::optional<Number> whole_number(Value value, std::string_view what, Number least, Number most);

  /// The index of an earlier step, looked for in this call and then in its callers.
  std::optional<size_t> find_step(std::string_view name, const Scope* from) const;
  std::optional<size_t> step(Value value, const Text& name);
  /// `STEP.ARG`, `STEP.ARG.before` or, if allowed, `STEP.SYSPRINT`.
  std::optional<BufferName> buffer(Value value, std::string_view what, bool allow_sysprint = false);

  /// `damaged`: its mistakes have been reported, so any reference into it passes.
  void add_step(Step step, Value name, bool damaged);
  /// The same for a call whose steps are unknown.
  void add_damaged_call(const std::string& name);
  /// Works out which buffers each step keeps and releases.
  std::vector<Step> take_steps();

  NamedFiles& files;
  Reporter& reporter;
  const Scope* scope = nullptr;  ///< That of the step being read.
  std::vector<Step> steps;
  std::set<std::string> saved_files;  ///< By the steps so far.
  std::optional<size_t> latest_module;
  bool module_may_be_missing = false;  ///< A damaged step may have been meant to make one.

 private:
  std::optional<BufferName> find_buffer(std::string_view name, const Scope* origin, Value value,
                                        const Place& place, bool allow_sysprint);
  void report_no_step(std::string_view name, Value value, const Place& place);
  bool resolve_names(Expression& expression, const Text& text, Value value,
                     const FormulaNames& names);

  std::unordered_map<std::string, size_t> step_indices_;  // By lower-case name.
  std::set<std::string> damaged_;                         // Likewise.
  std::map<BufferName, size_t> last_uses_;
};

}  // namespace booth
