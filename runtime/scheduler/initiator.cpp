#include "runtime/scheduler/initiator.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "runtime/steps/step_clock.h"

namespace booth {
namespace {

// The device stops a kernel at its deadline and can say where it was; this is its time to do so.
constexpr std::chrono::seconds kernel_grace{2};

using FrameLength = uint64_t;

void send_frame(int pipe, const Message& message) {
  std::string frame(sizeof(FrameLength), '\0');
  wire::put(frame, message);
  const FrameLength length = frame.size() - sizeof length;
  std::memcpy(frame.data(), &length, sizeof length);
  if (!write_all(pipe, frame, "to the scheduler")) _exit(1);
}

/// Never returns or unwinds, so that nothing the scheduler had open, SQLite least of all, is closed
/// or flushed by the child.
[[noreturn]] void live_as_child(pid_t scheduler, int pipe,
                                const std::function<void(const Send&)>& work) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != scheduler) _exit(1);
  prctl(PR_SET_NAME, "booth-initiator");
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  work([pipe](const Message& message) { send_frame(pipe, message); });
  _exit(0);
}

Interruption death_by(int status, bool in_kernel) {
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  if (signal == SIGKILL) {
    return {"S878",
            "BTH0531E the job's process was killed (SIGKILL), as happens when memory runs out"};
  }
  const char* name = signal != 0 ? sigabbrev_np(signal) : nullptr;
  if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP) {
    return {"S222", fmt::format("BTH0532E the job was cancelled (SIG{})", name)};
  }
  const char* code = in_kernel                               ? "G0FF"
                     : signal == SIGSEGV || signal == SIGBUS ? "S0C4"
                     : signal == SIGFPE                      ? "S0C9"
                                                             : "S0C1";
  return {code, fmt::format("BTH0533E the job's process died ({}) {}",
                            name != nullptr ? fmt::format("SIG{}", name)
                                            : fmt::format("wait status {}", status),
                            in_kernel ? "while the kernel ran" : "outside any kernel")};
}

}  // namespace

Result<std::unique_ptr<Initiator>> Initiator::start(const std::function<void(const Send&)>& work) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return os_error("make a pipe for an initiator");
  Descriptor reading(ends[0]);
  const Descriptor writing(ends[1]);
  fcntl(reading.get(), F_SETFL, O_NONBLOCK);
  const pid_t scheduler = getpid();
  const pid_t child = fork();
  if (child < 0) return os_error("start an initiator");
  if (child == 0) live_as_child(scheduler, writing.get(), work);
  return std::make_unique<Initiator>(child, std::move(reading));
}

Initiator::~Initiator() {
  if (ended_) return;
  ::kill(process_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(process_, nullptr, 0));
}

void Initiator::receive() {
  std::array<char, 65536> bytes;
  const ssize_t count = TEMP_FAILURE_RETRY(read(pipe_.get(), bytes.data(), bytes.size()));
  if (count > 0) {
    partial_.append(bytes.data(), count);
    take_messages();
  } else if (count == 0 || errno != EAGAIN) {
    reap();
  }
}

void Initiator::take_messages() {
  std::string_view rest = partial_;
  for (FrameLength length = 0; rest.size() >= sizeof length;) {
    std::memcpy(&length, rest.data(), sizeof length);
    if (rest.size() - sizeof length < length) break;
    Result<Message> message = decode<Message>(rest.substr(sizeof length, length), "a message");
    rest.remove_prefix(sizeof length + length);
    if (!message) {
      kill_as_damaged();
    } else if (auto* watch = std::get_if<Watch>(&*message)) {
      watch_ = std::move(*watch);
    } else {
      watch_ = {};
      inbox.push_back({*std::move(message), wall_time_now()});
    }
  }
  partial_.erase(0, partial_.size() - rest.size());
}

void Initiator::reap() {
  // Only its end closes the pipe, unless a kernel went very wrong; the status is set by then.
  ::kill(process_, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(process_, &status, 0));
  ended_ = true;
  if (!interruption_) interruption_ = death_by(status, watch_.in_kernel);
}

Initiator::Clock::time_point Initiator::deadline() const {
  if (!watch_.deadline || interruption_) return Clock::time_point::max();
  const Clock::time_point deadline{Clock::duration(*watch_.deadline)};
  return watch_.in_kernel ? deadline + kernel_grace : deadline;
}

void Initiator::enforce_deadline(Clock::time_point now) {
  if (now < deadline()) return;
  kill({watch_.in_kernel ? "G002" : "S322", overrun_cause(watch_.limit, watch_.in_kernel)});
}

void Initiator::kill(Interruption reason) {
  if (interruption_) return;
  interruption_ = std::move(reason);
  ::kill(process_, SIGKILL);
}

void Initiator::kill_as_damaged() {
  kill({"G0FF",
        "BTH0533E the job's process sent a damaged report; a kernel may have overwritten it"});
}

}  // namespace booth
