#pragma once

#include "spool/base/memory_budget.h"

namespace booth {

/// While it lives, a host buffer, device buffer or table that would take the job past `bytes` is
/// refused with ENOMEM before it is touched. What the job's earlier steps still hold counts too.
class RegionLimit {
 public:
  explicit RegionLimit(std::optional<uint64_t> bytes) : before_(set_memory_budget(bytes)) {}
  RegionLimit(const RegionLimit&) = delete;
  RegionLimit& operator=(const RegionLimit&) = delete;
  ~RegionLimit() { set_memory_budget(before_); }

 private:
  std::optional<uint64_t> before_;
};

}  // namespace booth
