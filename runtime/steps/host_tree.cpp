#include "runtime/steps/host_tree.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <set>
#include <thread>

#include "spool/base/files.h"

namespace booth {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// From a line such as "Pss:   120 kB".
std::optional<uint64_t> bytes_in(const std::string& file, std::string_view label) {
  const Result<std::string> text = read_file(file);
  const size_t at = text ? text->find(label) : std::string::npos;
  if (at == std::string::npos) return std::nullopt;
  return std::strtoull(text->c_str() + at + label.size(), nullptr, 10) << 10;
}

}  // namespace

ProgramTree::ProgramTree() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  signal(SIGCHLD, SIG_DFL);  // If it were ignored, exit statuses would be lost.
  siginfo_t any{};
  if (waitid(P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT) != 0) return;
  for (const Process& process : find_descendants()) spared_.push_back(process.id);
}

void ProgramTree::plant(pid_t program) {
  program_ = program;
  is_empty_ = false;
}

void ProgramTree::reap() {
  int status = 0;
  rusage usage{};
  pid_t child = 0;
  while ((child = wait4(-1, &status, WNOHANG, &usage)) > 0) {
    if (std::erase(spared_, child) != 0) continue;
    if (child == program_ && !status_) status_ = status;
    peak_bytes_ = std::max(peak_bytes_, uint64_t(usage.ru_maxrss) << 10);
  }
  is_empty_ = child < 0 || (status_ && !spared_.empty() && find_descendants(spared_).empty());
}

uint64_t ProgramTree::peak_bytes() const {
  // Linux credits a program with the peak of the process that started it. The margin is for its
  // counters, which lag by some pages on each core.
  const uint64_t own = bytes_in("/proc/self/status", "\nVmHWM:").value_or(0);
  return peak_bytes_ > own + (1 << 20) ? peak_bytes_ : 0;
}

std::vector<Process> ProgramTree::living() const {
  std::vector<Process> processes = find_descendants(spared_);
  std::erase_if(processes, [](const Process& process) { return process.is_over; });
  return processes;
}

std::vector<Process> ProgramTree::pause() const {
  std::vector<Process> paused;
  std::set<pid_t> met;
  const Clock::time_point patience = Clock::now() + 100ms;
  while (true) {
    bool is_still = true;
    for (Process& process : living()) {
      const bool is_new = met.insert(process.id).second;
      is_still &= !is_new && !process.is_running;
      if (is_new && send_signal(process, SIGSTOP)) paused.push_back(std::move(process));
    }
    if (is_still || Clock::now() > patience) return paused;
    std::this_thread::sleep_for(100us);
  }
}

void ProgramTree::resume(const std::vector<Process>& paused) {
  // Children first, so that no parent sees one of them stopped.
  std::for_each(paused.rbegin(), paused.rend(),
                [](const Process& process) { send_signal(process, SIGCONT); });
}

void ProgramTree::kill() {
  if (is_empty_) return;
  const Clock::time_point patience = Clock::now() + 1s;
  while (!is_empty_ && Clock::now() < patience) {
    const std::vector<Process> processes = find_descendants(spared_);
    // No fork escapes a signal to the group, whose id is ours for as long as it has a member.
    if (std::ranges::count(processes, program_, &Process::group) != 0) killpg(program_, SIGKILL);
    for (const Process& process : processes) send_signal(process, SIGKILL);
    std::this_thread::sleep_for(200us);
    reap();
  }
  is_empty_ = true;
}

uint64_t proportional_bytes(const std::vector<Process>& processes) {
  uint64_t bytes = 0;
  for (const Process& process : processes) {
    bytes += bytes_in(fmt::format("/proc/{}/smaps_rollup", process.id), "\nPss:").value_or(0);
  }
  return bytes;
}

void forget_own_peak() {
  const Descriptor file(open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC));
  std::ignore = write(file.get(), "5", 1);
}

}  // namespace booth
