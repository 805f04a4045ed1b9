#include "spool/report/report_file.h"

#include <fcntl.h>
#include <unistd.h>

namespace booth {

bool ReportFile::is_stream(const Path& path) {
  std::error_code missing;
  // These name a descriptor, which may be of a plain file that has other writers.
  const Path folder = path.parent_path();
  return std::filesystem::is_other(path, missing) || folder == "/dev" || folder == "/dev/fd" ||
         folder == "/proc/self/fd";
}

ReportFile::ReportFile(const Path& path) : path_(path) {
  std::error_code reported_by_open;
  if (is_stream(path) || std::filesystem::is_directory(path, reported_by_open)) {
    file_ = Descriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  } else {
    // A symbolic link stays one.
    if (Path real = std::filesystem::canonical(path, reported_by_open); !real.empty()) path_ = real;
    std::filesystem::create_directories(path_.parent_path(), reported_by_open);
    draft_ = fmt::format("{}.{}.part", path_.string(), getpid());
    file_ = Descriptor(open(draft_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  }
  if (!file_) status_ = os_error("write " + path.string());
}

ReportFile::~ReportFile() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

void ReportFile::write(std::string_view text) {
  held_ += text;
  if (held_.size() >= size_t{64} << 10) drain();
}

void ReportFile::drain() {
  if (status_) status_ = write_all(file_.get(), held_, path_.string());
  held_.clear();
}

Status ReportFile::finish() {
  drain();
  if (!status_ || draft_.empty()) return status_;
  if (fdatasync(file_.get()) != 0 || rename(draft_.c_str(), path_.c_str()) != 0) {
    return os_error("write " + path_.string());
  }
  draft_.clear();
  return {};
}

}  // namespace booth
