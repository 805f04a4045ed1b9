#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/module/signature.h"
#include "spool/base/result.h"

namespace booth {

/// Kernels ready to be specialised for a device: one compiled unit, or several linked.
struct LoadModule {
  std::string hash;  ///< Of the content below; keys the cache.
  std::vector<Signature> kernels;
  std::string bitcode;  ///< In the kernel dialect, with line tables.
  BOOTH_FIELDS(hash, kernels, bitcode)
};

/// The kernel that a `run` step names. The error lists the nearest name and the kernels present.
Result<const Signature*> find_kernel(const LoadModule& module, std::string_view name);

}  // namespace booth
