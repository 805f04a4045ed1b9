#include <algorithm>

#include "runtime/data/input_file.h"
#include "runtime/data/table.h"
#include "runtime/deck/read_arguments.h"
#include "runtime/deck/read_verbs.h"
#include "spool/base/spelling.h"

namespace booth {
namespace {

// A kernel may well have a parameter called `columns`; a data file's name tells the two apart.
bool read_columns(const NamedValue& entry, MemberReader& reader, RunStep& step) {
  const DeckValue value = entry.value;
  if (!value.is(Node::Kind::scalar) || lower_case(entry.key->text) != "columns") return false;
  const std::optional<std::string> text = reader.text(value, "`columns`");
  if (!text || !data_format(*text)) return false;
  step.columns = reader.path(value, "`columns`").value_or("");
  if (has_columns(*text)) {
    reader.require_usable(value, step.columns, NamedFiles::Use::file);
  } else {
    reader.report(value, Mistake::bad_value, "`columns` takes a .csv, .tsv or .npz file",
                  fmt::format("one buffer is written x: {{path: {}}}", *text));
  }
  return true;
}

void read_launch(const Fields& fields, const FormulaNames& names, MemberReader& reader,
                 RunStep& step) {
  const std::string_view size = fields.one_of("threads grid");
  if (size == "grid") {
    step.grid = read_extents(fields[size], "`grid`", 1, 3, names, reader);
  } else {
    step.threads = read_extents(fields.required("threads"), "`threads`", 1, 3, names, reader);
  }
  step.block = read_extents(fields["block"], "`block`", 1, 3, names, reader);
  for (Formula& bytes : read_extents(fields["shared"], "`shared`", 0, 1, names, reader)) {
    step.shared_bytes = std::move(bytes);
  }
  constexpr Number most_repeats = 1'000'000;
  step.repeat = static_cast<uint32_t>(
      reader.whole_number(fields["repeat"], "`repeat`", 1, most_repeats).value_or(0));
}

void add_instance(const std::string& kernel, const std::string& module, MemberReader& reader) {
  const Scope top;
  std::set<std::string> seen = {module};
  for (std::vector<std::string> pending = {module}; !pending.empty();) {
    const auto* const named = reader.step_names.find(pending.back(), &top, StepNames::Wanted::step);
    pending.pop_back();
    if (named == nullptr) continue;  // Its name is a call's too, which has been reported.
    Action& action = reader.steps[named->steps.first].action;
    auto* const compile = std::get_if<CompileStep>(&action);
    auto* const link = std::get_if<LinkStep>(&action);
    if (compile == nullptr && link == nullptr) continue;
    for (CompileRequest& unit : compile != nullptr ? compile->units : link->sources) {
      if (unit.language != Language::opencl && std::ranges::count(unit.instances, kernel) == 0) {
        unit.instances.push_back(kernel);
      }
    }
    if (link == nullptr) continue;
    std::ranges::copy_if(link->steps, std::back_inserter(pending),
                         [&](const std::string& name) { return seen.insert(name).second; });
  }
}

void choose_module(const Fields& fields, MemberReader& reader, RunStep& step) {
  if (const DeckValue named = fields["module"]) {
    const auto module = read_module(named, reader);
    if (!module) return;
    if (const auto* const stored = std::get_if<StoredModule>(&*module)) {
      step.stored_module = *stored;
    } else {
      step.module = std::get<0>(*module)->name;
    }
  } else if (reader.latest_module) {
    step.module = reader.steps[*reader.latest_module].name;
  } else if (!reader.module_may_be_missing && fields["run"]) {
    reader.report(fields["run"], Mistake::no_such_step,
                  "no earlier step compiles or links a kernel to run");
  }
}

}  // namespace

RunStep read_run(const Fields& fields, MemberReader& reader) {
  RunStep step{.kernel = reader.text(fields["run"], "`run`").value_or("")};
  choose_module(fields, reader, step);
  if (!step.module.empty() && step.kernel.find('<') != std::string::npos) {
    add_instance(step.kernel, step.module, reader);
  }
  step.device = reader.keyword(fields["device"], device_words).value_or(step.device);
  std::vector<NamedValue> given = fields.entries("args");
  std::erase_if(given, [&](const NamedValue& entry) { return read_columns(entry, reader, step); });
  ArgumentsReader arguments(step.columns, reader);
  step.arguments = arguments.read(given, DataRole::argument);
  step.globals = arguments.read(fields.entries("globals"), DataRole::variable);
  read_launch(fields, arguments.formula_names(), reader, step);
  return step;
}

}  // namespace booth
