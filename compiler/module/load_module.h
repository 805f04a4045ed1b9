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
  std::vector<std::string> templates;  ///< The names of kernel templates, for messages.
  std::string bitcode;                 ///< In the kernel dialect, with line tables.
  bool resolved = false;  ///< Whether it defines all that it uses, but for what targets supply.
  BOOTH_FIELDS(hash, kernels, templates, bitcode, resolved)
};

/// The kernel that a `run` step names. Spaces do not matter, namespaces may be left out where that
/// is unambiguous, and "scale(float *, int)" picks an overload. The error lists the nearest name
/// and the kernels present.
Result<const Signature*> find_kernel(const LoadModule& module, std::string_view name);

/// A line for each kernel, as compile and link listings end.
std::string list_kernels(const LoadModule& module);

}  // namespace booth
