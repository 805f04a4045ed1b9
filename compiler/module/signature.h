#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/module/scalar_type.h"
#include "spool/base/wire.h"

namespace booth {

enum class ParameterKind : uint8_t {
  scalar,   ///< A number, an enum, or a short vector such as float4.
  boolean,  ///< One byte, 0 or 1.
  buffer,   ///< A pointer to device memory: a 64-bit address.
  shared,   ///< OpenCL's `__local T*`: a 64-bit offset into the launch's dynamic shared memory.
  structure,
  array,  ///< Only a field or a variable can be one.
};

/// A kernel's parameter, a field of a struct, or a variable of a module.
struct Parameter {
  std::string name;
  std::string spelling;  ///< The type as the source has it, such as "const float4 *".
  ParameterKind kind = ParameterKind::scalar;
  /// Of the value or, for a pointer, of what it points at. A vector, array or struct made of one
  /// scalar type has that type; `void` and mixed structs have none.
  std::optional<ScalarType> type;
  uint32_t components = 1;  ///< Scalars in one value or pointee, padding included: 4 for float4.
  uint32_t offset = 0;      ///< In the argument block, naturally aligned; a field's, in its struct.
  uint32_t bytes = 0;
  uint8_t first_bit = 0;  ///< Of a bit-field, within the byte at `offset`.
  uint8_t bits = 0;       ///< Of a bit-field; otherwise 0.
  /// A struct's fields, with those of its bases and unnamed members; a union's overlap. An array
  /// has one, which stands for each element. What a pointer points at has none.
  std::vector<Parameter> members;
  BOOTH_FIELDS(name, spelling, kind, type, components, offset, bytes, first_bit, bits, members)
};

struct Signature {
  std::string name;    ///< What `run` names: "saxpy", "blas::dot" or "fir<float, 4>".
  std::string symbol;  ///< The function in the IR, which has one argument for each parameter.
  std::string file;
  uint32_t line = 0;
  std::vector<Parameter> parameters;
  uint32_t argument_bytes = 0;
  uint32_t most_threads = 0;             ///< In a block, by `__launch_bounds__`; 0 for any.
  std::vector<uint32_t> required_block;  ///< x, y and z of `reqd_work_group_size`, or empty.
  BOOTH_FIELDS(name, symbol, file, line, parameters, argument_bytes, most_threads, required_block)
};

/// "saxpy(int n, float a, const float *x)", for messages and listings.
std::string declaration_of(const Signature& signature);

/// "const float *x" or "float taps[4]".
std::string declaration_of(const Parameter& parameter);

}  // namespace booth
