#include "compiler/driver/server.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <map>

namespace booth {
namespace {

using Answerer = Answer (*)(const Request&);

void tell(const Descriptor& connection, const std::string& text) {
  send(connection.get(), text.data(), text.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

/// Sets a soft limit to `wanted`, or as near as the hard limit allows.
void set_limit(decltype(RLIMIT_CORE) resource, rlim_t wanted) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0) return;
  limit.rlim_cur = std::min(wanted, limit.rlim_max);
  setrlimit(resource, &limit);
}

[[noreturn]] void work(pid_t server, int connection, Answerer answer) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != server) _exit(1);
  dup2(connection, STDERR_FILENO);
  dup2(STDOUT_FILENO, control_descriptor);
  closefrom(STDERR_FILENO + 1);
  const Result<Request> request = read_request(STDERR_FILENO);
  if (!request) fmt::print(stderr, "{}\n", request.error().message);
  _exit(request && write_answer(STDERR_FILENO, answer(*request)) ? 0 : 1);
}

class Workers {
 public:
  explicit Workers(Answerer answer) : answer_(answer) {}

  void start(Descriptor connection) {
    const pid_t server = getpid();
    const pid_t worker = fork();
    if (worker == 0) work(server, connection.get(), answer_);
    if (worker < 0) return tell(connection, os_error("start a process").message);
    connections_.emplace(worker, std::move(connection));
  }

  /// A hang-up is always reported, so these ask for no event.
  void add_watches(std::vector<pollfd>& watches) const {
    for (const auto& [worker, connection] : connections_) watches.push_back({connection.get()});
  }

  void abandon(int hung_up) {
    for (auto& [worker, connection] : connections_) {
      if (connection.get() != hung_up) continue;
      kill(worker, SIGKILL);
      connection = {};
    }
  }

  void reap() {
    int status = 0;
    for (pid_t worker = 0; (worker = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (WIFSIGNALED(status)) {
        tell(connections_[worker], fmt::format("booth-cc died of signal {} ({})", WTERMSIG(status),
                                               sigdescr_np(WTERMSIG(status))));
      }
      connections_.erase(worker);
    }
  }

  void end_all() {
    for (const auto& [worker, connection] : connections_) kill(worker, SIGKILL);
    while (wait(nullptr) > 0) {
    }
  }

 private:
  Answerer answer_;
  std::map<pid_t, Descriptor> connections_;
};

}  // namespace

Status serve(Answerer answer) {
  set_limit(RLIMIT_CORE, 0);
  set_limit(RLIMIT_NOFILE, 65536);
  // Clang recurses over expressions, and generated ones are long. Linux leaves 128 MiB to grow
  // into.
  set_limit(RLIMIT_STACK, 120 << 20);
  sigset_t child_ended;
  sigemptyset(&child_ended);
  sigaddset(&child_ended, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child_ended, nullptr);
  const Descriptor endings(signalfd(-1, &child_ended, SFD_NONBLOCK));
  if (!endings) return os_error("watch for processes that end");

  Workers workers(answer);
  Descriptor first(dup(first_connection_descriptor));
  dup2(STDOUT_FILENO, first_connection_descriptor);
  workers.start(std::move(first));
  while (true) {
    std::vector<pollfd> watches{{control_descriptor, POLLIN}, {endings.get(), POLLIN}};
    workers.add_watches(watches);
    if (TEMP_FAILURE_RETRY(poll(watches.data(), watches.size(), -1)) < 0) break;
    for (size_t i = 2; i < watches.size(); ++i) {
      if (watches[i].revents != 0) workers.abandon(watches[i].fd);
    }
    signalfd_siginfo ending{};
    if (read(endings.get(), &ending, sizeof ending) > 0) workers.reap();
    if (watches[0].revents != 0) {
      Descriptor connection = accept_connection(control_descriptor);
      if (!connection) break;
      workers.start(std::move(connection));
    }
  }
  workers.end_all();
  return {};
}

}  // namespace booth
