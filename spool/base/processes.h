#pragma once

#include <cstdint>

namespace booth {

// A mark is a number that a process hands to all its descendants, whatever they do to their
// session, parent or environment, and that outlives every one of booth's processes. It is kept as
// the soft RLIMIT_LOCKS, which Linux has not enforced since 2.4.

/// One that no other process has.
uint64_t new_mark();

/// Marks this process and its descendants to come, in place of any earlier mark.
void take_mark(uint64_t mark);
void drop_mark();

/// Kills every process with the mark but this one, and their descendants, and returns when they
/// can do nothing more. Returns how many there were.
unsigned end_marked_processes(uint64_t mark);

}  // namespace booth
