#include "compiler/targets/shared_object.h"

#include <lld/Common/Driver.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>
#include <sys/mman.h>
#include <unistd.h>

#include "compiler/module/compiler.h"
#include "spool/base/files.h"

LLD_HAS_DRIVER(elf)

namespace booth {

using namespace llvm;

Result<std::string> build_shared_object(Module& module, TargetMachine& machine) {
  SmallString<0> object;
  raw_svector_ostream object_stream(object);
  legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, object_stream, nullptr, CodeGenFileType::ObjectFile)) {
    bug("the target cannot write objects");
  }
  passes.run(module);

  const Descriptor input(memfd_create("kernel.o", MFD_CLOEXEC));
  const Descriptor output(memfd_create("kernel.so", MFD_CLOEXEC));
  if (!input || !output) return os_error("make room for the kernel's code");
  BOOTH_TRY(write_all(input.get(), object.str(), "the kernel's code"));
  const auto path_of = [](const Descriptor& file) {
    return fmt::format("/proc/self/fd/{}", file.get());
  };
  // LLD writes beside any path it is given and renames, so only its standard output can be memory.
  const Descriptor usual_output(dup(STDOUT_FILENO));
  dup2(output.get(), STDOUT_FILENO);
  // Code for what the processor has no instruction for, such as dividing 128-bit integers.
  const Path helpers = library_folder(program_folder()) / "x86-builtins.a";
  std::string complaints;

  raw_string_ostream complaint_stream(complaints);
  const lld::Result outcome =
      lld::lldMain({"ld.lld", "--shared", "--threads=1", "-Bsymbolic", "-o", "-",
                    path_of(input).c_str(), helpers.c_str()},
                   complaint_stream, complaint_stream, {{lld::Gnu, &lld::elf::link}});
  dup2(usual_output.get(), STDOUT_FILENO);
  if (outcome.retCode != 0) return error("cannot link the kernel's code: {}", complaints);
  return read_file(path_of(output));
}

}  // namespace booth
