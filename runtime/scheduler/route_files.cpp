#include "runtime/scheduler/route_files.h"

#include <fcntl.h>

namespace booth {

Status RouteFiles::write(const Path& path, std::string_view text) {
  int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC;
  if (!begun_.contains(path)) {
    std::error_code reported_by_open;
    std::filesystem::create_directories(path.parent_path(), reported_by_open);
    flags |= O_TRUNC;
  }
  // A named pipe with no reader must fail, not stop every job.
  const Descriptor file(open(path.c_str(), flags | O_NONBLOCK, 0666));
  if (!file || fcntl(file.get(), F_SETFL, O_APPEND) != 0) return os_error("write " + path.string());
  begun_.insert(path);
  return write_all(file.get(), text, path.string());
}

}  // namespace booth
