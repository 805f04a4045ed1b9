#include "runtime/steps/host_spawn.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstring>

#include "runtime/data/input_file.h"

namespace booth {
namespace {

/// The child lives in our memory until it becomes the program, so it allocates nothing.
struct Birth {
  const HostCommand& command;
  std::vector<const char*> arguments;
  int out, err;
  std::span<const int> ignored_signals;
  pid_t parent = getpid();

  // What the child leaves for us.
  enum class Stage : uint8_t { descriptors, folder, program } stage = Stage::descriptors;
  int failure = 0;
  std::array<char, PATH_MAX> file;  // The one that the failure is about, if any.
};

bool is_searched_for(std::string_view program) {
  return !program.empty() && program.find('/') == std::string_view::npos;
}

/// Returns only if it fails, with errno.
int execute(Birth& birth, std::string_view folder) {
  const std::string& program = birth.command.words[0];
  if (folder.size() + program.size() + 2 > birth.file.size()) return ENAMETOOLONG;
  char* end = std::ranges::copy(folder, birth.file.data()).out;
  if (!folder.empty()) *end++ = '/';
  *std::ranges::copy(program, end).out = '\0';
  execve(birth.file.data(), const_cast<char**>(birth.arguments.data()),
         const_cast<char**>(birth.command.environment.data()));
  return errno;
}

/// As a shell does, it passes over a file that it may not run, and reports it if there is no other.
int search_and_execute(Birth& birth) {
  const std::string_view path = birth.command.search_path;
  std::optional<std::string_view> nearest;
  for (size_t start = 0, end = 0; start <= path.size(); start = end + 1) {
    end = std::min(path.find(':', start), path.size());
    const std::string_view folder = path.substr(start, end - start);
    const int failure = execute(birth, folder);
    if (failure == ENOEXEC || failure == E2BIG || failure == ENOMEM) return failure;
    if (!nearest && access(birth.file.data(), F_OK) == 0) nearest = folder;
  }
  if (nearest) return execute(birth, *nearest);
  birth.file[0] = '\0';
  return ENOENT;
}

bool set_descriptors(int out, int err) {
  // A process that was started with some of the three closed has its pipes in their places.
  if (err <= STDERR_FILENO) err = fcntl(err, F_DUPFD, 3);
  if (out <= STDERR_FILENO) out = fcntl(out, F_DUPFD, 3);
  if (dup2(out, STDOUT_FILENO) < 0 || dup2(err, STDERR_FILENO) < 0) return false;
  closefrom(3);
  close(STDIN_FILENO);
  return open("/dev/null", O_RDONLY) == STDIN_FILENO;
}

// glibc's sigaction refuses two signals that its posix_spawn leaves ignored, so these two ask the
// kernel. Its structure begins with the handler too, and all zeros mean the default action.
std::vector<int> find_ignored_signals() {
  std::vector<int> ignored;
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action{};
    syscall(SYS_rt_sigaction, number, nullptr, &action, NSIG / CHAR_BIT);
    if (action.sa_handler == SIG_IGN) ignored.push_back(number);
  }
  return ignored;
}

// `execve` resets those that are handled. Resetting all took a fifth of a step's own time.
void reset_signals(std::span<const int> ignored) {
  const struct sigaction usual{};
  for (const int number : ignored)
    syscall(SYS_rt_sigaction, number, &usual, nullptr, NSIG / CHAR_BIT);
  sigprocmask(SIG_SETMASK, &usual.sa_mask, nullptr);
}

int become_program(void* place) {
  Birth& birth = *static_cast<Birth*>(place);
  // In a group of its own, a script's `kill 0` spares the initiator.
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != birth.parent) return 1;
  reset_signals(birth.ignored_signals);
  if (set_descriptors(birth.out, birth.err)) {
    birth.stage = Birth::Stage::folder;
    if (chdir(birth.command.folder.c_str()) == 0) {
      birth.stage = Birth::Stage::program;
      errno =
          is_searched_for(birth.command.words[0]) ? search_and_execute(birth) : execute(birth, "");
    }
  }
  birth.failure = errno;
  return 1;
}

/// For a file that is there, although Linux says that it is not.
std::string missing_interpreter(const InputFile& file) {
  const Result<std::string> start = file.beginning(256);
  if (!start || !start->starts_with("#!")) return "the loader that it was linked for is missing";
  const std::string line = start->substr(0, start->find('\n'));
  if (line.ends_with('\r')) return "its #! line ends in a carriage return; save it with LF";
  return fmt::format("the interpreter of its line {} is missing", line);
}

std::string reason_for(const Birth& birth) {
  const HostCommand& command = birth.command;
  const char* const reason = strerrordesc_np(birth.failure);
  if (birth.stage == Birth::Stage::descriptors) return fmt::format("/dev/null: {}", reason);
  if (birth.stage == Birth::Stage::folder) {
    return fmt::format("cannot enter the deck's folder {}: {}", command.folder, reason);
  }
  if (birth.failure == E2BIG) return "its arguments and environment are longer than Linux allows";
  if (birth.file[0] == '\0') {
    const std::string& name = command.words[0];
    if (is_searched_for(name) && access((command.folder + "/" + name).c_str(), F_OK) == 0) {
      return fmt::format("it is not in PATH; for the one beside the deck, write ./{}", name);
    }
    return fmt::format("it is not in PATH, which is {}", command.search_path);
  }
  const std::string path = (Path(command.folder) / birth.file.data()).lexically_normal();
  if (birth.failure == ENOEXEC) {
    return fmt::format("{} is no program for this machine, and has no #! line", path);
  }
  if (birth.failure == ENOENT) {
    if (const Result<InputFile> file = InputFile::open(path)) return missing_interpreter(*file);
  }
  return fmt::format("{}: {}", path, reason);
}

}  // namespace

Result<SpawnedProgram> spawn_program(const HostCommand& command, int out, int err) {
  static const std::vector<int> ignored_signals = find_ignored_signals();
  Birth birth{command, {}, out, err, ignored_signals};
  for (const std::string& word : command.words) birth.arguments.push_back(word.c_str());
  birth.arguments.push_back(nullptr);
  // Nothing is copied, so the cost is the same however much memory the job holds.
  alignas(16) std::array<char, 64 << 10> stack;
  int handle = -1;
  const pid_t id = clone(become_program, stack.data() + stack.size(),
                         CLONE_VM | CLONE_VFORK | CLONE_PIDFD | SIGCHLD, &birth, &handle);
  if (id < 0) return os_error("make a process");
  return SpawnedProgram{id, Descriptor(handle), birth.failure == 0 ? "" : reason_for(birth)};
}

}  // namespace booth
