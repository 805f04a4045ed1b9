#pragma once

namespace llvm {
class Function;
class Value;
}  // namespace llvm

namespace booth {

/// Whether a thread function, however wrong its indices, writes only to the device's own memory:
/// through its buffer parameters and the pointer fields of its struct parameters, to its shared and
/// private arrays, or to a known place within a variable. That memory lies so far from the rest
/// of the process that no 32-bit index reaches it, so the process can be trusted afterwards.
///
/// Runs after inlining and simplification, and before arrays are placed in scratch memory.
bool is_confined(const llvm::Function& thread);

/// Whether `object` is a thread function's parameter that holds a struct.
bool is_struct_parameter(const llvm::Value* object);

}  // namespace booth
