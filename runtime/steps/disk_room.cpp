#include "runtime/steps/disk_room.h"

#include <sys/resource.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cerrno>

namespace booth {
namespace {

constexpr uint64_t bytes_between_checks = 32 << 10;

// What is on its way to the spool is written twice: to the write-ahead log, then to the database.
uint64_t margin_in(uint64_t capacity) {
  return std::clamp<uint64_t>(capacity / 4, 256 << 10, 16 << 20);
}

}  // namespace

DiskRoom::DiskRoom(Home home) : home_(std::move(home)) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  largest_file_ = limit.rlim_cur;
}

bool DiskRoom::has_room_for(uint64_t bytes) {
  unchecked_bytes_ += bytes;
  if (unchecked_bytes_ < bytes_between_checks) return true;
  unchecked_bytes_ = 0;
  struct statvfs volume{};
  // Some file systems report no size at all.
  if (statvfs(home_.folder.c_str(), &volume) == 0 && volume.f_blocks > 0 &&
      volume.f_bavail * volume.f_frsize < bytes + margin_in(volume.f_blocks * volume.f_frsize)) {
    return false;
  }
  if (largest_file_ == RLIM_INFINITY) return true;
  std::error_code missing;
  const uint64_t size = std::filesystem::file_size(home_.spool_file(), missing);
  return missing || size + bytes + margin_in(largest_file_) < largest_file_;
}

bool means_disk_full(int number) { return number == ENOSPC || number == EDQUOT || number == EFBIG; }

}  // namespace booth
