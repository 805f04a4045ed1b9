#pragma once

namespace llvm {
class Function;
}

namespace booth {

/// Decides once which multiplies and adds are fused, and removes every licence to fuse others, so
/// that a kernel rounds alike at every gang width. Fuses none unless `fuse` is set.
void contract_multiply_adds(llvm::Function& function, bool fuse);

}  // namespace booth
