#include "runtime/steps/host_verdict.h"

#include <sys/wait.h>

#include <algorithm>
#include <cctype>
#include <csignal>
#include <cstring>

#include "spool/base/memory_budget.h"
#include "spool/base/text.h"

namespace booth {
namespace {

constexpr size_t lines_in_cause = 10;
constexpr size_t characters_in_cause = 300;
constexpr size_t characters_in_summary = 100;

/// As a terminal would have shown it, without colours or anything else that could steer one.
std::string plain(std::string_view line, size_t most_characters) {
  line.remove_prefix(line.rfind('\r') + 1);
  std::string text;
  for (size_t characters = 0; !line.empty() && characters < most_characters;) {
    size_t bytes = character_bytes(line);
    if (line.starts_with("\x1b[")) {
      bytes = std::min(line.find_first_not_of("0123456789;?", 2), line.size() - 1) + 1;
    } else {
      const bool is_control = std::iscntrl(line[0] & 0xFF) != 0;
      text += line[0] == '\t' ? " " : bytes == 0 || is_control ? "?" : line.substr(0, bytes);
      ++characters;
    }
    line.remove_prefix(std::max<size_t>(bytes, 1));
  }
  return line.empty() ? text : text + "...";
}

/// Removes the last line that is not blank, and returns it.
std::string_view take_last_line(std::string_view& text) {
  text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  const std::string_view line = text.substr(text.rfind('\n') + 1);
  text.remove_suffix(line.size());
  return line;
}

std::string last_line(std::string_view first_choice, std::string_view second_choice) {
  const std::string_view line = take_last_line(first_choice);
  return plain(line.empty() ? take_last_line(second_choice) : line, characters_in_summary);
}

std::string last_lines(std::string_view text) {
  std::string lines;
  for (size_t count = 0; count < lines_in_cause; ++count) {
    const std::string_view line = take_last_line(text);
    if (line.empty()) break;
    lines.insert(0, fmt::format("  {}\n", plain(line, characters_in_cause)));
  }
  return lines;
}

std::string with_last_words(const std::string& message, const ProgramEnd& end) {
  const std::string errors = last_lines(end.err);
  return fmt::format("{}\n{}", message, errors.empty() ? last_lines(end.out) : errors);
}

std::string signal_name(int signal) {
  const char* const name = sigabbrev_np(signal);
  return name != nullptr ? fmt::format("SIG{}", name) : fmt::format("signal {}", signal);
}

const char* abend_code(int signal) {
  switch (signal) {
    case SIGILL: return "S0C1";
    case SIGSEGV:
    case SIGBUS: return "S0C4";
    case SIGFPE: return "S0C9";
    case SIGXCPU: return "S322";
    case SIGXFSZ: return "SB37";
    default: return "SEC6";
  }
}

/// Bash says "STEP: line 3:  4711 Segmentation fault  ./program" in the user's language, so we look
/// for the two numbers. Of SIGTERM it gives only the description, as other shells do of any signal.
bool tells_of_signal(std::string_view line, int signal) {
  const char* const description = sigdescr_np(signal);
  if (description != nullptr && line.starts_with(description)) return true;
  for (size_t colon = line.find(": ", 1); colon != std::string_view::npos;
       colon = line.find(": ", colon + 1)) {
    const size_t id = line.find_first_not_of(' ', colon + 1);
    const size_t end = line.find_first_not_of("0123456789", id);
    const bool has_id = end != std::string_view::npos && end > id && line[end] == ' ';
    if (has_id && std::isdigit(line[colon - 1] & 0xFF) != 0) return true;
  }
  return false;
}

/// The signal that a script's exit status would stand for.
int signal_behind(int exit_status) {
  return exit_status > 128 && exit_status < 128 + NSIG ? exit_status - 128 : 0;
}

/// Bash exits with 128 + N both when a command died of signal N and when it was told to, but only
/// in the first case has it said something.
int fatal_signal(const ProgramEnd& end, const HostStep& action) {
  if (WIFSIGNALED(end.status)) return WTERMSIG(end.status);
  const int signal = action.script ? signal_behind(WEXITSTATUS(end.status)) : 0;
  if (signal == 0) return 0;
  const auto tells = [&](std::string_view line) { return tells_of_signal(line, signal); };
  const bool told = std::ranges::any_of(lines_of(end.err), tells) ||
                    std::ranges::any_of(lines_of(end.out), tells);
  return told ? signal : 0;
}

void report_exit(const ProgramEnd& end, const HostStep& action, const std::string& program,
                 StepReport& report) {
  const int status = WEXITSTATUS(end.status);
  if (status == 0) {
    report.end.summary = last_line(end.out, end.err);
    if (report.end.summary.empty()) report.end.summary = program + " printed nothing";
    return;
  }
  std::string message = fmt::format("BTH0801E {} ended with exit status {}", program, status);
  if (action.script && signal_behind(status) != 0) {
    message += fmt::format(", which bash also gives for {}", signal_name(signal_behind(status)));
  }
  report.end_with(status, with_last_words(message, end));
  const std::string words = last_line(end.err, end.out);
  report.end.summary = fmt::format("exit status {}{}{}", status, words.empty() ? "" : ": ", words);
}

}  // namespace

bool report_program_end(const ProgramEnd& end, const HostStep& action, const Step& step,
                        const Workspace& work, StepReport& report) {
  using Cause = ProgramEnd::Cause;
  const std::string program =
      action.script ? "the script" : plain(action.words[0], characters_in_summary);
  const auto abend = [&](const char* code, const std::string& message) {
    report.abend(code, with_last_words(message, end));
    return false;
  };
  switch (end.cause) {
    case Cause::not_started:
      return abend("S806", fmt::format("BTH0802E cannot start {}: {}",
                                       action.script ? "bash" : program, end.refusal));
    case Cause::time: return abend("S322", overrun_cause(work.clock.limit(), false));
    case Cause::region:
      return abend(
          "S878",
          fmt::format("BTH0803E {} used {} of memory, more than its `region` of {}", program,
                      memory_text(end.bytes), memory_text(*region_of(step, work.job))));
    case Cause::cancel:
      return abend("S222", fmt::format("BTH0804E the job was cancelled while {} ran", program));
    case Cause::output: return false;  // Whoever refused the output knows why.
    case Cause::itself: break;
  }
  if (const int signal = fatal_signal(end, action)) {
    const bool for_memory = signal == SIGKILL && work.facilities.memory_kills.have_happened();
    return abend(for_memory ? "S878" : abend_code(signal),
                 fmt::format("BTH0805E {}{} was killed by {}{}",
                             action.script ? "a command of " : "", program, signal_name(signal),
                             for_memory ? ", because the system ran out of memory" : ""));
  }
  report_exit(end, action, program, report);
  return true;
}

}  // namespace booth
