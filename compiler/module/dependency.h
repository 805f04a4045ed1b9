#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "spool/base/wire.h"

namespace booth {

enum class PathKind : uint8_t { absent, folder, file, other };

enum class PathOwner : uint8_t { user, system, booth };

/// What a compile saw at one path. While all that it saw stays true, so does its result.
struct Dependency {
  std::string path;
  PathKind kind = PathKind::absent;
  std::string hash;  ///< Of the bytes, if the file was read.
  PathOwner owner = PathOwner::user;
  BOOTH_FIELDS(path, kind, hash, owner)
};

/// What is at `path` now, following links.
PathKind kind_at(const std::string& path);

bool still_holds(const Dependency& dependency);

/// Tells again and again whether a compile's dependencies still hold, by one `stat` each where it
/// can. booth's own files are left out: they change only with the build.
class DependencyWatch {
 public:
  explicit DependencyWatch(const std::vector<Dependency>& dependencies);

  bool all_hold();

 private:
  /// A file's device, inode, size and times.
  using Stamp = std::array<uint64_t, 8>;

  struct Watched {
    Dependency dependency;
    std::optional<Stamp> stamp;  ///< Taken when the file had the right bytes.

    bool holds();
  };

  std::vector<Watched> watched_;
};

}  // namespace booth
