#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "runtime/devices/device.h"

namespace booth {

/// What one core's threads print during a launch.
class PrintBuffer {
 public:
  /// All the cores of a launch draw on this much.
  static constexpr int64_t budget_bytes = 256 << 20;

  void add(uint64_t block, uint32_t thread, PrintRecord record, std::atomic<int64_t>& bytes_left);

  /// Empties the buffers into `result`, by block and then by thread.
  static void collect(std::span<PrintBuffer* const> buffers, LaunchResult& result);

 private:
  struct Entry {
    uint64_t block;
    uint32_t thread;
    PrintRecord record;
  };
  std::vector<Entry> entries_;
  uint64_t dropped_ = 0;
};

}  // namespace booth
