#pragma once

#include <span>

#include "spool/store/home.h"

namespace booth {

/// `booth --scheduler HOME` is started by a command, or by an older scheduler in its own place,
/// with the lock that makes it the spool's only one and the socket that it listens on.
inline constexpr const char* scheduler_option = "--scheduler";
inline constexpr int scheduler_lock = 3;
inline constexpr int scheduler_listener = 4;

/// Serves until it has been idle for a while. Returns the exit status.
int serve_as_scheduler(std::span<char* const> words);

}  // namespace booth
