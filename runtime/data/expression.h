#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "runtime/data/formula.h"
#include "runtime/data/operations.h"

namespace booth {

struct Term {
  enum class Kind : uint8_t {
    number,
    operation,
    // As parsed. The deck reader turns these into numbers or the kinds below, or refuses them.
    name,    ///< `i`, `pi`, `GO.x`, `$N`, or all of `exists(A.B(0))`.
    quoted,  ///< `"f32"`, without its quotes.
    // With their names resolved.
    index,    ///< `i`.
    current,  ///< The element `i` of `buffer`.
    element,  ///< `GO.x[...]`; the index is the operand.
    length,   ///< `len(GO.x)`, or `len(x)` if the buffer has no step.
  };

  Kind kind = Kind::number;
  uint32_t offset = 0;  ///< Of the name or sign in the expression's text.
  uint32_t width = 0;
  std::array<uint32_t, 3> operands{};  ///< Earlier terms.
  const Operation* operation = nullptr;
  Number number = 0;
  BufferName buffer;
};

struct Expression {
  std::string text;
  std::vector<Term> terms;  ///< Operands come first; the last term is the whole.

  std::string_view spelling(const Term& term) const {
    return std::string_view(text).substr(term.offset, term.width);
  }
};

struct SyntaxError {
  size_t offset = 0;
  size_t width = 1;
  std::string message;
  std::string nearest;  ///< The likely spelling of an unknown function, or empty.
};

/// Whether a step has this name, which makes one buffer of `my-run.x` or `2nd.x`.
using IsStep = std::function<bool(std::string_view)>;

/// Refuses more than 4,000 terms, or 100 levels of nesting.
std::variant<Expression, SyntaxError> parse_expression(std::string text,
                                                       const IsStep& is_step = {});

/// Whether a name is a whole `has(...)` or `exists(...)`.
bool is_question(std::string_view name);

/// The value of `pi`, `e`, `inf`, `nan`, `true` or `false`, in any of their usual spellings.
std::optional<Number> named_constant(std::string_view name);

/// For each term that reads or measures an earlier step's buffer, that buffer; otherwise null.
Result<std::vector<const Buffer*>> find_operands(const Expression& expression,
                                                 const DataContext& context);

/// The value at `i`, or poison if it depends on an element never written. Operands that `where`,
/// `and` and `or` do not need are not read.
Result<Number> evaluate_element(const Expression& expression,
                                std::span<const Buffer* const> buffers, uint64_t i,
                                const DataContext& context);

/// The value of a `length` term.
Result<Number> length_of(const Term& term, const Buffer* buffer, const DataContext& context);

/// Refuses a buffer that is not there.
Result<const Buffer*> find_earlier(const BufferName& name, const DataContext& context);

}  // namespace booth
