#include "runtime/deck/condition.h"

#include <cmath>

namespace booth {
namespace {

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

bool is_true(Number value) { return value != 0 && !std::isnan(value); }

// Within quotes, the quote itself is written twice.
std::string unquoted(const Expression& expression, const Term& term) {
  const char quote = expression.text[term.offset - 1];
  const std::string_view spelling = expression.spelling(term);
  std::string text;
  for (size_t at = 0; at < spelling.size(); at += spelling[at] == quote ? 2 : 1) {
    text += spelling[at];
  }
  return text;
}

}  // namespace

std::optional<Operand> read_operand(const Expression& expression, const Term& term, DeckValue value,
                                    Reporter& reporter) {
  const std::string_view spelling = expression.spelling(term);
  const bool is_quoted = term.kind == Term::Kind::quoted;
  if (!is_quoted && (term.kind != Term::Kind::name || is_question(spelling))) {
    value.scope->report(reporter, place_within(*value.node, expression.text, spelling),
                        Mistake::bad_expression,
                        term.kind == Term::Kind::name ? "only `if` can ask `has` or `exists`"
                                                      : "a condition cannot use buffers");
    return std::nullopt;
  }
  const bool has_dollar = spelling.find('$') != std::string_view::npos;
  if (!is_quoted && !has_dollar && value.scope->find(spelling) == nullptr) {
    return Operand{Operand::Kind::bare_word, named_constant(spelling), std::string(spelling)};
  }
  const std::string written =
      is_quoted ? unquoted(expression, term) : (has_dollar ? "" : "$") + std::string(spelling);
  std::optional<Text> text = replace_symbols(written, value, reporter);
  if (!text) return std::nullopt;
  return Operand{is_quoted && !has_dollar ? Operand::Kind::literal : Operand::Kind::symbol,
                 is_quoted ? std::nullopt : constant_value(text->arithmetic),
                 std::move(text->text)};
}

std::optional<bool> ConditionEvaluator::holds() const {
  const std::optional<Number> whole = number(expression.terms.size() - 1);
  return whole ? std::optional(is_true(*whole)) : std::nullopt;
}

std::optional<Operand> ConditionEvaluator::operand(uint32_t at) const {
  const Term& term = expression.terms[at];
  if (term.kind == Term::Kind::number) {
    return Operand{Operand::Kind::literal, term.number, std::string(expression.spelling(term))};
  }
  if (term.kind != Term::Kind::operation) return leaf(at);
  const std::optional<Number> result = operate(term);
  return result ? std::optional(Operand{Operand::Kind::worked_out, result}) : std::nullopt;
}

std::optional<Number> ConditionEvaluator::number(uint32_t at) const {
  const std::optional<Operand> found = operand(at);
  if (found && !found->number) report_word(at, *found);
  return found ? found->number : std::nullopt;
}

std::optional<Number> ConditionEvaluator::operate(const Term& term) const {
  const std::string_view name = term.operation->name;
  if (name == "==" || name == "!=") return compare(term);
  const bool is_logic = name == "and" || name == "or";
  std::array<Number, 3> operands{};
  for (size_t at = 0; at < term.operation->arity; ++at) {
    const std::optional<Number> found = number(term.operands[at]);
    if (!found) return std::nullopt;
    operands[at] = is_logic ? Number(is_true(*found)) : *found;
    if (is_logic && !on_text && is_true(*found) == (name == "or")) return operands[at];
  }
  return apply_to_numbers(*term.operation, operands);
}

std::optional<bool> ConditionEvaluator::compare(const Term& term) const {
  using Kind = Operand::Kind;
  const bool wants_same = term.operation->name == "==";
  const std::array sides = {operand(term.operands[0]), operand(term.operands[1])};
  if (!sides[0] || !sides[1]) return std::nullopt;
  const auto is_written = [](const Operand& side) { return side.kind < Kind::worked_out; };
  if (sides[0]->number && sides[1]->number) {
    // Nothing is true of the code of a step that has not run, not even that it differs.
    const auto is_absent = [&](const Operand& side) {
      return !is_written(side) && std::isnan(*side.number);
    };
    return !is_absent(*sides[0]) && !is_absent(*sides[1]) &&
           (*sides[0]->number == *sides[1]->number) == wants_same;
  }
  for (const size_t side : {0, 1}) {
    const Operand &one = *sides[side], &other = *sides[1 - side];
    // A word that is compared with no symbol is itself a misspelt symbol.
    const bool is_stray =
        one.kind == Kind::bare_word && other.kind != Kind::symbol && other.kind != Kind::abend_code;
    if (!one.number && (is_stray || (other.number && !is_written(other)))) {
      report_word(term.operands[side], one);
      return std::nullopt;
    }
    if (on_text) on_text(term.operands[side], term.operands[1 - side]);
  }
  return (sides[0]->text == sides[1]->text) == wants_same;
}

void ConditionEvaluator::report_word(uint32_t at, const Operand& word) const {
  if (reporter == nullptr) return;
  const std::string_view spelling = expression.spelling(expression.terms[at]);
  const Place place = place_within(*value.node, expression.text, spelling);
  if (word.kind == Operand::Kind::bare_word) {
    std::vector<std::string> names = value.scope->names();
    if (on_text) names.insert(names.end(), {"rc", "failed", "abend", "always"});
    value.scope->report(*reporter, place, Mistake::undefined_symbol,
                        fmt::format("the symbol {} is not defined", word.text),
                        suggestion(word.text, names));
  } else {
    value.scope->report(*reporter, place, Mistake::bad_expression,
                        fmt::format("\"{:.80}\" is not a number",
                                    word.kind == Operand::Kind::abend_code ? spelling : word.text),
                        "words can be compared only with each other, with == and !=");
  }
}

std::optional<Expression> parse_condition(DeckValue value, std::string_view what,
                                          Reporter& reporter, const IsStep& is_step) {
  if (value.is(Node::Kind::scalar)) {
    return read_expression(value.node->text, value, reporter, is_step);
  }
  if (read_text(value, what, reporter)) {
    value.scope->report(reporter, place_of(*value.node), Mistake::wrong_form,
                        fmt::format("{} needs a value", what));
  }
  return std::nullopt;
}

std::optional<bool> holds_for_symbols(const Expression& where, DeckValue value,
                                      Reporter& reporter) {
  const auto leaf = [&](uint32_t at) {
    return read_operand(where, where.terms[at], value, reporter);
  };
  return ConditionEvaluator{where, leaf, &reporter, value}.holds();
}

}  // namespace booth
