#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "spool/base/files.h"

namespace booth {

/// The scheduler's settings file. What it leaves out is empty here.
struct Settings {
  std::optional<uint32_t> cores;
  std::optional<uint64_t> memory_bytes;     ///< What the `region`s of running jobs may add up to.
  std::map<std::string, uint32_t> devices;  ///< How many jobs may use each at once.
  std::map<char, uint32_t> initiators;      ///< How many jobs of each class may run at once.
  std::optional<std::chrono::milliseconds> idle;  ///< How long a scheduler with no work stays.
};

/// A file that is absent or empty says nothing. The error has every mistake, as a deck's would be
/// shown.
Result<Settings> read_settings(const Path& file);

}  // namespace booth
