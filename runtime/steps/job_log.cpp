#include "runtime/steps/job_log.h"

#include <ctime>

#include "spool/base/text.h"

namespace booth {

std::string log_line(std::string_view message, WallTime time) {
  const int64_t milliseconds = time.time_since_epoch().count();
  const std::time_t seconds = milliseconds / 1000;
  std::tm parts{};
  localtime_r(&seconds, &parts);
  return fmt::format("{}-{:02}-{:02} {:02}:{:02}:{:02}.{:03} {}\n", parts.tm_year + 1900,
                     parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec,
                     milliseconds % 1000, message);
}

std::string result_text(const PastStep& step) {
  if (!step.end.abend.empty()) return "ABEND " + step.end.abend;
  return step.end.rc ? fmt::format("RC {}", *step.end.rc) : std::string(name_of(step.state));
}

std::string step_end_message(std::string_view name, const PastStep& step) {
  if (step.state == StepState::flushed) return fmt::format("BTH0503I step {} flushed", name);
  if (step.state == StepState::skipped) {
    return fmt::format("BTH0504I step {} skipped: {}", name, step.end.summary);
  }
  const char* remark = step.state == StepState::pending ? ", and is tried again"
                       : step.remains.was_expected      ? ", as expected"
                       : step.end.is_flaky()            ? ", on a retry: it is flaky"
                                                        : "";
  return fmt::format("BTH0502I step {} ended with {}{}{}", name, result_text(step),
                     step.end.seconds ? " in " + duration_text(*step.end.seconds) : "", remark);
}

std::string step_system_lines(std::string_view name, std::string_view verb,
                              std::string_view messages, const PastStep& step) {
  return fmt::format("BTH0510I step {} ({}) started\n{}BTH0519I step {} ended with {}: {}\n", name,
                     verb, messages, name, result_text(step), step.end.summary);
}

std::string job_end_lines(std::string_view title, const JobEnd& end, WallTime time) {
  const std::string code = !end.abend.empty() ? " " + end.abend
                           : end.maxcc        ? fmt::format(" with MAXCC {}", *end.maxcc)
                                              : "";
  return (end.cause.empty() ? "" : log_line(end.cause, time)) +
         log_line(fmt::format("BTH0509I {} ended: {}{}", title, name_of(end.outcome), code), time);
}

}  // namespace booth
