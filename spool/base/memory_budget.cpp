#include "spool/base/memory_budget.h"

#include <unistd.h>

#include <atomic>
#include <bit>
#include <cerrno>
#include <cmath>

namespace booth {
namespace {

constexpr uint64_t no_budget = UINT64_MAX;

// Memory belongs to the process, and so does the account of it.
std::atomic<uint64_t> claimed_bytes = 0;
std::atomic<uint64_t> budget_bytes = no_budget;

}  // namespace

MemoryClaim::~MemoryClaim() {
  if (bytes_ != 0) claimed_bytes -= bytes_;
}

Result<MemoryClaim> MemoryClaim::make(uint64_t bytes) {
  // Linux may grant more than exists, and then kill us for using it.
  static const uint64_t machine_bytes = uint64_t(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  const uint64_t limit = std::min(budget_bytes.load(), machine_bytes), held = claimed_bytes;
  if (bytes > limit || held > limit - bytes) {
    return Error{
        fmt::format("{}{} is more than {} of {}", memory_text(bytes),
                    held == 0 ? "" : fmt::format(", with the {} in use,", memory_text(held)),
                    limit == machine_bytes ? "this machine's memory" : "the `region`",
                    memory_text(limit)),
        ENOMEM};
  }
  MemoryClaim claim;
  claim.bytes_ = bytes;
  claimed_bytes += bytes;
  return claim;
}

std::optional<uint64_t> set_memory_budget(std::optional<uint64_t> bytes) {
  const uint64_t before = budget_bytes.exchange(bytes.value_or(no_budget));
  return before == no_budget ? std::nullopt : std::optional(before);
}

std::string memory_text(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} bytes", bytes);
  const int power = (std::bit_width(bytes) - 1) / 10;
  return fmt::format("{:.1f} {}iB", std::ldexp(bytes, -10 * power), "KMGTPE"[power - 1]);
}

}  // namespace booth
