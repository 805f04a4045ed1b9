#pragma once

#include "spool/base/files.h"

namespace booth {

/// Forks the keeper and returns the control socket of channel.h. The keeper is a small process
/// that starts `program` when a request arrives, and again if it has died. It is nobody's child,
/// holds none of the caller's descriptors, and ends when every copy of the socket is closed.
Result<Descriptor> start_keeper(const Path& program);

}  // namespace booth
