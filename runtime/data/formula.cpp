#include "runtime/data/formula.h"

#include <cmath>

#include "runtime/data/element.h"
#include "runtime/data/expression.h"
#include "runtime/data/poison.h"
#include "runtime/data/program_file.h"
#include "runtime/data/truth.h"

namespace booth {
namespace {

struct ElementEvaluator {
  const Expression& expression;
  std::span<const Buffer* const> buffers;
  uint64_t i;
  const DataContext& context;
  bool spreads_nan = false;
  bool read_poison = false;

  Result<Number> value_of(uint32_t at) {
    const Term& term = expression.terms[at];
    switch (term.kind) {
      case Term::Kind::number: return term.number;
      case Term::Kind::operation: return operate(term);
      case Term::Kind::index: return Number(i);
      case Term::Kind::current: return read(at, i);
      case Term::Kind::element: return read(at, BOOTH_TRY(value_of(term.operands[0])));
      case Term::Kind::length: return length_of(term, buffers[at], context);
      case Term::Kind::name:
      case Term::Kind::quoted: break;
    }
    bug("an expression was evaluated before its names were resolved");
  }

  Result<Number> operate(const Term& term) {
    const std::string_view name = term.operation->name;
    std::array<Number, 3> operands = {BOOTH_TRY(value_of(term.operands[0]))};
    const bool holds = operands[0] != 0;
    if (spreads_nan && std::isnan(operands[0])) return operate_on_nan(term, operands);
    if (name == "where") return value_of(term.operands[holds ? 1 : 2]);
    if (name == (holds ? "or" : "and")) return Number(holds);
    for (size_t at = 1; at < term.operation->arity; ++at) {
      operands[at] = BOOTH_TRY(value_of(term.operands[at]));
      if (spreads_nan && std::isnan(operands[at])) return operands[at];
    }
    return apply_to_numbers(*term.operation, operands);
  }

  // Only the first operand is known.
  Result<Number> operate_on_nan(const Term& term, const std::array<Number, 3>& operands) {
    const std::string_view name = term.operation->name;
    if (name == "isnan" || name == "isinf" || name == "isfinite") {
      return apply_to_numbers(*term.operation, operands);
    }
    if (name != "and" && name != "or") return operands[0];
    const Number other = BOOTH_TRY(value_of(term.operands[1]));
    const bool decides = !std::isnan(other) && (other != 0) == (name == "or");
    return decides ? Number(other != 0) : operands[0];
  }

  Result<Number> read(uint32_t at, Number index) {
    const Buffer& buffer = *buffers[at];
    if (read_poison) return Number(0);
    if (!is_whole(index) || index < 0 || index >= buffer.count()) {
      return error("{} has no element {}: it has {} elements", expression.terms[at].buffer.text(),
                   number_text(index), buffer.count());
    }
    read_poison = is_unwritten(buffer, static_cast<uint64_t>(index));
    return buffer.at(static_cast<uint64_t>(index));
  }
};

Result<Number> value_of(const Expression& expression, const DataContext& context,
                        bool spreads_nan) {
  const std::vector<const Buffer*> buffers = BOOTH_TRY(find_operands(expression, context));
  ElementEvaluator evaluator{expression, buffers, 0, context, spreads_nan};
  Result<Number> value = evaluator.value_of(expression.terms.size() - 1);
  if (evaluator.read_poison) return error("it reads an element never written");
  return value;
}

Result<Number> value_of(const Formula& formula, const DataContext& context, bool spreads_nan) {
  if (!formula.expression) return formula.constant;
  Result<Number> value = value_of(*formula.expression, context, spreads_nan);
  if (value) return value;
  return error("BTH0401E cannot work out {}: {}", formula.text(), value.error().message);
}

}  // namespace

Result<const Buffer*> find_earlier(const BufferName& name, const DataContext& context) {
  const Buffer* const buffer = context.earlier ? context.earlier(name) : nullptr;
  if (buffer == nullptr) {
    return error("step {} left no buffer called {}: it was skipped, or did not get that far",
                 name.step, name.argument);
  }
  if (is_file(*buffer)) return not_an_array(*buffer, name.text());
  return buffer;
}

Result<std::vector<const Buffer*>> find_operands(const Expression& expression,
                                                 const DataContext& context) {
  std::vector<const Buffer*> buffers;
  buffers.reserve(expression.terms.size());
  for (const Term& term : expression.terms) {
    buffers.push_back(term.buffer.step.empty() ? nullptr
                                               : BOOTH_TRY(find_earlier(term.buffer, context)));
  }
  return buffers;
}

Result<Number> length_of(const Term& term, const Buffer* buffer, const DataContext& context) {
  if (buffer != nullptr) return Number(buffer->count());
  const auto length = context.length ? context.length(term.buffer.argument) : std::nullopt;
  if (!length) return error("this step has no buffer {}", term.buffer.argument);
  return Number(*length);
}

Result<Number> evaluate_element(const Expression& expression,
                                std::span<const Buffer* const> buffers, uint64_t i,
                                const DataContext& context) {
  ElementEvaluator evaluator{expression, buffers, i, context};
  const Result<Number> value = evaluator.value_of(expression.terms.size() - 1);
  return evaluator.read_poison ? Number(poison_value()) : value;
}

std::string Formula::text() const { return expression ? expression->text : number_text(constant); }

Result<Number> evaluate(const Formula& formula, const DataContext& context) {
  return value_of(formula, context, false);
}

Result<std::optional<bool>> evaluate_truth(const Formula& formula, const DataContext& context) {
  const Number value = BOOTH_TRY(value_of(formula, context, true));
  return std::isnan(value) ? std::nullopt : std::optional(value != 0);
}

Result<uint64_t> evaluate_count(const Formula& formula, std::string_view what,
                                const DataContext& context) {
  const Number value = BOOTH_TRY(evaluate(formula, context));
  if (is_whole(value) && value >= 0 && value < 0x1p64L) return static_cast<uint64_t>(value);
  return error("BTH0402E {} must be a whole number, 0 or more, but {} is {}", what,
               formula.expression ? formula.text() : "it", number_text(value));
}

Result<Shape> evaluate_shape(const std::vector<Formula>& shape, const DataContext& context) {
  Shape extents;
  for (const Formula& extent : shape) {
    extents.push_back(BOOTH_TRY(evaluate_count(extent, "a shape", context)));
  }
  return extents;
}

}  // namespace booth
