#include "spool/base/processes.h"

#include <dirent.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <csignal>
#include <set>
#include <thread>

#include "spool/base/files.h"

namespace booth {
namespace {

constexpr std::array mark_limits = {RLIMIT_LOCKS, RLIMIT_RTTIME};
constexpr uint64_t least_mark = uint64_t{1} << 62;

bool has_mark(pid_t id, uint64_t mark) {
  return std::ranges::any_of(mark_limits, [&](auto resource) {
    rlimit limit{};
    return prlimit(id, resource, nullptr, &limit) == 0 && limit.rlim_cur == mark;
  });
}

/// The entries of a folder of /proc that are numbers.
std::vector<pid_t> ids_in(const std::string& folder) {
  std::vector<pid_t> ids;
  DIR* const entries = opendir(folder.c_str());
  if (entries == nullptr) return ids;
  while (const dirent* entry = readdir(entries)) {
    const std::string_view name = entry->d_name;
    pid_t id = 0;
    if (std::from_chars(name.begin(), name.end(), id).ec == std::errc()) ids.push_back(id);
  }
  closedir(entries);
  return ids;
}

/// One for each word; 0 for a word that is no natural number.
std::vector<uint64_t> numbers_in(std::string_view words) {
  std::vector<uint64_t> numbers;
  while (!words.empty()) {
    std::from_chars(words.begin(), words.end(), numbers.emplace_back());
    words.remove_prefix(std::min(words.find(' '), words.size() - 1) + 1);
  }
  return numbers;
}

/// Where the kernel keeps no lists of children, these are all the processes there are.
std::vector<pid_t> possible_children(pid_t parent) {
  static const bool has_lists = access("/proc/thread-self/children", R_OK) == 0;
  if (!has_lists) return ids_in("/proc");
  std::vector<pid_t> children;
  for (const pid_t thread : ids_in(fmt::format("/proc/{}/task", parent))) {
    const auto list = read_file(fmt::format("/proc/{}/task/{}/children", parent, thread));
    if (!list) continue;
    for (const uint64_t id : numbers_in(*list)) children.push_back(pid_t(id));
  }
  return children;
}

std::optional<Process> look_again(const Process& process) {
  std::optional<Process> now = find_process(process.id);
  return now && now->started == process.started ? now : std::nullopt;
}

std::vector<Process> children_of(const Process& parent) {
  std::vector<Process> children;
  for (const pid_t id : possible_children(parent.id)) {
    std::optional<Process> child = find_process(id);
    if (child && child->parent == parent.id) children.push_back(*std::move(child));
  }
  // If its id has passed to a stranger meanwhile, these may be the stranger's.
  if (!children.empty() && !look_again(parent)) children.clear();
  return children;
}

/// Stops every process before it kills any. A stopped one forks no more, and its children are not
/// orphaned, which would hide those that have lost the mark.
class Hunt {
 public:
  explicit Hunt(uint64_t mark) : mark_(mark) {}

  unsigned run() {
    unsigned count = 0;
    for (stop_all(); !caught_.empty(); stop_all()) {
      count += caught_.size();
      for (const Process& process : caught_) send_signal(process, SIGKILL);
      await_deaths();
      caught_.clear();
    }
    return count;
  }

