// The part of MemberReader that finds earlier steps and their buffers.
#include <algorithm>

#include "runtime/data/input_file.h"
#include "runtime/deck/member_reader.h"
#include "spool/base/spelling.h"

namespace booth {
namespace {

using Named = StepNames::Named;

// `name` is "x", or "s.p" for a field.
const Argument* find_argument(const std::vector<Argument>& arguments, std::string_view name) {
  for (const Argument& argument : arguments) {
    if (argument.name == name) return &argument;
    const auto* const structure = std::get_if<StructValue>(&argument.value);
    if (structure != nullptr && name.starts_with(argument.name + ".")) {
      return find_argument(structure->fields, name.substr(argument.name.size() + 1));
    }
  }
  return nullptr;
}

// A parameter that is a number does not hide a global of its name.
const Argument* find_argument(const RunStep& run, std::string_view name) {
  const Argument* const argument = find_argument(run.arguments, name);
  if (argument != nullptr && argument->value.index() != 0) return argument;
  const Argument* const global = find_argument(run.globals, name);
  return global != nullptr ? global : argument;
}

void add_buffers(const std::vector<Argument>& arguments, const std::string& prefix,
                 std::vector<std::string>& names) {
  for (const Argument& argument : arguments) {
    if (const auto* const structure = std::get_if<StructValue>(&argument.value)) {
      add_buffers(structure->fields, prefix + argument.name + ".", names);
    } else if (!std::holds_alternative<std::vector<Formula>>(argument.value)) {
      names.push_back(prefix + argument.name);
    }
  }
}

std::vector<std::string> buffers_of(const Step& step) {
  std::vector<std::string> names;
  if (const auto* const run = std::get_if<RunStep>(&step.action)) {
    add_buffers(run->arguments, "", names);
    add_buffers(run->globals, "", names);
  } else if (const auto* const host = std::get_if<HostStep>(&step.action)) {
    for (const DataDefinition& file : host->files) names.push_back(file.name);
  }
  return names;
}

// Whether `name` begins with one of the step's structs, as "s.p" does.
bool is_in_struct(const Step& step, std::string_view name) {
  const auto* const run = std::get_if<RunStep>(&step.action);
  const Argument* const first =
      run == nullptr ? nullptr : find_argument(*run, name.substr(0, name.find('.')));
  return first != nullptr && std::holds_alternative<StructValue>(first->value);
}

std::string hint_for_buffer(const std::string& name, const std::vector<std::string>& names) {
  if (!has_word("rc run failed abend abendcc", lower_case(name))) return suggestion(name, names);
  return "only `if` can ask how a step ended; to run a step until it succeeds, give it `retry`";
}

std::string hint_for_step(std::string_view name, const std::vector<Step>& steps,
                          const Scope* scope) {
  if (name.ends_with(')')) return fmt::format("a data set is written {{dsn: {}}}", name);
  std::vector<std::string> visible;
  for (const Scope* from = scope; from != nullptr; from = from->caller) {
    for (const Step& earlier : steps) {
      if (earlier.name.starts_with(from->prefix)) {
        visible.push_back(earlier.name.substr(from->prefix.size()));
      }
    }
  }
  const std::string wanted = lower_case(name);
  const auto inner = std::ranges::find_if(visible, [&](const std::string& spelt) {
    const std::string other = lower_case(spelt);
    return other.ends_with("." + wanted) || other.starts_with(wanted + ".") ||
           other.starts_with(wanted.substr(0, wanted.find('.')) + "[");
  });
  return inner == visible.end()
             ? suggestion(name, visible)
             : fmt::format("the steps of a call or loop have names such as {}", *inner);
}

}  // namespace

const Named* MemberReader::look_for(std::string_view name, const Scope* origin, DeckValue value,
                                    StepNames::Wanted wanted) const {
  const Named* const near = origin == value.scope ? nullptr : step_names.find(name, origin, wanted);
  return near != nullptr ? near : step_names.find(name, scope, wanted);
}

void MemberReader::report_no_step(std::string_view name, DeckValue value, const Place& place) {
  for (const Scope* from = scope; from != nullptr; from = from->caller) {
    if (step_names.is_damaged(from->prefix + std::string(name))) return;
  }
  value.scope->report(
      reporter, place, Mistake::no_such_step, fmt::format("no earlier step is called {}", name),
      reporter.wants_hint(place, Mistake::no_such_step) ? hint_for_step(name, steps, scope) : "");
}

bool MemberReader::is_in_other_instance(size_t step) const {
  return std::ranges::any_of(other_instances, [&](StepRange range) { return range.holds(step); });
}

const Named* MemberReader::require_step(std::string_view name, const Scope* origin, DeckValue value,
                                        const Place& place, StepNames::Wanted wanted) {
  const Named* const found = look_for(name, origin, value, wanted);
  if (found == nullptr) report_no_step(name, value, place);
  if (found == nullptr || step_names.is_damaged(found->name)) return nullptr;
  if (!is_in_other_instance(found->steps.first)) return found;
  value.scope->report(reporter, place, Mistake::no_such_step,
                      fmt::format("{} is in another instance of this matrix", found->name),
                      "instances run side by side, and cannot use each other");
  return nullptr;
}

std::optional<BufferName> MemberReader::find_buffer(std::string_view name, const Scope* origin,
                                                    DeckValue value, const Place& place,
                                                    Subject subject) {
  constexpr size_t none = std::string_view::npos;
  size_t dot = name.rfind('.');
  if (dot == none || dot == 0 || dot + 1 == name.size()) {
    value.scope->report(reporter, place, Mistake::bad_value,
                        fmt::format("{} is not of the form STEP.ARG", name));
    return std::nullopt;
  }
  const auto step_before = [&](size_t end) { return look_for(name.substr(0, end), origin, value); };
  const Named* owner = step_before(dot);
  const bool before = owner == nullptr && lower_case(name.substr(dot + 1)) == "before" &&
                      name.rfind('.', dot - 1) != none;
  if (before) {
    name = name.substr(0, dot);
    dot = name.rfind('.');
    owner = step_before(dot);
  }
  for (size_t at = dot; owner == nullptr && at > 0 && (at = name.rfind('.', at - 1)) != none;) {
    const Named* const outer = step_before(at);
    if (outer != nullptr && is_in_struct(steps[outer->steps.first], name.substr(at + 1))) {
      owner = outer;
      dot = at;
    }
  }
  if (owner == nullptr && data_format(name)) {
    value.scope->report(reporter, place, Mistake::no_such_step,
                        fmt::format("{} is not an earlier step's buffer", name),
                        fmt::format("a file is written {{path: {}}}", name));
    return std::nullopt;
  }
  owner = require_step(name.substr(0, dot), origin, value, place);
  if (owner == nullptr) return std::nullopt;
  return buffer_of(owner->steps.first, {owner->name, std::string(name.substr(dot + 1)), before},
                   value, place, subject);
}

std::optional<BufferName> MemberReader::buffer_of(size_t owner, BufferName name, DeckValue value,
                                                  const Place& place, Subject subject) {
  if (subject == Subject::text && !name.before) {
    std::string output = upper_case(name.argument);
    if (output == "SYSPRINT" || output == "SYSTERM") return BufferName{name.step, output};
  }
  const auto* const run = std::get_if<RunStep>(&steps[owner].action);
  const auto* const host = std::get_if<HostStep>(&steps[owner].action);
  const Argument* const argument = run == nullptr ? nullptr : find_argument(*run, name.argument);
  const Alias* const alias = argument == nullptr ? nullptr : std::get_if<Alias>(&argument->value);
  if (alias != nullptr) name.argument = alias->argument;
  const bool exists =
      argument != nullptr
          ? alias != nullptr || std::holds_alternative<DataDescription>(argument->value)
      : run != nullptr ? may_have_column(run->columns, name.argument)
                       : host != nullptr && std::ranges::count(host->files, name.argument,
                                                               &DataDefinition::name) > 0;
  if (exists) {
    if (subject != Subject::named) {
      last_uses_[name] = {owner, outermost_loop.value_or(steps.size())};
    }
    return name;
  }
  if (argument != nullptr && !std::holds_alternative<StructValue>(argument->value)) {
    const auto* const numbers = std::get_if<std::vector<Formula>>(&argument->value);
    const bool is_list = numbers != nullptr && numbers->size() > 1;
    value.scope->report(
        reporter, place, Mistake::no_such_buffer,
        fmt::format("{} is {}, not a buffer", name.text(), is_list ? "a bare list" : "a number"),
        is_list ? "for a pointer, write the list as {values: [...]}"
                : "a buffer is written like {shape: 64}; to use a number twice, `set` a symbol");
    return std::nullopt;
  }
  std::vector<std::string> names = buffers_of(steps[owner]);
  if (subject == Subject::text) names.insert(names.end(), {"SYSPRINT", "SYSTERM"});
  value.scope->report(reporter, place, Mistake::no_such_buffer,
                      fmt::format("step {} has no buffer {}", name.step, name.argument),
                      argument != nullptr
                          ? fmt::format("a struct's buffers are {}.FIELD", name.text())
                          : hint_for_buffer(name.argument, names));
  return std::nullopt;
}

std::optional<BufferName> MemberReader::buffer(DeckValue value, std::string_view what,
                                               Subject subject) {
  const std::optional<Text> name = read_text(value, what, reporter);
  if (!name) return std::nullopt;
  return find_buffer(name->text, name->origin, value, place_of(*value.node), subject);
}

std::vector<Step> MemberReader::take_steps() {
  for (const auto& [name, use] : last_uses_) {
    if (use.user >= steps.size()) continue;
    Action& action = steps[use.owner].action;
    auto* const run = std::get_if<RunStep>(&action);
    (run != nullptr ? run->kept : std::get<HostStep>(action).kept).push_back(name);
    steps[use.user].released.push_back(name);
  }
  return std::move(steps);
}

}  // namespace booth
