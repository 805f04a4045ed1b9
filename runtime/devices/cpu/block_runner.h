#pragma once

#include <memory>
#include <vector>

#include "compiler/module/launch_abi.h"
#include "runtime/devices/cpu/guarded_memory.h"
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
  static Result<std::unique_ptr<BlockRunner>> open(unsigned cores);
  virtual ~BlockRunner() = default;

  virtual Result<BlockOutcome> run(VariantInfo& variant, const Launch& launch) = 0;

  /// The scratch memory of each core that has run a block.
  virtual std::vector<const GuardedMemory*> scratch() const = 0;
};

}  // namespace booth
