#pragma once

#include "runtime/cli/commands.h"
#include "runtime/scheduler/client.h"

// What `submit`, `restart` and `wait` share.
namespace booth {

/// Refuses, before anything runs, options that cannot be honoured.
std::optional<ExitStatus> refuse_unusable(const WaitArguments& arguments);

/// Hands the submission to the scheduler. Unless it is detached, waits and reports; a signal that
/// would end this process then cancels the jobs instead.
Result<ExitStatus> submit_and_report(const Home& home, const std::string& ticket,
                                     const WaitArguments& arguments);

/// Waits for the jobs, and reports them.
Result<ExitStatus> wait_and_report(const Home& home, const JobSelection& jobs,
                                   const WaitArguments& arguments);

}  // namespace booth
