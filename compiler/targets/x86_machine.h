#pragma once

#include <llvm/Target/TargetMachine.h>

#include "compiler/module/requests.h"
#include "compiler/simt/gang.h"

namespace booth {

/// Uses no instruction outside `set`.
std::unique_ptr<llvm::TargetMachine> x86_machine(InstructionSet set);

/// Makes every function of a module in the kernel dialect an x86 one.
void retarget_to_x86(llvm::Module& module, const llvm::TargetMachine& machine);

/// With `request.lanes` other than 0 or 1, the unit that has that many: LLVM then splits or pads
/// its vectors, so that the logic for any width can run on any host.
VectorUnit vector_unit(const VariantRequest& request);

}  // namespace booth
