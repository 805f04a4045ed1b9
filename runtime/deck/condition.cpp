#include "runtime/deck/condition.h"

#include <cmath>

namespace booth {
namespace {

struct Operand {
  std::optional<Number> number;
  std::string text;  // Empty for what was worked out.
  const Term* term = nullptr;
  bool is_bare_word = false;  // Neither quoted nor a symbol, as f32 is in `T == f32`.
};

// The value of a symbol such as "1 << 20".
std::optional<Number> constant_value(const std::string& text) {
  if (const auto number = parse_number(text)) return number;
  auto parsed = parse_expression(text);
  auto* const expression = std::get_if<Expression>(&parsed);
  if (expression == nullptr) return std::nullopt;
  for (Term& term : expression->terms) {
    if (term.kind == Term::Kind::number || term.kind == Term::Kind::operation) continue;
    const auto constant =
        term.kind == Term::Kind::name ? named_constant(expression->spelling(term)) : std::nullopt;
    if (!constant) return std::nullopt;
    term = {.number = *constant};
  }
  return *evaluate({.expression = std::make_shared<Expression>(std::move(*expression))}, {});
}

struct Evaluator {
  const Expression& expression;
  Value value;
  Reporter& reporter;

  std::optional<Operand> operand(uint32_t at) {
    const Term& term = expression.terms[at];
    if (term.kind == Term::Kind::number) {
      return Operand{term.number, std::string(expression.spelling(term))};
    }
    if (term.kind != Term::Kind::operation) return leaf(term);
    const std::optional<Number> result = operate(term);
    return result ? std::optional(Operand{result}) : std::nullopt;
  }

  std::optional<Operand> leaf(const Term& term) {
    const std::string_view spelling = expression.spelling(term);
    if (term.kind != Term::Kind::name && term.kind != Term::Kind::quoted) {
      report(term, Mistake::bad_expression, "`where` cannot use buffers");
      return std::nullopt;
    }
    const bool is_name = term.kind == Term::Kind::name && !spelling.starts_with('$');
    if (is_name && value.scope->find(spelling) == nullptr) {
      return Operand{named_constant(spelling), std::string(spelling), &term, true};
    }
    const std::optional<Text> text = replace_symbols(
        is_name ? "$" + std::string(spelling) : std::string(spelling), value, reporter);
    if (!text) return std::nullopt;
    return Operand{
        term.kind == Term::Kind::quoted ? std::nullopt : constant_value(text->arithmetic),
        text->text, &term};
  }

  std::optional<Number> number(uint32_t at) {
    const std::optional<Operand> found = operand(at);
    if (found && !found->number) report_word(*found);
    return found ? found->number : std::nullopt;
  }

  std::optional<Number> operate(const Term& term) {
    const std::string_view name = term.operation->name;
    if (name == "==" || name == "!=") {
      const std::optional<bool> same = are_equal(term);
      return same ? std::optional<Number>(*same == (name == "==")) : std::nullopt;
    }
    std::array<Number, 3> operands{};
    for (size_t at = 0; at < term.operation->arity; ++at) {
      const std::optional<Number> found = number(term.operands[at]);
      if (!found) return std::nullopt;
      operands[at] = *found;
      if (at == 0 && name == (*found != 0 ? "or" : "and")) return *found != 0;
    }
    return apply_to_numbers(*term.operation, operands);
  }

  std::optional<bool> are_equal(const Term& term) {
    const std::optional<Operand> left = operand(term.operands[0]),
                                 right = operand(term.operands[1]);
    if (!left || !right) return std::nullopt;
    if (left->number && right->number) return *left->number == *right->number;
    // A word that is compared with no symbol is itself a misspelt symbol.
    const auto is_symbol = [&](const Operand& side) {
      return side.term != nullptr && !side.is_bare_word &&
             (side.term->kind == Term::Kind::name ||
              expression.spelling(*side.term).find('$') != std::string_view::npos);
    };
    for (const auto& [one, other] : {std::pair(&*left, &*right), {&*right, &*left}}) {
      if (!one->is_bare_word || one->number || is_symbol(*other)) continue;
      report_word(*one);
      return std::nullopt;
    }
    return left->text == right->text;
  }

  void report_word(const Operand& word) {
    if (word.is_bare_word) {
      report(*word.term, Mistake::undefined_symbol,
             fmt::format("the symbol {} is not defined", word.text),
             suggestion(word.text, value.scope->names()));
    } else {
      report(*word.term, Mistake::bad_expression,
             fmt::format("\"{:.80}\" is not a number", word.text),
             "words can be compared only with == and !=");
    }
  }

  void report(const Term& term, Mistake mistake, std::string message, std::string hint = "") {
    reporter.report(place_within(*value.node, expression.text, expression.spelling(term)), mistake,
                    std::move(message), std::move(hint));
  }
};

}  // namespace

std::optional<Condition> Condition::read(Value value, Reporter& reporter) {
  if (!value.is(Node::Kind::scalar)) {
    read_text(value, "`where`", reporter);
    return std::nullopt;
  }
  std::optional<Expression> parsed = read_expression(value.node->text, value, reporter);
  if (!parsed) return std::nullopt;
  Condition condition;
  condition.node_ = value.node;
  condition.expression_ = *std::move(parsed);
  return condition;
}

std::optional<bool> Condition::holds(Scope& scope, Reporter& reporter) const {
  const std::optional<Number> value =
      Evaluator{expression_, {node_, &scope}, reporter}.number(expression_.terms.size() - 1);
  return value ? std::optional(*value != 0 && !std::isnan(*value)) : std::nullopt;
}

}  // namespace booth
