#pragma once

#include "compiler/module/requests.h"

namespace booth {

/// Turns one kernel of a load module into a shared object for the CPU device. What cannot be
/// translated, an undefined function included, is refused at its source line in the listing.
VariantReply build_cpu_variant(const VariantRequest& request);

}  // namespace booth
