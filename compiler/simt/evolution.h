#pragma once

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>

namespace booth {

/// LLVM's analysis of how one thread's values change from trip to trip, with all that it needs.
struct Evolution {
  explicit Evolution(llvm::Function& function)
      : no_library(function.getParent()->getTargetTriple()),
        library(no_library, &function),
        assumptions(function),
        dominators(function),
        loops(dominators),
        values(function, library, assumptions, dominators, loops) {}

  llvm::TargetLibraryInfoImpl no_library;
  llvm::TargetLibraryInfo library;
  llvm::AssumptionCache assumptions;
  llvm::DominatorTree dominators;
  llvm::LoopInfo loops;
  llvm::ScalarEvolution values;
};

}  // namespace booth