 private:
  void stop_all() {
    // On a busy machine, strangers end during every pass.
    constexpr int most_doubtful_passes = 20;
    for (int doubtful = 0; doubtful < most_doubtful_passes;) {
      const size_t known = met_.size();
      // One that has not stopped yet may be half way through a fork.
      const bool were_still = std::ranges::none_of(caught_, [](const Process& process) {
        const std::optional<Process> now = look_again(process);
        return now && now->is_running;
      });
      const bool saw_all = stop_marked();
      stop_descendants();
      if (met_.size() > known) continue;
      if (were_still && saw_all) return;
      ++doubtful;
      if (!were_still) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  /// False if a process ended before we could ask it, for it may have left a child.
  bool stop_marked() {
    bool saw_all = true;
    const std::vector<pid_t> ids = ids_in("/proc");
    // The newest first, as they are the likeliest to move on.
    for (auto id = ids.rbegin(); id != ids.rend(); ++id) {
      errno = 0;
      if (*id == self_ || !has_mark(*id, mark_)) {
        saw_all &= errno != ESRCH;
        continue;
      }
      // Asked again, so that the mark and the starting time are surely of one process.
      const std::optional<Process> process = find_process(*id);
      if (process && has_mark(*id, mark_)) {
        stop(*process);
      } else {
        saw_all = false;
      }
    }
    return saw_all;
  }

  void stop_descendants() {
    if (has_mark(self_, mark_)) {
      for (const Process& process : find_descendants()) stop(process);
    }
    for (size_t done = 0; done < caught_.size();) {
      for (const Process& child : children_of(caught_[done++])) stop(child);
    }
  }

  void stop(const Process& process) {
    if (process.id == self_ || !met_.emplace(process.id, process.started).second) return;
    if (!process.is_over && send_signal(process, SIGSTOP)) caught_.push_back(process);
  }

  // One that hangs in a driver or a file system will never run its own code again either.
  void await_deaths() const {
    const auto patience = std::chrono::steady_clock::now() + std::chrono::seconds(2);
    for (const Process& process : caught_) {
      while (std::chrono::steady_clock::now() < patience) {
        const std::optional<Process> now = look_again(process);
        if (!now || now->is_over) break;
        std::this_thread::sleep_for(std::chrono::microseconds(200));
      }
    }
  }

  uint64_t mark_;
  pid_t self_ = getpid();
  std::set<std::pair<pid_t, uint64_t>> met_;
  std::vector<Process> caught_;
};

}  // namespace

uint64_t new_mark() {
  uint64_t bits = 0;
  BOOTH_ASSERT(TEMP_FAILURE_RETRY(getrandom(&bits, sizeof bits, 0)) == sizeof bits);
  return least_mark + bits % (least_mark - 1);
}

void take_mark(uint64_t mark) {
  drop_mark();
  for (const auto resource : mark_limits) {
    rlimit limit{};
    getrlimit(resource, &limit);
    limit.rlim_cur = mark;
    if (setrlimit(resource, &limit) == 0) return;
  }
}

void drop_mark() {
  for (const auto resource : mark_limits) {
    rlimit limit{};
    getrlimit(resource, &limit);
    if (limit.rlim_cur < least_mark || limit.rlim_cur == limit.rlim_max) continue;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(resource, &limit);
  }
}

uint64_t MemoryKills::count() {
  constexpr std::string_view label = "\noom_kill ";
  const Result<std::string> counters = read_file("/proc/vmstat");
  const size_t at = counters ? counters->find(label) : std::string::npos;
  return at == std::string::npos ? 0 : std::strtoull(&(*counters)[at + label.size()], nullptr, 10);
}

unsigned end_marked_processes(uint64_t mark) {
  // Any other number may be a limit that a stranger really has.
  if (mark < least_mark || mark >= 2 * least_mark - 1) return 0;
  return Hunt(mark).run();
}

std::optional<Process> find_process(pid_t id) {
  const Result<std::string> line = read_file(fmt::format("/proc/{}/stat", id));
  if (!line) return std::nullopt;
  // The name stands in brackets, and may hold anything.
  const size_t open = line->find('('), close = line->rfind(") ");
  if (close == std::string::npos) return std::nullopt;
  const std::vector<uint64_t> numbers = numbers_in(std::string_view(*line).substr(close + 2));
  // As proc(5) numbers them.
  const auto field = [&](size_t number) {
    return number - 3 < numbers.size() ? numbers[number - 3] : 0;
  };
  const char state = (*line)[close + 2];
  return Process{.id = id,
                 .parent = pid_t(field(4)),
                 .group = pid_t(field(5)),
                 .started = field(22),
                 .resident_bytes = field(24) * getpagesize(),
                 .name = line->substr(open + 1, close - open - 1),
                 .is_running = state == 'R',
                 // The state is the first thread's, which the others may outlive.
                 .is_over = (state == 'Z' || state == 'X') && field(20) <= 1};
}

bool send_signal(const Process& process, int signal) {
  // The handle stays with whichever process had the id, and then we check which that was.
  const Descriptor handle(int(syscall(SYS_pidfd_open, process.id, 0)));
  if (!look_again(process)) return false;
  if (!handle) return kill(process.id, signal) == 0;  // Linux before 5.3.
  return syscall(SYS_pidfd_send_signal, handle.get(), signal, nullptr, 0) == 0;
}

std::vector<Process> find_descendants(std::span<const pid_t> spared) {
  std::vector<Process> found;
  const auto add_children = [&](const Process& parent) {
    for (Process& child : children_of(parent)) {
      if (std::ranges::find(spared, child.id) == spared.end()) found.push_back(std::move(child));
    }
  };
  if (const std::optional<Process> self = find_process(getpid())) add_children(*self);
  for (size_t done = 0; done < found.size();) add_children(found[done++]);
  return found;
}

}  // namespace booth
