#pragma once

#include "compiler/module/channel.h"

namespace booth {

/// Answers each request in a process of its own, until every client has gone. If that process
/// dies, its client is told how; if the client goes first, the process is ended. Expects the
/// descriptors that channel.h names.
Status serve(Answer (*answer)(const Request&));

}  // namespace booth
