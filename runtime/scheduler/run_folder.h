#pragma once

#include "spool/store/home.h"

namespace booth {

/// The names of the scheduler's files. An initiator is known by its mark.
struct RunFolder {
  explicit RunFolder(const Home& home) : folder(home.run_folder()) {}

  Path lock_file() const { return folder / "scheduler.lock"; }
  Path gate_file() const { return folder / "cores.lock"; }
  /// Room that is given up when the disk fills, so that the spool can still say so.
  Path reserve_file() const { return folder / "reserve"; }

  Path submission_file(std::string_view ticket) const { return named(ticket, submission_ending); }
  Path route_markers(std::string_view ticket) const { return named(ticket, ".routes"); }

  Path journal_file(uint64_t mark) const { return named(mark, journal_ending); }
  Path working_file(uint64_t mark) const { return named(mark, ".results"); }
  Path scratch_folder(uint64_t mark) const { return named(mark, ".scratch"); }

  static constexpr std::string_view socket_name = "socket";
  static constexpr std::string_view submission_ending = ".submission";
  static constexpr std::string_view journal_ending = ".journal";
  Path folder;

 private:
  Path named(const auto& stem, std::string_view ending) const {
    return folder / fmt::format("{}{}", stem, ending);
  }
};

}  // namespace booth
