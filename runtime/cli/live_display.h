#pragma once

#include <deque>

#include "runtime/scheduler/scheduler.h"
#include "spool/report/table.h"

namespace booth {

/// Shows a submission's progress on standard error, a terminal, and erases it at the end.
class LiveDisplay {
 public:
  LiveDisplay() = default;
  LiveDisplay(const LiveDisplay&) = delete;
  LiveDisplay& operator=(const LiveDisplay&) = delete;
  ~LiveDisplay() { replace_with(""); }

  void job_ended(const JobRecord& job);
  void draw(const Progress& progress);

 private:
  void replace_with(std::string_view text);

  WallTime started_ = wall_time_now();
  std::deque<std::vector<Cell>> recent_;
  size_t lines_shown_ = 0;
};

}  // namespace booth
