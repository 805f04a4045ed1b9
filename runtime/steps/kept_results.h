#pragma once

#include <set>

#include "runtime/steps/disk_room.h"
#include "runtime/steps/history.h"
#include "runtime/steps/workspace.h"

namespace booth {

/// The folder that holds a file for each stint of the job that left results.
Path kept_folder_of(const Home& home, JobId job);
Path kept_file_of(const Home& home, JobId job, uint64_t stint);

/// Moves an initiator's working file, if it has one, to where later stints look for it.
Status keep_working_file(const Path& working_file, const Home& home, JobId job, uint64_t stint);

/// Writes what each step leaves for later ones, so that another process can go on after a fault, a
/// crash or a restart. Most jobs never need it, so one working file serves stint after stint, and
/// is only moved aside for one that does.
class ResultKeeper {
 public:
  ResultKeeper(Home home, Path working_file, DiskRoom& room)
      : home_(std::move(home)), working_file_(std::move(working_file)), room_(room) {}

  /// None if the step left nothing. A disk with no room fails no step: the stint is then 0.
  std::optional<KeptResults> save(const std::string& step, uint64_t stint, const Workspace& work);

  /// Puts back all but the buffers in `released`.
  Status load(const KeptResults& results, const std::set<BufferName>& released,
              Workspace& work) const;

  Status end_stint(bool keep, JobId job, uint64_t stint);

 private:
  Status append(std::span<const std::string_view> parts);

  Home home_;
  Path working_file_;
  DiskRoom& room_;
  Descriptor file_;
  uint64_t size_ = 0;
  // Members mostly have the same module, which is then encoded once.
  std::string module_hash_, module_bytes_, module_digest_;
};

}  // namespace booth
