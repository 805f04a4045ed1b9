#include "runtime/steps/buffer_references.h"

#include <algorithm>

#include "runtime/data/expression.h"
#include "runtime/steps/deliver.h"

namespace booth {
namespace {

struct Collector {
  BufferReferences& found;

  template <class Element>
  void operator()(const std::vector<Element>& elements) const {
    for (const Element& element : elements) (*this)(element);
  }
  template <class... Alternatives>
  void operator()(const std::variant<Alternatives...>& choice) const {
    std::visit(*this, choice);
  }
  /// All else names no buffer.
  void operator()(const auto&) const {}

  void operator()(const BufferName& name) const { found.push_back({&name}); }
  void operator()(const Formula& formula) const { add_references(formula, found); }
  void operator()(const ComputedData& data) const { (*this)(data.formula); }
  void operator()(const DataDescription& data) const { all(data.source, data.shape); }
  void operator()(const StructValue& value) const { (*this)(value.fields); }
  void operator()(const Argument& argument) const { (*this)(argument.value); }
  void operator()(const DataDefinition& file) const { (*this)(file.data); }
  void operator()(const Carry& carry) const { (*this)(carry.from); }

  void operator()(const RunStep& step) const {
    add_references(LaunchSizes{step}, found);
    all(step.arguments, step.globals);
  }
  void operator()(const ValidateStep& step) const { all(step.subject, step.expect); }
  void operator()(const HostStep& step) const { (*this)(step.files); }
  void operator()(const CopyStep& step) const { (*this)(step.subject); }
  void operator()(const LoopStep& step) const {
    all(step.count, step.carries);
    if (step.until) (*this)(*step.until);
  }

  void all(const auto&... parts) const { ((*this)(parts), ...); }
};

bool delivers(const Argument& argument) {
  if (const auto* data = std::get_if<DataDescription>(&argument.value)) return is_delivered(*data);
  const auto* structure = std::get_if<StructValue>(&argument.value);
  return structure != nullptr && std::ranges::any_of(structure->fields, delivers);
}

}  // namespace

void add_references(const Formula& formula, BufferReferences& found) {
  if (!formula.expression) return;
  for (const Term& term : formula.expression->terms) {
    if (term.buffer.step.empty()) continue;
    found.push_back({&term.buffer, term.kind == Term::Kind::length
                                       ? BufferReference::Kind::length
                                       : BufferReference::Kind::elements});
  }
}

void add_references(const std::vector<Formula>& formulas, BufferReferences& found) {
  Collector{found}(formulas);
}

void add_references(const Argument& argument, BufferReferences& found) {
  Collector{found}(argument);
}

void add_references(const Action& action, BufferReferences& found) { Collector{found}(action); }

void add_references(LaunchSizes sizes, BufferReferences& found) {
  const RunStep& step = sizes.step;
  Collector{found}.all(step.threads, step.grid, step.block, step.shared_bytes);
}

bool writes_files(const Action& action) {
  if (const auto* run = std::get_if<RunStep>(&action)) {
    return std::ranges::any_of(run->arguments, delivers) ||
           std::ranges::any_of(run->globals, delivers);
  }
  return !std::holds_alternative<ValidateStep>(action) && !std::holds_alternative<LoopStep>(action);
}

}  // namespace booth
