#pragma once

namespace llvm {
class Function;
}

namespace booth {

/// For processors without mask registers: keeps masks as vectors of 32-bit words. LLVM would
/// carry them between blocks in 16 bits, packing and unpacking on every trip round a loop.
/// Must be the last pass before code generation, since simplification undoes it.
void widen_masks(llvm::Function& function);

}  // namespace booth
