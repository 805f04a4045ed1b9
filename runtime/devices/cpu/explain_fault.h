#pragma once

#include <map>

#include "runtime/devices/cpu/block_runner.h"

namespace booth {

struct NamedMemory {
  std::string name;
  GuardedMemory memory;
};

/// A device's buffers, by address.
using BufferMap = std::map<uint64_t, NamedMemory>;

Fault explain_interruption(const Interruption& interruption, const BufferMap& buffers,
                           const BlockRunner& runner);

/// The fault of a launch that ran to its end but wrote into the padding around some memory.
std::optional<Fault> find_stray_write(const BufferMap& buffers, const BlockRunner& runner);

}  // namespace booth
