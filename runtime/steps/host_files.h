#pragma once

#include "runtime/steps/host_scratch.h"
#include "runtime/steps/workspace.h"

namespace booth {

/// The `dd` entries of one attempt at a host step.
class HostFiles {
 public:
  HostFiles(const HostStep& action, const Step& step, Workspace& work, StepReport& report,
            HostScratch& scratch)
      : action_(action), step_(step), work_(work), report_(report), scratch_(scratch) {}

  /// Writes the inputs, and returns the DD_ variables. No output's file exists yet.
  Result<std::vector<Symbol>> prepare();

  /// Checks what the program has left. Only if all is well does it keep, save and stage any of it.
  Status collect();

 private:
  struct Entry {
    const DataDefinition* definition = nullptr;
    std::string path;
    std::optional<Shape> shape;  ///< As declared.
    bool is_users = false;       ///< The file is not in a folder of ours.
    bool is_carried = false;     ///< A loop gave `before`.
    bool is_array = false;       ///< Afterwards, the file is a `.npy`.
    SharedBuffer before, after;  ///< Only if they are needed.
  };

  Result<Entry> prepare(const DataDefinition& definition);
  Status write_input(Entry& entry);
  Status hand_over(Entry& entry);
  std::optional<uint64_t> length_of(const std::string& name) const;
  DataContext context() const;
  bool is_kept(const Entry& entry, bool before) const;

  Status find_result(Entry& entry) const;
  Status read_result(Entry& entry) const;
  Status deliver(const Entry& entry);

  const HostStep& action_;
  const Step& step_;
  Workspace& work_;
  StepReport& report_;
  HostScratch& scratch_;
  std::vector<Entry> entries_;
};

}  // namespace booth
