#include "runtime/steps/host_files.h"
#include "runtime/steps/host_verdict.h"

namespace booth {
namespace {

bool is_accepted(int rc, const Step& step) {
  const ExpectedEnd& expected = step.control.expected;
  return rc == 0 || (expected.rc ? rc == expected.rc : rc <= step.maxrc);
}

}  // namespace

Status perform(const HostStep& action, const Step& step, Workspace& work, StepReport& report) {
  HostScratch scratch(work.facilities.scratch_folder);
  HostFiles files(action, step, work, report, scratch);
  const HostCommand command = BOOTH_TRY(host_command(action, step, work, BOOTH_TRY(files.prepare()),
                                                     scratch, report.system_messages));
  const ProgramEnd end =
      BOOTH_TRY(supervise(command, region_of(step, work.job), work, report.system_messages));
  // What a failed program has written may be anything, and its own code says more than RC 12.
  if (!report_program_end(end, action, step, work, report) || !is_accepted(*report.end.rc, step) ||
      action.files.empty()) {
    return {};
  }
  work.clock.end_program();
  return files.collect();
}

}  // namespace booth
