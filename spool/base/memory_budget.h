#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "spool/base/result.h"

// Whatever grows with a job's data claims its bytes before it allocates them. Counting claims, and
// not pages, gives a job the same verdict whichever process runs it and whatever ran there before.
namespace booth {

/// Bytes that count against this process's budget for as long as the claim lives.
class MemoryClaim {
 public:
  MemoryClaim() = default;
  MemoryClaim(MemoryClaim&& other) noexcept : bytes_(std::exchange(other.bytes_, 0)) {}
  MemoryClaim& operator=(MemoryClaim other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~MemoryClaim();

  /// Fails with ENOMEM if all claims together would pass the budget, or the machine's memory.
  static Result<MemoryClaim> make(uint64_t bytes);

 private:
  uint64_t bytes_ = 0;
};

/// Returns the budget that held before. With none, the machine's memory is the limit.
std::optional<uint64_t> set_memory_budget(std::optional<uint64_t> bytes);

/// "900 bytes", "16.0 MiB".
std::string memory_text(uint64_t bytes);

}  // namespace booth
