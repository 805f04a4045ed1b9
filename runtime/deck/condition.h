#pragma once

#include "runtime/data/expression.h"
#include "runtime/deck/scope.h"

// What `where` and `if` share: arithmetic over symbols, with or without their dollars, in which
// `==` and `!=` also compare words. A symbol is one operand, whatever its value holds.
namespace booth {

struct Operand {
  enum class Kind : uint8_t {
    literal,    ///< A number, or text in quotes.
    bare_word,  ///< Neither quoted nor a symbol, as f32 is in `T == f32`.
    symbol,
    worked_out,
    outcome,     ///< NaN for the return code of a step that has not run.
    abend_code,  ///< Empty if there is none.
  };
  Kind kind = Kind::literal;
  std::optional<Number> number;
  std::string text;
};

/// A name or quoted text, as a symbol or a word. Reports a mistake, and then returns nothing.
std::optional<Operand> read_operand(const Expression& expression, const Term& term, DeckValue value,
                                    Reporter& reporter);

/// Works a condition out. Its operands' kinds alone decide whether it has a mistake.
struct ConditionEvaluator {
  const Expression& expression;
  /// For each term that is neither a number nor an operation.
  std::function<std::optional<Operand>(uint32_t term)> leaf;
  /// Where mistakes are reported, and where the condition is written. Both may be empty.
  Reporter* reporter = nullptr;
  DeckValue value;
  /// If set, is shown each pair of terms that is compared as text, and `and` and `or` skip nothing.
  std::function<void(uint32_t term, uint32_t other)> on_text;

  std::optional<bool> holds() const;

 private:
  std::optional<Operand> operand(uint32_t at) const;
  std::optional<Number> number(uint32_t at) const;
  std::optional<Number> operate(const Term& term) const;
  std::optional<bool> compare(const Term& term) const;
  void report_word(uint32_t at, const Operand& word) const;
};

/// Parses the value as it is written, with its symbols left in. `what` names it in messages.
std::optional<Expression> parse_condition(DeckValue value, std::string_view what,
                                          Reporter& reporter, const IsStep& is_step = {});

/// The `where` of a matrix, with the symbols that `value.scope` has now.
std::optional<bool> holds_for_symbols(const Expression& where, DeckValue value, Reporter& reporter);

}  // namespace booth
