#pragma once

#include "runtime/devices/cpu/block_runner.h"

namespace booth {

struct NamedMemory {
  std::string_view name;
  const GuardedMemory* memory = nullptr;
};

/// The memory that a launch has used.
struct LaunchMemory {
  std::vector<NamedMemory> buffers;
  std::vector<const GuardedMemory*> scratch;
};

Fault explain_interruption(const Interruption& interruption, const LaunchMemory& memory);

/// The fault of a launch that ran to its end but wrote into the padding around some memory.
std::optional<Fault> find_stray_write(const LaunchMemory& memory);

}  // namespace booth
