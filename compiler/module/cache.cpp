#include "compiler/module/cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <tuple>
#include <vector>

#include "spool/base/hash.h"

namespace booth {
namespace {

/// Each shard is a folder with its share of the limit, so that a store looks at few files.
constexpr unsigned shards = 64;

uint64_t number_of(const std::string& key) {
  constexpr size_t digits = 15;  // A lock's offset is signed.
  return std::strtoull(key.substr(0, digits).c_str(), nullptr, 16);
}

std::string heading(const std::string& key, std::string_view bytes) {
  return fmt::format("booth cache 1 {} {}\n", key, content_hash(bytes));
}

/// Spares `newest`, however large.
void trim_shard(const Path& newest, uint64_t limit_bytes) {
  std::vector<std::tuple<time_t, long, uint64_t, Path>> entries;
  uint64_t total = 0;
  std::error_code failure;
  for (std::filesystem::directory_iterator file(newest.parent_path(), failure), end;
       !failure && file != end; file.increment(failure)) {
    struct stat status{};
    if (stat(file->path().c_str(), &status) != 0) continue;
    total += status.st_size;
    entries.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_size, *file);
  }
  if (total <= limit_bytes) return;
  std::ranges::sort(entries);
  for (const auto& [seconds, nanoseconds, bytes, path] : entries) {
    if (total > limit_bytes && path != newest && unlink(path.c_str()) == 0) total -= bytes;
  }
}

}  // namespace

Path Cache::path_of(const std::string& key) const {
  return folder_ / fmt::format("{:02}", number_of(key) % shards) / key;
}

std::optional<std::string> Cache::find(const std::string& key) const {
  const Path path = path_of(key);
  Result<std::string> entry = read_file(path);
  if (!entry) return std::nullopt;
  const size_t start = entry->find('\n') + 1;
  if (!entry->starts_with(heading(key, std::string_view(*entry).substr(start)))) {
    return std::nullopt;
  }
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return std::move(entry->erase(0, start));
}

void Cache::store(const std::string& key, std::string_view bytes) const {
  const Path path = path_of(key);
  if (replace_file(path, heading(key, bytes).append(bytes), Durability::cache)) {
    trim_shard(path, limit_bytes_ / shards);
  }
}

// One byte of one file stands for each key, so there are no lock files to clear away.
Descriptor Cache::hold(const std::string& key) const {
  std::error_code reported_by_open;
  std::filesystem::create_directories(folder_, reported_by_open);
  Descriptor locks(open((folder_ / "locks").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  struct flock range{.l_type = F_WRLCK,
                     .l_whence = SEEK_SET,
                     .l_start = static_cast<off_t>(number_of(key)),
                     .l_len = 1};
  if (locks) TEMP_FAILURE_RETRY(fcntl(locks.get(), F_OFD_SETLKW, &range));
  return locks;
}

}  // namespace booth
