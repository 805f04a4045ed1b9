#pragma once

#include "runtime/deck/actions.h"

namespace booth {

/// One value of `args` or `globals` that is not itself a struct, and where it goes.
struct Leaf {
  enum class Kind : uint8_t {
    numbers,
    null,      ///< A pointer field or variable that is given as 0.
    buffer,    ///< Its address goes there.
    alias,     ///< So does that of the leaf `original`.
    shared,    ///< OpenCL's `__local T*`.
    array,     ///< An array field that is described as a buffer: its elements go there.
    variable,  ///< A variable that is described as a buffer.
  };

  Kind kind = Kind::numbers;
  std::string name;  ///< "x", or "x.field".
  const Parameter* layout = nullptr;
  const Argument* argument = nullptr;
  std::optional<uint32_t> parameter;  ///< Its place in the signature, if it is a whole parameter.
  std::optional<size_t> variable;     ///< The one that it lies in; none for the argument block.
  bool is_whole_variable = false;
  uint32_t offset = 0;
  size_t original = 0;
};

struct ArgumentPlan {
  std::vector<Leaf> leaves;  ///< A buffer comes before any `len` or alias of it.
  std::vector<const Variable*> variables;
  std::vector<ParameterAlias> aliases;
};

/// Matches arguments to parameters, fields to members and globals to variables, by name. The error
/// gives each that is missing, unknown or of the wrong kind, and shows what was wanted. The plan
/// points into all four.
Result<ArgumentPlan> plan_arguments(std::span<const Argument> arguments,
                                    std::span<const Argument> globals, const Signature& kernel,
                                    const LoadModule& module);

/// The mistakes, and then the kernel's declaration and place.
Error with_signature(Error mistakes, const Signature& kernel);

}  // namespace booth
