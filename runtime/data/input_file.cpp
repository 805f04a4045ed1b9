#include "runtime/data/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "spool/base/spelling.h"

namespace booth {

Result<InputFile> InputFile::open(const std::string& path) {
  InputFile file;
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  file.descriptor_ = Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file.descriptor_ || fstat(file.descriptor_.get(), &status) != 0) {
    return os_error("read " + path);
  }
  if (!S_ISREG(status.st_mode)) return error("cannot read {}: it is not a regular file", path);
  file.path_ = path;
  file.size_ = status.st_size;
  return file;
}

Status InputFile::read(uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pread(descriptor_.get(), bytes.data(), bytes.size(), offset);
    if (count == 0) return error("cannot read {}: it ends too soon", path_);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return os_error("read " + path_);
    bytes = bytes.subspan(count);
    offset += count;
  }
  return {};
}

Result<std::string> InputFile::beginning(uint64_t limit) const {
  std::string text(std::min(limit, size_), '\0');
  BOOTH_TRY(read(0, std::as_writable_bytes(std::span(text))));
  return text;
}

std::optional<DataFormat> data_format(std::string_view path) {
  const std::string extension = lower_case(path.substr(std::min(path.rfind('.'), path.size())));
  if (extension == ".npy") return DataFormat::npy;
  if (extension == ".npz") return DataFormat::npz;
  if (extension == ".csv") return DataFormat::csv;
  if (extension == ".tsv") return DataFormat::tsv;
  if (extension == ".bin") return DataFormat::bin;
  return std::nullopt;
}

}  // namespace booth
