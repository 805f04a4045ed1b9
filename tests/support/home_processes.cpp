#include "tests/support/home_processes.h"

#include "spool/base/processes.h"

namespace booth {

std::vector<pid_t> processes_of(const Path& home, std::string_view name) {
  const std::string marker = "BOOTH_HOME=" + home.string() + '\0';
  std::vector<pid_t> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto id = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    const std::optional<Process> process = id > 0 ? find_process(id) : std::nullopt;
    if (!process || process->is_over || !process->name.starts_with(name)) continue;
    const Result<std::string> environment = read_file(entry.path() / "environ");
    if (environment && environment->find(marker) != std::string::npos) found.push_back(id);
  }
  return found;
}

bool is_gone(pid_t process) {
  const std::optional<Process> found = find_process(process);
  return !found || found->is_over;
}

}  // namespace booth
