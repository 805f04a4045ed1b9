#include "runtime/cli/commands.h"
#include "runtime/cli/terminal.h"

int main(int count, char** words) {
  booth::Result<booth::ExitStatus> status = booth::run_command_line(count, words);
  if (status && (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)) {
    status = booth::os_error("write the standard output");
  }
  if (status) return static_cast<int>(*status);
  booth::put(fmt::format("booth: {}\n", status.error().message), stderr);
  return static_cast<int>(booth::ExitStatus::cannot_work);
}
