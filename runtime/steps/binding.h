#pragma once

#include "runtime/deck/launch.h"
#include "runtime/steps/workspace.h"

namespace booth {

struct BoundBuffer {
  size_t parameter = 0;  ///< Its place in the signature.
  std::string name;
  std::string save;
  SharedBuffer before;  ///< Its contents on entry, which may be an earlier step's own buffer.
};

/// A `run` step's arguments, made to fit its kernel.
struct Binding {
  std::vector<std::byte> block;  ///< The argument block, but for the buffers' addresses.
  std::vector<BoundBuffer> buffers;
  LaunchShape shape;                      ///< With room for `__local` parameters.
  std::vector<std::string> descriptions;  ///< Of each parameter's value: "2.5", "f32[64]".
};

/// Matches arguments to parameters by name and makes their data. The error gives every argument
/// that is missing, unknown or of the wrong kind, and shows the signature.
Result<Binding> bind_arguments(const RunStep& step, const Signature& kernel, const Workspace& work);

/// "grid 4x2, block 16x16", with the shared bytes if there are any.
std::string launch_text(const LaunchShape& shape);

}  // namespace booth
