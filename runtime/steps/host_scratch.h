#pragma once

#include "spool/base/files.h"

namespace booth {

/// A folder that no other step or attempt has used. It is made when the first file is named, and
/// goes with the object, whatever it holds by then.
class HostScratch {
 public:
  explicit HostScratch(const Path& parent) : parent_(parent) {}
  HostScratch(const HostScratch&) = delete;
  HostScratch& operator=(const HostScratch&) = delete;
  ~HostScratch();

  Result<std::string> path_of(std::string_view name);

 private:
  const Path& parent_;
  std::string folder_;
};

}  // namespace booth
