#pragma once

#include <sys/types.h>

#include "runtime/steps/host_command.h"

namespace booth {

struct SpawnedProgram {
  pid_t id = 0;         ///< Of its process group too.
  Descriptor ended;     ///< Becomes readable when it ends. There is none before Linux 5.3.
  std::string refusal;  ///< If it is set, the child could not become the program, and just ends.
};

/// Starts a child that reads /dev/null, writes to `out` and `err`, has no other descriptor and no
/// blocked or ignored signal, and is killed if the calling thread ends. The caller reaps it.
Result<SpawnedProgram> spawn_program(const HostCommand& command, int out, int err);

}  // namespace booth
