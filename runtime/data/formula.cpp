#include "runtime/data/formula.h"

#include "runtime/data/element.h"
#include "runtime/data/expression.h"
#include "runtime/data/poison.h"

namespace booth {
namespace {

struct ElementEvaluator {
  const Expression& expression;
  std::span<const Buffer* const> buffers;
  uint64_t i;
  const DataContext& context;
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
    if (name == "where") return value_of(term.operands[holds ? 1 : 2]);
    if (name == (holds ? "or" : "and")) return Number(holds);
    for (size_t at = 1; at < term.operation->arity; ++at) {
      operands[at] = BOOTH_TRY(value_of(term.operands[at]));
    }
    return apply_to_numbers(*term.operation, operands);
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

Result<Number> value_of(const Expression& expression, const DataContext& context) {
  const std::vector<const Buffer*> buffers = BOOTH_TRY(find_operands(expression, context));
  const Number value = BOOTH_TRY(evaluate_element(expression, buffers, 0, context));
  if (is_poison(static_cast<double>(value))) return error("it reads an element never written");
  return value;
}

}  // namespace

Result<const Buffer*> find_earlier(const BufferName& name, const DataContext& context) {
  const Buffer* const buffer = context.earlier ? context.earlier(name) : nullptr;
  if (buffer == nullptr) return error("step {} left no buffer {}", name.step, name.argument);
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
  if (!formula.expression) return formula.constant;
  Result<Number> value = value_of(*formula.expression, context);
  if (value) return value;
  return error("BTH0401E cannot work out {}: {}", formula.text(), value.error().message);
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
