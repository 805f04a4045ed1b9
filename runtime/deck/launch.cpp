#include "runtime/deck/launch.h"

#include <algorithm>

#include "runtime/data/table.h"

namespace booth {
namespace {

using Sizes = std::array<uint64_t, 3>;

Result<Sizes> evaluate_sizes(const std::vector<Formula>& formulas, std::string_view what,
                             const DataContext& context) {
  Sizes sizes = {1, 1, 1};
  for (size_t axis = 0; axis < formulas.size(); ++axis) {
    sizes[axis] = BOOTH_TRY(evaluate_count(formulas[axis], what, context));
    if (sizes[axis] == 0) return error("BTH0403E {} is 0, so there is nothing to launch", what);
  }
  return sizes;
}

// A size past 32 bits stays past every device's limit, for the device to refuse.
Extent extent_of(Sizes sizes) {
  for (uint64_t& size : sizes) size = std::min<uint64_t>(size, UINT32_MAX);
  return {static_cast<uint32_t>(sizes[0]), static_cast<uint32_t>(sizes[1]),
          static_cast<uint32_t>(sizes[2])};
}

}  // namespace

Result<std::vector<Argument>> arguments_for(const RunStep& step, const Signature& kernel) {
  std::vector<Argument> arguments;
  if (!step.columns.empty()) {
    for (const Parameter& parameter : kernel.parameters) {
      if (parameter.kind == ParameterKind::buffer &&
          std::ranges::count(step.arguments, parameter.name, &Argument::name) == 0 &&
          check_column(step.columns, parameter.name)) {
        arguments.push_back(
            {parameter.name, DataDescription{FileData{step.columns, parameter.name}}});
      }
    }
    if (arguments.empty()) {
      return error("BTH0404E no column of {} has the name of an unbound pointer parameter of {}",
                   step.columns, kernel.name);
    }
  }
  arguments.insert(arguments.end(), step.arguments.begin(), step.arguments.end());
  return arguments;
}

Result<LaunchShape> launch_shape(const RunStep& step, const DataContext& context) {
  const bool by_threads = step.grid.empty();
  const std::vector<Formula>& written = by_threads ? step.threads : step.grid;
  Sizes grid = BOOTH_TRY(evaluate_sizes(written, by_threads ? "`threads`" : "`grid`", context));
  Sizes block = BOOTH_TRY(evaluate_sizes(step.block, "`block`", context));
  constexpr Sizes default_blocks[] = {{256, 1, 1}, {16, 16, 1}, {16, 4, 4}};
  if (step.block.empty()) block = default_blocks[written.size() - 1];
  for (size_t axis = 0; by_threads && axis < grid.size(); ++axis) {
    if (step.block.empty()) block[axis] = std::min(block[axis], grid[axis]);
    grid[axis] = (grid[axis] - 1) / block[axis] + 1;
  }
  return LaunchShape{extent_of(grid), extent_of(block),
                     static_cast<uint32_t>(std::max(written.size(), step.block.size())),
                     BOOTH_TRY(evaluate_count(step.shared_bytes, "`shared`", context))};
}

}  // namespace booth
