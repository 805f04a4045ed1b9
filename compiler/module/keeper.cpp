#include "compiler/module/keeper.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "compiler/module/channel.h"

// The caller may have had threads, so nothing after the first fork allocates memory.
namespace booth {
namespace {

void detach(int control) {
  setsid();  // Ctrl-C is for booth, which then closes the socket.
  prctl(PR_SET_NAME, "booth-cc-keeper");
  for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  dup2(control, control_descriptor);
  fcntl(control_descriptor, F_SETFD, 0);
  closefrom(1);
  // The lowest free numbers are 1 and 2.
  if (open("/dev/null", O_WRONLY) < 0 || dup(1) < 0 || chdir("/") != 0) _exit(1);
}

[[noreturn]] void become_compiler(const char* program, int connection) {
  dup2(connection, first_connection_descriptor);
  execl(program, program, "--serve", nullptr);
  for (const char* part : {"cannot start ", program, ": ", strerrordesc_np(errno)}) {
    send(connection, part, std::strlen(part), MSG_NOSIGNAL);
  }
  _exit(1);
}

// Each start uses up one request, so a compiler that cannot start is not tried without end.
[[noreturn]] void keep(const char* program) {
  while (Descriptor connection = accept_connection(control_descriptor)) {
    const pid_t compiler = fork();
    if (compiler == 0) become_compiler(program, connection.get());
    connection = {};
    if (compiler > 0) waitpid(compiler, nullptr, 0);
  }
  _exit(0);
}

}  // namespace

Result<Descriptor> start_keeper(const Path& program) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
    return os_error("make a socket for booth-cc");
  }
  Descriptor ours(ends[0]);
  const Descriptor theirs(ends[1]);
  // Forking twice spares the caller a child that it did not ask for and would have to reap.
  const pid_t parent = fork();
  if (parent < 0) return os_error("start booth-cc");
  if (parent == 0) {
    if (fork() != 0) _exit(0);
    detach(theirs.get());
    keep(program.c_str());
  }
  TEMP_FAILURE_RETRY(waitpid(parent, nullptr, 0));
  return ours;
}

}  // namespace booth
