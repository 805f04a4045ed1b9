// The part of MemberReader that reads arithmetic.
#include <algorithm>

#include "runtime/data/expression.h"
#include "runtime/deck/member_reader.h"

namespace booth {
namespace {

bool is_constant(const Expression& expression) {
  return std::ranges::all_of(expression.terms, [](const Term& term) {
    return term.kind == Term::Kind::number || term.kind == Term::Kind::operation;
  });
}

// Spells each buffer in full, so that the text means the same outside its procedure.
void respell(Expression& expression, const StepNames& names, const Scope* scope) {
  // Names stand in the order of the text, except that an element follows its index.
  std::vector<const Term*> buffers;
  for (const Term& term : expression.terms) {
    if (!term.buffer.step.empty()) buffers.push_back(&term);
  }
  std::ranges::sort(buffers, std::greater(), &Term::offset);
  for (const Term* term : buffers) {
    BufferName spelt = term->buffer;
    spelt.step = names.spelling(spelt.step, scope, StepNames::Wanted::step);
    expression.text.replace(term->offset, term->width, spelt.text());
  }
}

std::string hint_for_name(const std::string& name, Scope& scope, const FormulaNames& names) {
  if (scope.find(name) != nullptr) return did_you_mean("$" + name);
  if (name == "i") return "`i` has a value only in an `expr`";
  if (names.elements) return "a buffer is written STEP.ARG, and a symbol $N";
  return "a number is expected here; a symbol is written $N";
}

}  // namespace

bool MemberReader::resolve_names(Expression& expression, const Text& text, DeckValue value,
                                 const FormulaNames& names) {
  bool resolved = true;
  for (Term& term : expression.terms) {
    if (term.kind == Term::Kind::number || term.kind == Term::Kind::operation) continue;
    const std::string name(expression.spelling(term));
    const Place place = place_within(*value.node, expression.text, expression.spelling(term));
    const bool bare = term.kind == Term::Kind::name, dotted = name.find('.') != std::string::npos;
    const std::optional<Number> constant = bare ? named_constant(name) : std::nullopt;
    const std::optional<std::string> own = term.kind == Term::Kind::length && names.own_buffer
                                               ? names.own_buffer(name, place)
                                               : std::nullopt;
    if (constant) {
      term = {.number = *constant};
    } else if (bare && name == "i" && names.elements) {
      term.kind = Term::Kind::index;
    } else if (own) {
      term.buffer.argument = *own;
    } else if (dotted && term.kind != Term::Kind::quoted &&
               (bare ? names.elements : names.earlier_buffers)) {
      const std::optional<BufferName> found =
          find_buffer(name, text.origin_at(term.offset), value, place, Subject::buffer);
      resolved &= found.has_value();
      term.buffer = found.value_or(BufferName());
      if (bare) term.kind = Term::Kind::current;
    } else {
      const bool is_buffer = bare && dotted && names.earlier_buffers;
      resolved = false;
      if (is_buffer &&
          !find_buffer(name, text.origin_at(term.offset), value, place, Subject::named)) {
        continue;
      }
      value.scope->report(
          reporter, place, Mistake::bad_expression, fmt::format("{} has no value here", name),
          !is_buffer ? hint_for_name(name, *value.scope, names)
          : names.own_buffer
              ? fmt::format("write {{from: {0}}} for that buffer, or {0}[0] for one element", name)
              : fmt::format("write {}[0] for its first element", name));
    }
  }
  return resolved;
}

std::optional<Formula> MemberReader::formula(DeckValue value, std::string_view what,
                                             const FormulaNames& names) {
  const std::optional<Text> read = read_text(value, what, reporter);
  if (!read) return std::nullopt;
  if (const std::optional<Number> plain = parse_number(read->arithmetic)) return Formula{*plain};
  const auto is_step = [&](std::string_view name) {
    return look_for(name, read->origin, value) != nullptr;
  };
  std::optional<Expression> parsed = read_expression(read->arithmetic, value, reporter, is_step);
  if (!parsed) return std::nullopt;
  const auto expression = std::make_shared<Expression>(*std::move(parsed));
  if (!resolve_names(*expression, *read, value, names)) return std::nullopt;
  if (is_constant(*expression)) return Formula{*evaluate({.expression = expression}, {})};
  respell(*expression, step_names, scope);
  return Formula{.expression = expression};
}

std::optional<Number> MemberReader::number(DeckValue value, std::string_view what) {
  const std::optional<Formula> read = formula(value, what, {});
  return read ? std::optional(read->constant) : std::nullopt;
}

std::optional<Number> MemberReader::whole_number(DeckValue value, std::string_view what,
                                                 Number least, Number most) {
  const std::optional<Number> read = number(value, what);
  if (!read || (is_whole(*read) && *read >= least && *read <= most)) return read;
  report(value, Mistake::bad_value,
         fmt::format("{} must be a whole number from {} to {}, not {}", what, number_text(least),
                     number_text(most), number_text(*read)));
  return std::nullopt;
}

}  // namespace booth
