#pragma once

#include <sys/types.h>

#include <vector>

#include "spool/base/files.h"

namespace booth {

/// The living processes that have this BOOTH_HOME in their environment, and whose name starts so:
/// booth's own, and those that its steps started.
std::vector<pid_t> processes_of(const Path& home, std::string_view name = "");

/// A process that nobody has reaped yet counts as gone.
bool is_gone(pid_t process);

}  // namespace booth
