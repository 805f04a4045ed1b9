#include "compiler/module/dependency.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>

#include "spool/base/files.h"
#include "spool/base/hash.h"

namespace booth {
namespace {

// A second change within one tick of the file system's clock may leave a file's times as they
// were. The coarsest such clock ticks every two seconds.
constexpr time_t settling_seconds = 3;

PathKind look_at(const std::string& path, struct statx& status) {
  // A network file system would otherwise answer with what it saw up to a minute ago.
  if (statx(AT_FDCWD, path.c_str(), AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &status) != 0) {
    return PathKind::absent;
  }
  if (S_ISDIR(status.stx_mode)) return PathKind::folder;
  return S_ISREG(status.stx_mode) ? PathKind::file : PathKind::other;
}

/// A folder matters for what was looked for in it, and each of those is a dependency too.
bool is_implied(const Dependency& folder, const std::vector<Dependency>& all) {
  if (folder.kind != PathKind::folder) return false;
  return folder.owner == PathOwner::system ||
         std::ranges::any_of(all, [prefix = folder.path + "/"](const Dependency& other) {
           return other.kind == PathKind::file && other.path.starts_with(prefix);
         });
}

}  // namespace

PathKind kind_at(const std::string& path) {
  struct statx status{};
  return look_at(path, status);
}

bool still_holds(const Dependency& dependency) {
  if (kind_at(dependency.path) != dependency.kind) return false;
  if (dependency.hash.empty()) return true;
  const Result<std::string> bytes = read_file(dependency.path);
  return bytes && content_hash(*bytes) == dependency.hash;
}

DependencyWatch::DependencyWatch(const std::vector<Dependency>& dependencies) {
  for (const Dependency& dependency : dependencies) {
    if (dependency.owner == PathOwner::booth || is_implied(dependency, dependencies)) continue;
    watched_.push_back({dependency});
  }
}

bool DependencyWatch::all_hold() { return std::ranges::all_of(watched_, &Watched::holds); }

bool DependencyWatch::Watched::holds() {
  const time_t now = std::time(nullptr);
  struct statx status{};
  if (look_at(dependency.path, status) != dependency.kind) return false;
  if (dependency.hash.empty()) return true;
  const Stamp seen = {status.stx_dev_major,
                      status.stx_dev_minor,
                      status.stx_ino,
                      status.stx_size,
                      static_cast<uint64_t>(status.stx_mtime.tv_sec),
                      status.stx_mtime.tv_nsec,
                      static_cast<uint64_t>(status.stx_ctime.tv_sec),
                      status.stx_ctime.tv_nsec};
  if (stamp == seen) return true;
  if (!still_holds(dependency)) return false;
  if (status.stx_ctime.tv_sec + settling_seconds < now) stamp = seen;
  return true;
}

}  // namespace booth
