#pragma once

#include <llvm/IR/IRBuilder.h>

// The functions that the math library leaves to the target; see library.h.
namespace booth {

bool is_host_function(const llvm::Function& function);

/// The vector form of a call to one of them, or null if it has none.
llvm::Value* vector_host_call(llvm::IRBuilder<>& builder, const llvm::CallInst& call,
                              llvm::ArrayRef<llvm::Value*> arguments);

/// Binds the scalar calls that remain.
void bind_host_calls(llvm::Module& module);

}  // namespace booth
