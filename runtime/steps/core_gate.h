#pragma once

#include <atomic>
#include <memory>

#include "spool/base/files.h"

namespace booth {

/// Lets one of the processes that open the same file have the cores to itself, for a timed launch.
/// A process that dies gives up whatever it held. One process opens a file's gate only once.
class CoreGate {
 public:
  /// Makes the file if need be.
  static Result<CoreGate> open(const Path& lock_file);

  /// Waits for every process that has the cores alone or asked to, then shares them with the rest.
  /// Makes no system call if this process shares them already and nobody has asked.
  void share() const;
  /// The same, but gives up and returns false when a signal's handler has run.
  bool share_unless_interrupted() const;

  /// Waits until every other process has left or ended, or is waiting at the gate.
  void take_alone() const;

  /// For a process that has nothing to do: nobody waits for it until it comes back.
  void leave() const;

  /// Whether a process waits to have the cores alone, or died waiting. Makes no system call.
  bool is_wanted() const { return *wanted_ != 0; }

 private:
  enum class Hold : uint8_t { none, shared, alone };
  struct Unmap {
    void operator()(std::atomic<uint32_t>* flag) const;
  };

  bool enter(Hold hold) const;

  Descriptor locks_;
  std::unique_ptr<std::atomic<uint32_t>, Unmap> wanted_;  ///< The file's content.
  mutable Hold hold_ = Hold::none;
};

}  // namespace booth
