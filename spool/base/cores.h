#pragma once

#include <sched.h>

namespace booth {

/// How many cores this process may run on.
inline unsigned usable_cores() {
  cpu_set_t cores;
  // The call fails only on a machine with more cores than the set holds.
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

}  // namespace booth
