#pragma once

#include "runtime/devices/device.h"

// CUDA's limits on a launch, so that what passes on the CPU also launches on a GPU. Each function
// gives the fault G001, or none.
namespace booth {

std::optional<Fault> refusal_of_block(const Signature& kernel, Extent block);
std::optional<Fault> refusal_of_launch(const Launch& launch, size_t static_shared_bytes);

}  // namespace booth
