#pragma once

#include "compiler/module/dependency.h"
#include "compiler/module/requests.h"

namespace booth {

struct CompiledUnit {
  ModuleReply reply;
  std::vector<Dependency> dependencies;
};

/// Turns one CUDA, HIP or OpenCL C source into a load module in the kernel dialect, unoptimised.
/// Meant for a process that ends soon afterwards: Clang's memory is not given back.
CompiledUnit compile_unit(const CompileRequest& request);

/// Writes the precompiled headers that `compile_unit` needs into lib/booth: a step of the build.
Status precompile_headers();

}  // namespace booth
