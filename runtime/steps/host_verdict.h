#pragma once

#include "runtime/steps/host_supervisor.h"

namespace booth {

/// Gives the report its return code or abend, its summary and its cause. Returns whether the
/// program ended with an exit status.
bool report_program_end(const ProgramEnd& end, const HostStep& action, const Step& step,
                        const Workspace& work, StepReport& report);

}  // namespace booth
