#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/module/requests.h"

namespace booth {

struct DeviceBuffer {
  uint64_t address = 0;  ///< What a kernel's pointer argument holds.
  size_t bytes = 0;
};

struct LoadedKernel {
  /// Absent if the kernel cannot be translated for this device; the listing says where and why.
  std::optional<size_t> handle;
  std::string listing;
  std::vector<BufferUse> uses;  ///< One for each parameter.
};

struct Launch {
  Extent grid;
  uint32_t axes = 1;  ///< How many numbers the deck gave for the launch's size.
  size_t shared_bytes = 0;
  std::span<const std::byte> arguments;  ///< Laid out as the kernel's signature says.
  std::optional<std::chrono::steady_clock::time_point> deadline;
};

/// Why a launch abended. What the device cannot tell is left empty.
struct Fault {
  std::string code;   ///< Such as "G0C4" or "U0042".
  std::string cause;  ///< One sentence.
  std::string file;
  std::optional<uint32_t> line;
  std::string buffer;
  std::optional<int64_t> offset;  ///< In bytes from the start of `buffer`.
  std::optional<uint64_t> block;
  std::optional<uint32_t> thread;
};

struct PrintRecord {
  std::string tag;  ///< Empty for printf.
  std::string text;
};

struct LaunchResult {
  double seconds = 0;
  std::vector<PrintRecord> printed;  ///< By block, then thread; kept after a fault too.
  uint64_t dropped_records = 0;      ///< Those that did not fit the print buffer.
  std::optional<Fault> fault;
};

/// Somewhere that kernels run. A device belongs to one process and one thread. After a fault its
/// memory may hold anything, so the process should report and end.
class Device {
 public:
  virtual ~Device() = default;

  /// As the `launches` view shows it, such as "cpu".
  virtual std::string name() const = 0;

  /// `name` appears in faults.
  virtual Result<DeviceBuffer> allocate(std::string name, size_t bytes) = 0;
  virtual void release(DeviceBuffer buffer) = 0;
  virtual Status upload(DeviceBuffer buffer, std::span<const std::byte> bytes) = 0;
  virtual Status download(DeviceBuffer buffer, std::span<std::byte> bytes) = 0;

  /// Compiles the kernel for blocks of this shape if need be, so that no launch has to.
  virtual Result<LoadedKernel> load(const LoadModule& module, const Signature& kernel,
                                    Extent block) = 0;

  /// Runs a loaded kernel to its end. A launch past the device's limits is the fault G001.
  virtual Result<LaunchResult> launch(size_t kernel, const Launch& launch) = 0;
};

}  // namespace booth
