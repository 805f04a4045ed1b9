#include "compiler/passes/open_library.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/MemoryBuffer.h>

#include "compiler/module/compiler.h"

namespace booth {

Result<std::unique_ptr<llvm::Module>> open_library(std::string_view name,
                                                   llvm::LLVMContext& context) {
  const std::string path = library_folder(program_folder()) / name;
  auto bytes =
      llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!bytes) return error("cannot read {}: {}", path, bytes.getError().message());
  auto library = llvm::getOwningLazyBitcodeModule(std::move(*bytes), context);
  if (!library) return error("cannot read {}: {}", path, llvm::toString(library.takeError()));
  return std::move(*library);
}

}  // namespace booth
