#pragma once

#include "spool/base/processes.h"

namespace booth {

/// A host program and every process that comes of it. This process becomes a subreaper, so that
/// none can leave the tree, and reaps whichever of its children end while the object lives.
class ProgramTree {
 public:
  /// Made before the program is started. The children that this process has by then are spared.
  ProgramTree();
  ProgramTree(const ProgramTree&) = delete;
  ProgramTree& operator=(const ProgramTree&) = delete;
  ~ProgramTree() { kill(); }

  void plant(pid_t program);

  /// Collects those that have ended. The three calls below it tell what it found.
  void reap();
  /// The program's wait status.
  std::optional<int> status() const { return status_; }
  bool is_empty() const { return is_empty_; }
  /// The most that one of those collected ever had resident, as far as it can be told.
  uint64_t peak_bytes() const;

  std::vector<Process> living() const;

  /// Stops them all, and returns them for `resume`.
  std::vector<Process> pause() const;
  static void resume(const std::vector<Process>& paused);

  /// Gives up after a second on any that are not ours to kill, or that hang in the kernel.
  void kill();

 private:
  std::vector<pid_t> spared_;
  pid_t program_ = 0;
  std::optional<int> status_;
  bool is_empty_ = true;
  uint64_t peak_bytes_ = 0;
};

/// Counts a page that they share once. Much slower than adding up Process::resident_bytes.
uint64_t proportional_bytes(const std::vector<Process>& processes);

/// Lets ProgramTree::peak_bytes see peaks below what this process once had.
void forget_own_peak();

}  // namespace booth
