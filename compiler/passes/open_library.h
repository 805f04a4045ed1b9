#pragma once

#include <memory>
#include <string_view>

#include "spool/base/result.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace booth {

/// One of the bitcode files in lib/booth. Its functions are read only as they are needed.
Result<std::unique_ptr<llvm::Module>> open_library(std::string_view name,
                                                   llvm::LLVMContext& context);

}  // namespace booth
