#pragma once

#include <vector>

#include "compiler/frontends/listing.h"

namespace llvm {
class Module;
}

namespace booth {

/// Replaces every call of an OpenCL C built-in with plain IR, a math function under its C name, or
/// a function of compiler/library/opencl, which is linked in. A built-in that booth lacks is an
/// error at its line. What the user has named like a math function is renamed, in `kernels` too.
void lower_opencl(llvm::Module& module, std::vector<Signature>& kernels, Listing& listing);

}  // namespace booth
