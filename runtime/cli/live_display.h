#pragma once

#include <deque>

#include "runtime/scheduler/protocol.h"
#include "spool/report/table.h"

namespace booth {

/// Shows a submission's progress on standard error, a terminal, and erases it at the end.
class LiveDisplay {
 public:
  /// `cancels`: whether Ctrl-C does.
  explicit LiveDisplay(bool cancels) : cancels_(cancels) {}
  LiveDisplay(const LiveDisplay&) = delete;
  LiveDisplay& operator=(const LiveDisplay&) = delete;
  ~LiveDisplay() { replace_with(""); }

  void draw(const Progress& progress);

 private:
  void replace_with(std::string_view text);

  bool cancels_;
  WallTime started_ = wall_time_now();
  std::deque<std::vector<Cell>> recent_;
  size_t lines_shown_ = 0;
};

}  // namespace booth
