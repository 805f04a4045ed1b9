#pragma once

#include "runtime/cli/commands.h"

namespace booth {

struct PurgeArguments {
  std::vector<std::string> jobs;
  std::optional<std::string> older_than;
  std::optional<std::string> keep_size;
  bool all = false;
  bool dry_run = false;
  bool json = false;
};

Result<ExitStatus> purge_command(const PurgeArguments& arguments);

}  // namespace booth
