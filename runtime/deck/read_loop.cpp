#include <algorithm>

#include "runtime/deck/read_data.h"
#include "runtime/deck/read_verbs.h"

namespace booth {
namespace {

constexpr Number most_iterations = 1e9L;

std::optional<BufferName> read_carried(DeckValue value, size_t loop, MemberReader::Subject subject,
                                       MemberReader& reader) {
  std::optional<BufferName> name = reader.buffer(value, "a buffer of `carry`", subject);
  if (!name) return std::nullopt;
  const Scope job;
  const auto* const owner = reader.step_names.find(name->step, &job, StepNames::Wanted::step);
  if (owner->steps.first > loop) return name;
  reader.report(value, Mistake::no_such_step,
                fmt::format("{} is not a step of this loop", name->step),
                "a first value from before the loop is written {from: STEP.ARG} in `args`");
  return std::nullopt;
}

// As in `if` and `where`, a symbol needs no dollar.
std::optional<Formula> read_until(DeckValue value, MemberReader& reader) {
  const FormulaNames names{.earlier_buffers = true};
  if (!value.is(Node::Kind::scalar)) return reader.formula(value, "`until`", names);
  Node spelt = *value.node;
  const auto parsed = parse_expression(spelt.text, [&](std::string_view name) {
    return reader.look_for(name, value.scope, value) != nullptr;
  });
  if (const auto* const expression = std::get_if<Expression>(&parsed)) {
    std::set<uint32_t, std::greater<>> symbols;
    for (const Term& term : expression->terms) {
      if (term.kind == Term::Kind::name &&
          value.scope->find(expression->spelling(term)) != nullptr) {
        symbols.insert(term.offset);
      }
    }
    for (const uint32_t offset : symbols) spelt.text.insert(offset, "$");
  }
  return reader.formula(value.at(&spelt), "`until`", names);
}

}  // namespace

Formula read_loop_count(DeckValue value, MemberReader& reader) {
  const std::vector<Formula> counts =
      read_extents(value, "`loop`", 0, 1, {.earlier_buffers = true}, reader);
  if (counts.empty()) return {};
  if (counts[0].constant > most_iterations) {
    reader.report(value, Mistake::limit,
                  fmt::format("a loop has at most {} iterations", number_text(most_iterations)));
  }
  return counts[0];
}

void read_loop_end(const Fields& fields, size_t index, MemberReader& reader) {
  using Subject = MemberReader::Subject;
  auto& loop = std::get<LoopStep>(reader.steps[index].action);
  loop.end = reader.steps.size();
  for (const auto& [key, value] : fields.entries("carry")) {
    const auto into = read_carried(value.at(key), index, Subject::named, reader),
               from = read_carried(value, index, Subject::buffer, reader);
    if (!into || !from) continue;
    if (into->before) {
      reader.report(value.at(key), Mistake::bad_value,
                    "`carry` sets a buffer's value on entry, so its key has no `.before`");
    } else if (std::ranges::count(loop.carries, *into, &Carry::into) > 0) {
      reader.report(value.at(key), Mistake::repeated_key,
                    fmt::format("two values are carried into {}", into->text()));
    }
    loop.carries.push_back({*into, *from});
  }
  loop.until = read_until(fields["until"], reader);
}

}  // namespace booth
