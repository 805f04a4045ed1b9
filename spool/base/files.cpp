#include "spool/base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "spool/base/file_draft.h"

namespace booth {

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Result<std::string> read_file(const Path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) return os_error("read " + path.string());
  // Pipes and /proc report no size, so the size is only a first guess.
  std::string bytes(status.st_size + 4096, '\0');
  size_t filled = 0;
  while (true) {
    if (filled == bytes.size()) bytes.resize(2 * filled);
    const ssize_t count = read(file.get(), bytes.data() + filled, bytes.size() - filled);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return os_error("read " + path.string());
    if (count > 0) filled += count;
  }
  bytes.resize(filled);
  return bytes;
}

Status write_all(int descriptor, std::string_view bytes, std::string_view what) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return os_error(fmt::format("write {}", what));
    if (count > 0) bytes.remove_prefix(count);
  }
  return {};
}

Status replace_file(const Path& path, std::string_view bytes, Durability durability) {
  const auto write = [&](int draft, std::string_view what) {
    return write_all(draft, bytes, what);
  };
  return replace_file_by(path, write, durability);
}

Status replace_file_by(const Path& path, const std::function<Status(int, std::string_view)>& write,
                       Durability durability) {
  std::error_code reported_by_open;
  std::filesystem::create_directories(path.parent_path(), reported_by_open);
  const std::string draft = fmt::format("{}.{}.part", path.string(), gettid());
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) return os_error("write " + path.string());
  Status status = write(file.get(), path.string());
  if (status && ((durability == Durability::synced && fdatasync(file.get()) != 0) ||
                 rename(draft.c_str(), path.c_str()) != 0)) {
    status = os_error("write " + path.string());
  }
  if (!status) unlink(draft.c_str());
  return status;
}

Path program_folder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

}  // namespace booth
