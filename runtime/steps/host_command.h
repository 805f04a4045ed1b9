#pragma once

#include <list>

#include "runtime/steps/host_scratch.h"
#include "runtime/steps/workspace.h"

namespace booth {

/// What to start for an `exec` or `shell` step. It refers to the workspace's environment.
struct HostCommand {
  std::vector<std::string> words;
  std::string folder;
  std::string search_path;
  std::vector<const char*> environment;  ///< Each "NAME=VALUE", and then null.
  std::list<std::string> added;          ///< Holds those that are not the submitter's.
};

/// `files` are the step's DD_ variables. What a user should know is added to `notes`, in lines.
Result<HostCommand> host_command(const HostStep& action, const Step& step, const Workspace& work,
                                 const std::vector<Symbol>& files, HostScratch& scratch,
                                 std::string& notes);

}  // namespace booth
