#pragma once

#include "compiler/module/signature.h"
#include "compiler/simt/choose_gang.h"
#include "compiler/simt/split_at_barriers.h"

namespace booth {

/// A region, analysed and ready to be emitted.
struct PlannedRegion {
  std::unique_ptr<ControlFlow> flow;
  GangChoice choice;
};

/// Builds VariantInfo::run_block: each region in a loop over its gangs, and the jumps from region
/// to region. Regions that run one lane at a time are left as calls, to be inlined.
llvm::Function* make_block_function(const Signature& signature, const SplitKernel& kernel,
                                    llvm::ArrayRef<PlannedRegion> plans, const BlockLayout& layout,
                                    WideningContext& context);

}  // namespace booth
