#pragma once

namespace llvm {
class Function;
}

namespace booth {

/// Turns short `memcpy`, `memmove` and `memset` calls, which is how structs are assigned and arrays
/// cleared, into loads and stores that can be widened.
void expand_copies(llvm::Function& function);

}  // namespace booth
