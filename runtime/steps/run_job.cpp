#include "runtime/steps/run_job.h"

#include <unistd.h>

#include <algorithm>
#include <new>

#include "runtime/deck/deck.h"
#include "runtime/steps/workspace.h"

namespace booth {
namespace {

bool sysprint_is_validated(const Step& step, const Job& job) {
  return std::ranges::any_of(job.steps, [&](const Step& other) {
    const auto* validate = std::get_if<ValidateStep>(&other.action);
    return validate != nullptr && validate->subject.step == step.name &&
           std::holds_alternative<TextExpectation>(validate->expect);
  });
}

void perform_step(const Step& step, Workspace& work, StepReport& report) {
  try {
    const Status status = std::visit(
        [&](const auto& action) -> Status {
          if constexpr (requires { perform(action, step, work, report); })
            return perform(action, step, work, report);
          bug("the reader refuses this verb");
        },
        step.action);
    if (status) return;
    report.print_message(status.error().message);
    report.end_with(rc_error, status.error().message);
  } catch (const std::bad_alloc&) {
    report.abend("S878", "BTH0531E the step ran out of memory");
  }
}

StepReport run_step(const Step& step, Workspace& work) {
  StepReport report{.end = {.rc = 0}};
  work.clock.start_step(step);
  work.stream = [&](std::string_view dd, std::string_view text) {
    report.outputs.push_back({std::string(dd), "", std::string(text)});
    return true;
  };
  perform_step(step, work, report);
  if (report.end.abend.empty() && work.clock.has_run_out()) {
    report.abend("S322", overrun_cause(work.clock.limit(), false));
  }
  report.end.failed = !report.end.rc || *report.end.rc > step.maxrc;
  if (!report.end.failed) report.end.cause.clear();
  if (sysprint_is_validated(step, work.job))
    work.texts[{step.name, "SYSPRINT"}] = report.sysprint();
  for (const BufferName& name : step.released) work.buffers.erase(name);
  report.end.seconds = work.clock.end_step();
  return report;
}

}  // namespace

void run_job(const Job& job, Compiler& compiler, const CoreGate& gate, const Send& send) {
  send(JobStarted{deck_text(job)});
  StepClock clock(job, gate, send);
  Facilities facilities{
      compiler, gate, {}, fmt::format("/tmp/booth-{}", getpid()), uint64_t(getpid())};
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
  Workspace work{job, 0, facilities, clock, environment};
  for (const Step& step : job.steps) {
    StepReport report = run_step(step, work);
    const bool failed = report.end.failed;
    send(std::move(report));
    // The process is about to end, which frees the device more safely than its own code could.
    if (failed || &step == &job.steps.back()) {
      std::ignore = facilities.device.release();
      return;
    }
  }
}

}  // namespace booth
