#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "compiler/module/requests.h"
#include "runtime/data/validation.h"
#include "runtime/deck/route.h"

// One member job, expanded: symbols replaced, procedures inlined, paths absolute, classes in upper
// case, and every reference checked and spelt exactly as the step that it names.
namespace booth {

struct Symbol {
  std::string name;
  std::string value;
};

/// Several units are compiled one by one and then linked. Each lists the template instances that
/// later steps run from this step's module.
struct CompileStep {
  std::vector<CompileRequest> units;
};

struct LinkStep {
  std::vector<std::string> steps;       ///< Earlier compile and link steps.
  std::vector<CompileRequest> sources;  ///< Files named beside them, to be compiled first.
};

struct Argument {
  std::string name;
  /// A number or a list of numbers, for scalar_bytes; or a buffer, for make_buffer.
  std::variant<std::vector<Formula>, DataDescription> value;
};

/// launch.h turns this into numbers and arguments.
struct RunStep {
  std::string kernel;
  std::string module;  ///< The compile or link step that has the kernel. Never empty.
  std::string device = "cpu";
  std::vector<Formula> threads, grid;  ///< Exactly one is given.
  std::vector<Formula> block;          ///< Empty for the default.
  Formula shared_bytes;
  std::vector<Argument> arguments;  ///< Ordered so that `x` comes before any `len(x)`.
  std::string columns;              ///< The table of `args: {columns: FILE}`, or empty.
  uint32_t repeat = 0;              ///< 0: one launch, with no warm-up.
  std::vector<BufferName> kept;     ///< This step's buffers that later steps use.
};

struct ValidateStep {
  BufferName subject;  ///< With a TextExpectation, the argument is "SYSPRINT".
  std::variant<DataDescription, TextExpectation> expect;
  Tolerance tolerance;
};

struct Step {
  std::string name;  ///< "CALL.STEP" for a step of a procedure.
  std::string file;  ///< Where it is written.
  uint32_t line = 0;
  std::variant<CompileStep, LinkStep, RunStep, ValidateStep> action;
  std::optional<std::chrono::milliseconds> time;
  char sysout = 'A';
  int maxrc = 4;
  std::vector<Symbol> symbols;       ///< The parameters of the procedure that it stands in.
  std::vector<BufferName> released;  ///< Earlier buffers that no step after this one uses.

  /// "compile", "link", "run" or "validate".
  std::string_view verb() const;
};

struct Job {
  std::string name;    ///< As written.
  std::string member;  ///< Its matrix symbols, such as "FN=derf,N=3"; empty with no matrix.
  std::string file;    ///< The deck, absolute.
  char msgclass = 'X';
  uint64_t seed = 1;  ///< Already drawn, for `seed: random`.
  std::optional<std::chrono::milliseconds> time;
  std::vector<Symbol> symbols;  ///< Of `set`, the matrix and --set.
  std::vector<Route> routes;
  std::vector<Step> steps;
};

}  // namespace booth
