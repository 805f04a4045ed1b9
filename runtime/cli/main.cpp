#include "runtime/cli/commands.h"
#include "runtime/cli/terminal.h"
#include "runtime/scheduler/initiator.h"
#include "runtime/scheduler/scheduler.h"

int main(int count, char** words) {
  const std::string_view role = count > 1 ? words[1] : "";
  if (role == booth::scheduler_option) return booth::serve_as_scheduler({words + 2, words + count});
  if (role == booth::initiator_option) return booth::serve_as_initiator({words + 2, words + count});

  booth::Result<booth::ExitStatus> status = booth::run_command_line(count, words);
  if (status && (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)) {
    status = booth::os_error("write the standard output");
  }
  if (status) return static_cast<int>(*status);
  booth::put(fmt::format("booth: {}\n", status.error().message), stderr);
  return static_cast<int>(booth::ExitStatus::cannot_work);
}
