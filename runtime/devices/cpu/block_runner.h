#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "compiler/module/launch_abi.h"
#include "runtime/devices/cpu/memory_pool.h"
#include "runtime/devices/device.h"

namespace booth {

/// Why a launch ended early, as the core that it happened on saw it.
struct Interruption {
  enum Kind : uint8_t { signal, stop, deadline } kind = signal;
  uint64_t block = 0;

  // A signal.
  int number = 0;
  uintptr_t address = 0;
  bool has_address = false;
  bool was_write = false;
  bool overflowed_stack = false;

  // A call of VariantInfo::stop.
  StopCause cause = StopCause::abend;
  uint32_t code = 0;
  const char* reason = nullptr;
  const char* file = nullptr;
  uint32_t line = 0;
  uint32_t thread = unknown_thread;
};

struct BlockOutcome {
  LaunchResult result;  ///< Without its fault.
  std::optional<Interruption> interruption;
};

/// Spreads a launch's blocks over cores, and gets every core out of the kernel if one of them
/// faults or time runs out. The calling thread is one of the cores.
class BlockRunner {
 public:
  /// Scratch memory comes from `pool`, which must outlive the runner.
  static Result<std::unique_ptr<BlockRunner>> open(unsigned cores, MemoryPool& pool);
  virtual ~BlockRunner() = default;

  /// `block_seconds` is what a block of this variant took the last time, and is brought up to date.
  /// The other cores are left alone if that promises a short launch, until it proves long.
  /// An Error is a lack of scratch memory.
  virtual Result<BlockOutcome> run(VariantInfo& variant, const Launch& launch,
                                   std::optional<double>& block_seconds) = 0;

  /// Calls `chore(first, count)` for parts that make up `bytes`, on all cores if those are many.
  /// Each `first` is a multiple of 4,096.
  virtual void spread(size_t bytes, const std::function<void(size_t, size_t)>& chore) = 0;

  /// Adds the scratch memory of each core that took part in the latest launch.
  virtual void add_scratch(std::vector<const GuardedMemory*>& scratch) const = 0;

  /// As Device::rest.
  virtual void rest() = 0;
};

}  // namespace booth
