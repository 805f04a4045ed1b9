#pragma once

#include <set>

#include "runtime/deck/job.h"
#include "runtime/steps/disk_room.h"
#include "runtime/steps/news.h"

namespace booth {

/// Sends a job's output on its way: routes it, counts it against `outlim`, and minds the disk.
class JobOutput {
 public:
  JobOutput(const Job& job, DiskRoom& room, const Tell& tell)
      : job_(job), room_(room), tell_(tell) {}

  /// Empties each file that a route names, unless a job of the same submission has: what an earlier
  /// run left must not pass for this one's. `markers` is a folder of that submission's.
  void empty_route_files(const Path& markers);

  /// To JESMSGLG, JESJCL or JESYSMSG.
  void print_for_job(std::string_view dd, std::string_view text);
  void log(std::string_view message);

  /// False once a limit is passed; `take_overrun` then says which. A dump is always taken.
  bool print(const Step& step, std::string_view dd, std::string_view tag, std::string_view text);
  std::optional<Stoppage> take_overrun() { return std::exchange(overrun_, std::nullopt); }

  /// The count of lines past which printing stops.
  struct Ceiling {
    uint64_t lines = UINT64_MAX;
    const char* whose = "";
    uint64_t limit = 0;
  };
  /// Allows at most `limit` more lines, and returns the ceiling to restore afterwards.
  Ceiling lower_ceiling(std::optional<uint64_t> limit, const char* whose);
  void restore(const Ceiling& ceiling) { ceiling_ = ceiling; }

  /// They are counted only while there is a limit.
  uint64_t lines() const { return lines_; }
  /// Lines that the job printed in another process.
  void count(uint64_t lines) { lines_ += lines; }

  /// Why a route's file could not be written; empty if all could.
  const std::string& route_failure() const { return route_failure_; }

 private:
  std::string_view within_ceiling(std::string_view text);
  void send(const std::string& step, std::string_view dd, std::string_view tag,
            std::string_view text, char output_class);
  void write_file(const Route& route, std::string_view text, int flags = 0);

  const Job& job_;
  DiskRoom& room_;
  const Tell& tell_;
  uint64_t lines_ = 0;
  Ceiling ceiling_;
  std::optional<Stoppage> overrun_;
  std::string route_failure_;
};

}  // namespace booth
