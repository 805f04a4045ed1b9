#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace booth {

// A mark is a number that a process hands to all its descendants, whatever they do to their
// session, parent or environment, and that outlives every one of booth's processes. It is kept as
// the soft RLIMIT_LOCKS, which Linux has not enforced since 2.4. Where a hard limit forbids that,
// it is the soft RLIMIT_RTTIME, as which it means more than 100,000 years.

/// One that no other process has.
uint64_t new_mark();

/// Marks this process and its descendants to come, in place of any earlier mark. Does nothing if
/// the hard limits forbid both places. Setting either limit afterwards may remove the mark.
void take_mark(uint64_t mark);
void drop_mark();

/// Kills every process with the mark but this one, and their descendants, and returns when they
/// can do nothing more. Returns how many there were. Reaps none.
unsigned end_marked_processes(uint64_t mark);

/// Tells a SIGKILL that the system sent for lack of memory from one that somebody did.
class MemoryKills {
 public:
  /// Whether the system has killed a process since this was made, or last asked.
  bool have_happened() {
    const uint64_t before = std::exchange(seen_, count());
    return seen_ > before;
  }

 private:
  static uint64_t count();

  uint64_t seen_ = count();
};

/// A process as it was when we looked.
struct Process {
  pid_t id = 0;
  pid_t parent = 0;
  pid_t group = 0;
  uint64_t started = 0;  ///< Tells it from a later process with the same id.
  uint64_t resident_bytes = 0;
  std::string name;
  bool is_running = false;  ///< On a core, or ready for one.
  bool is_over = false;     ///< It only waits to be reaped.
};

std::optional<Process> find_process(pid_t id);

/// False if it is gone or not ours to signal. Never reaches a later process with the same id.
bool send_signal(const Process& process, int signal);

/// This process's descendants, parents first, but for the `spared` and theirs. One that is forked
/// or orphaned meanwhile may be missed.
std::vector<Process> find_descendants(std::span<const pid_t> spared = {});

}  // namespace booth
