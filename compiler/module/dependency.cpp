#include "compiler/module/dependency.h"

#include <sys/stat.h>

#include "spool/base/files.h"
#include "spool/base/hash.h"

namespace booth {

PathKind kind_at(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return PathKind::absent;
  if (S_ISDIR(status.st_mode)) return PathKind::folder;
  return S_ISREG(status.st_mode) ? PathKind::file : PathKind::other;
}

bool still_holds(const Dependency& dependency) {
  if (kind_at(dependency.path) != dependency.kind) return false;
  if (dependency.hash.empty()) return true;
  const Result<std::string> bytes = read_file(dependency.path);
  return bytes && content_hash(*bytes) == dependency.hash;
}

}  // namespace booth
