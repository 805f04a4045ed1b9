#pragma once

#include <cstdint>
#include <string>

#include "spool/base/wire.h"

namespace booth {

enum class PathKind : uint8_t { absent, folder, file, other };

/// What a compile saw at one path. While all that it saw stays true, so does its result.
struct Dependency {
  std::string path;
  PathKind kind = PathKind::absent;
  std::string hash;  ///< Of the bytes, if the file was read.
  BOOTH_FIELDS(path, kind, hash)
};

/// What is at `path` now, following links.
PathKind kind_at(const std::string& path);

bool still_holds(const Dependency& dependency);

}  // namespace booth
