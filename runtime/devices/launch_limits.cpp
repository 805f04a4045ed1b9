#include "runtime/devices/launch_limits.h"

#include <algorithm>

#include "compiler/module/launch_abi.h"

namespace booth {
namespace {

std::string text_of(Extent extent) {
  return fmt::format("{} x {} x {}", extent.x, extent.y, extent.z);
}

template <class... Arguments>
Fault refused(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  return {"G001", fmt::format(format, std::forward<Arguments>(arguments)...)};
}

}  // namespace

std::optional<Fault> refusal_of_block(const Signature& kernel, Extent block) {
  const uint32_t most = kernel.most_threads != 0 ? std::min(kernel.most_threads, most_block_threads)
                                                 : most_block_threads;
  if (std::max({block.x, block.y, block.z}) > most || block.count() > most || block.count() == 0) {
    return refused("a block of {} threads is refused: {} may have 1 to {}", text_of(block),
                   kernel.name, most);
  }
  const std::vector<uint32_t>& required = kernel.required_block;
  if (!required.empty() && block != Extent{required[0], required[1], required[2]}) {
    return refused("a block of {} threads is refused: {} requires {}", text_of(block), kernel.name,
                   text_of({required[0], required[1], required[2]}));
  }
  return std::nullopt;
}

std::optional<Fault> refusal_of_launch(const Launch& launch, size_t static_shared_bytes) {
  constexpr Extent most{most_blocks_x, 65535, 65535};
  const Extent grid = launch.grid;
  if (grid.x > most.x || grid.y > most.y || grid.z > most.z || grid.count() == 0) {
    return refused("a grid of {} blocks is refused: it may be 1 x 1 x 1 to {}", text_of(grid),
                   text_of(most));
  }
  if (launch.shared_bytes > most_shared_bytes - static_shared_bytes) {
    return refused(
        "{} bytes of dynamic and {} of static shared memory are refused: a block may have {}",
        launch.shared_bytes, static_shared_bytes, most_shared_bytes);
  }
  return std::nullopt;
}

}  // namespace booth
