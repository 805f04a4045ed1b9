#include "compiler/frontends/lower_opencl.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

#include "compiler/frontends/module_symbols.h"
#include "compiler/frontends/opencl_call.h"
#include "compiler/frontends/run_clang.h"
#include "compiler/passes/open_library.h"

namespace booth {
namespace {

/// `expf` or `j0` is a free name in OpenCL C, but in the dialect it is the math library's.
void free_math_names(llvm::Module& module, std::vector<Signature>& kernels) {
  constexpr const char* suffix = ".opencl";
  for (llvm::GlobalObject& symbol : module.global_objects()) {
    if (is_math_function(symbol.getName())) symbol.setName(symbol.getName().str() + suffix);
  }
  for (Signature& kernel : kernels) {
    if (is_math_function(kernel.symbol)) kernel.symbol += suffix;
  }
}

std::vector<llvm::CallInst*> built_in_calls(llvm::Module& module) {
  std::vector<llvm::CallInst*> calls;
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      const llvm::Function* callee = call ? call->getCalledFunction() : nullptr;
      if (!callee || !callee->isDeclaration() || callee->isVarArg()) continue;
      // The first is booth_opencl.h's, and Clang makes the others of to_global and its kin.
      const llvm::StringRef name = callee->getName();
      if (name == "__abend" || name.starts_with("__to_") ||
          callee->hasFnAttribute(built_in_attribute)) {
        calls.push_back(call);
      }
    }
  }
  return calls;
}

}  // namespace

void lower_opencl(llvm::Module& module, std::vector<Signature>& kernels, Listing& listing) {
  Result<std::unique_ptr<llvm::Module>> library = open_library("opencl.bc", module.getContext());
  if (!library) return listing.error({}, MessageNumber::unreadable_source, library.error().message);
  free_math_names(module, kernels);
  for (llvm::CallInst* call : built_in_calls(module)) {
    OpenclCall built_in(*call, **library);
    llvm::Value* result = built_in.lower();
    if (!result) {
      listing.error(place_of_use(*call), MessageNumber::not_provided,
                    fmt::format("the built-in {} is not supported", built_in.name()));
      continue;
    }
    if (!call->getType()->isVoidTy()) call->replaceAllUsesWith(result);
    call->eraseFromParent();
  }
  BOOTH_ASSERT(!llvm::Linker::linkModules(module, *std::move(library), llvm::Linker::LinkOnlyNeeded,
                                          [](llvm::Module& linked, const llvm::StringSet<>& names) {
                                            for (const llvm::StringRef name : names.keys()) {
                                              linked.getNamedValue(name)->setLinkage(
                                                  llvm::GlobalValue::InternalLinkage);
                                            }
                                          }));
}

}  // namespace booth
