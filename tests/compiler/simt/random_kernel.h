#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/module/requests.h"

namespace booth {

/// A race-free CUDA kernel `drawn(const unsigned* in, unsigned* out, unsigned* sums, unsigned p,
/// unsigned q)` of branches, loops, barriers and index arithmetic that wraps, with what it must
/// compute. The results come from an interpreter that shares nothing with the compiler.
struct RandomKernel {
  std::string source;
  Extent grid;
  Extent block;
  uint32_t p = 0;
  uint32_t q = 0;
  std::vector<uint32_t> in;
  std::vector<uint32_t> out;
  std::vector<uint32_t> sums;
};

RandomKernel random_kernel(uint32_t seed);

}  // namespace booth
