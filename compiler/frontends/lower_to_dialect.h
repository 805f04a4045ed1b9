#pragma once

#include "compiler/frontends/listing.h"

namespace llvm {
class Module;
}

namespace booth {

/// Rewrites what Clang makes for nvptx64 into the kernel dialect: `printf` and `SYSPRINT`, and the
/// NVVM intrinsics for ids, barriers, fences, shuffles and votes. Any other target intrinsic,
/// inline assembly and the device heap are errors at their line. Runs after `lower_opencl`.
void lower_to_dialect(llvm::Module& module, Listing& listing);

}  // namespace booth
