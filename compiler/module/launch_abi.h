#pragma once

#include <cstddef>
#include <cstdint>

// How the CPU device calls a variant, and what a variant calls back.
namespace booth {

/// Changes with anything in this file.
inline constexpr uint32_t launch_abi_version = 2;

// CUDA's limits, so that what runs here also launches on a GPU.
inline constexpr uint32_t most_block_threads = 1024;
inline constexpr uint32_t most_blocks_x = 0x7fffffff;
inline constexpr size_t most_shared_bytes = 227 << 10;
inline constexpr size_t most_private_bytes = 512 << 10;

/// Launches with no more threads than this along any axis get code whose ids cannot wrap.
inline constexpr uint32_t usual_axis_threads = 1 << 30;

/// A variant reads and rewrites, unchanged, up to this much on either side of its scratch memory.
inline constexpr size_t scratch_margin_bytes = 1024;

/// Buffers and scratch memory lie further from the rest of the process than a 32-bit index reaches
/// with elements of this size.
inline constexpr uint64_t widest_confined_element_bytes = 2048;

struct BlockContext {
  const std::byte* arguments;
  /// This core's: VariantInfo::scratch_bytes, then the dynamic shared memory. Aligned to 256.
  std::byte* scratch;
  uint32_t grid[3];
  uint32_t axes;
};

enum class StopCause : uint32_t { abend, trap, division_by_zero, split_warp };

/// Stands for the thread where a variant cannot tell which it is.
inline constexpr uint32_t unknown_thread = 0xffffffff;

struct VariantInfo {
  uint32_t abi_version;
  uint32_t shared_bytes;  ///< The static shared memory, which is part of the scratch memory.
  uint64_t scratch_bytes;
  void (*run_block)(const BlockContext* context, uint32_t x, uint32_t y, uint32_t z);
  /// Gives `__device__` variables their initial values.
  void (*reset)();
  /// Where each of VariantRequest::variables lies; null for one that the kernel never uses.
  std::byte* const* variables;
  /// A bit for each of the first 64 parameters: whether it is only written, and always in the same
  /// places while the launch's numbers and shape stay the same.
  uint64_t steady_writes;

  // The device fills these in.
  void (*print)(const char* tag, const char* format, const std::byte* arguments, uint32_t bytes,
                uint32_t thread);
  /// Does not return. `code` and `reason` are those of `__booth_abend`.
  void (*stop)(StopCause cause, uint32_t code, const char* reason, const char* file, uint32_t line,
               uint32_t thread);
  uint32_t block[3];  ///< The launch's, which only a general variant reads.
};

/// The VariantInfo that each variant exports.
inline constexpr const char* variant_symbol = "booth_variant";

}  // namespace booth
