#pragma once

#include "runtime/devices/device.h"

namespace booth {

/// Whether the kernel is known to write the same bytes of this parameter's buffer in each launch
/// that has the same numbers, grid and block, whatever any memory holds.
bool writes_steadily(const LoadedKernel& kernel, uint32_t parameter);

}  // namespace booth
