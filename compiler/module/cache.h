#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "spool/base/files.h"

namespace booth {

/// Bytes by key, in a folder that any number of processes share. A key is a `content_hash`. The
/// cache only saves time: a damaged entry is absent, and a folder that cannot be written keeps
/// nothing. Past its limit, the entries longest unused go.
class Cache {
 public:
  static constexpr uint64_t default_limit_bytes = uint64_t{1} << 30;

  explicit Cache(Path folder, uint64_t limit_bytes = default_limit_bytes)
      : folder_(std::move(folder)), limit_bytes_(limit_bytes) {}

  std::optional<std::string> find(const std::string& key) const;
  void store(const std::string& key, std::string_view bytes) const;

  /// Waits until nobody else holds `key`, and holds it until the result is closed.
  Descriptor hold(const std::string& key) const;

 private:
  Path path_of(const std::string& key) const;

  Path folder_;
  uint64_t limit_bytes_;
};

}  // namespace booth
