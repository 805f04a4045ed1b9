#pragma once

#include <vector>

#include "runtime/deck/job.h"

namespace booth {

/// The step's arguments, after one for each other pointer parameter of `kernel` that names a column
/// of `step.columns`. Make the buffers in this order, and `len(x)` will always find its `x`.
Result<std::vector<Argument>> arguments_for(const RunStep& step, const Signature& kernel);

struct LaunchShape {
  Extent grid;
  Extent block;
  uint32_t axes = 1;
  size_t shared_bytes = 0;

  bool operator==(const LaunchShape&) const = default;
};

/// Rounds `threads` up to whole blocks. A device's own limits are left to the device.
Result<LaunchShape> launch_shape(const RunStep& step, const DataContext& context);

}  // namespace booth
