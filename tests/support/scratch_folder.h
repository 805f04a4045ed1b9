#pragma once

#include <string_view>

#include "spool/base/files.h"

namespace booth {

/// A fresh temporary folder, removed with the object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const Path& path() const { return path_; }

  /// Writes a file below the folder and returns its path.
  Path write(const Path& name, std::string_view text) const;

 private:
  Path path_;
};

}  // namespace booth
