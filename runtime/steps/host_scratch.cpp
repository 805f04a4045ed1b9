#include "runtime/steps/host_scratch.h"

#include <cerrno>
#include <cstdlib>

namespace booth {

HostScratch::~HostScratch() {
  std::error_code left_for_the_scheduler;
  if (!folder_.empty()) std::filesystem::remove_all(folder_, left_for_the_scheduler);
}

Result<std::string> HostScratch::path_of(std::string_view name) {
  if (folder_.empty()) {
    std::error_code failure;
    std::filesystem::create_directories(parent_, failure);
    std::string pattern = std::filesystem::absolute(parent_ / "step-XXXXXX");
    if (failure) errno = failure.value();
    if (failure || mkdtemp(pattern.data()) == nullptr) {
      return os_error("make a folder in " + parent_.string());
    }
    folder_ = std::move(pattern);
  }
  return fmt::format("{}/{}", folder_, name);
}

}  // namespace booth
