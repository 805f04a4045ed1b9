#pragma once

#include "spool/store/home.h"

// How a command finds the spool's one scheduler. Whoever holds the lock file's `flock` is it, for
// life, and only the holder may replace the socket.
namespace booth {

/// A blocking socket to the scheduler, which is started if there is none.
Result<Descriptor> connect_or_start(const Home& home);

bool has_scheduler(const Home& home);

}  // namespace booth
