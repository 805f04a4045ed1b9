#pragma once

#include <set>

#include "spool/base/files.h"

namespace booth {

/// The files that one submission's routes write. Its members may share a file.
class RouteFiles {
 public:
  /// Empties or makes the file the first time, then adds to it.
  Status write(const Path& path, std::string_view text);

 private:
  std::set<Path> begun_;
};

}  // namespace booth
