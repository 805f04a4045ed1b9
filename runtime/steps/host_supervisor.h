#pragma once

#include "runtime/steps/host_command.h"

namespace booth {

struct ProgramEnd {
  enum class Cause : uint8_t { itself, not_started, time, region, cancel, output };
  Cause cause = Cause::itself;
  int status = 0;        ///< From wait, if it ended by itself.
  std::string refusal;   ///< Why it was not started.
  uint64_t bytes = 0;    ///< The memory that passed the region.
  std::string out, err;  ///< The last of what it printed.
};

inline std::optional<uint64_t> region_of(const Step& step, const Job& job) {
  return step.region_bytes ? step.region_bytes : job.region_bytes;
}

/// Runs the program, streams its output and keeps its limits. On return, none of the processes that
/// came of it is left. What a user should know is added to `notes`, in lines.
Result<ProgramEnd> supervise(const HostCommand& command, std::optional<uint64_t> region_bytes,
                             Workspace& work, std::string& notes);

}  // namespace booth
