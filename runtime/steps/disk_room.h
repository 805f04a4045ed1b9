#pragma once

#include "spool/store/home.h"

namespace booth {

/// Keeps steps from filling the spool's disk to the last byte, so that what happened to them can
/// still be written down.
class DiskRoom {
 public:
  /// Make it while the process still has the scheduler's limit on the size of a file.
  explicit DiskRoom(Home home);

  /// It asks the system only once in some tens of kilobytes.
  bool has_room_for(uint64_t bytes);

 private:
  Home home_;
  uint64_t largest_file_;
  uint64_t unchecked_bytes_ = 0;
};

/// Whether the errno is that of a full disk, a quota or a limit on a file's size.
bool means_disk_full(int number);

}  // namespace booth
