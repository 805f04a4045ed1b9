// The part of MemberReader that finds earlier steps and their buffers.
#include <algorithm>

#include "runtime/data/input_file.h"
#include "runtime/deck/member_reader.h"
#include "spool/base/spelling.h"

namespace booth {
namespace {

std::vector<std::string> buffers_of(const Step& step) {
  std::vector<std::string> names;
  if (const auto* const run = std::get_if<RunStep>(&step.action)) {
    for (const Argument& argument : run->arguments) {
      if (std::holds_alternative<DataDescription>(argument.value)) names.push_back(argument.name);
    }
  }
  return names;
}

bool has_buffer(const Step& step, const std::string& name, NamedFiles& files) {
  const auto* const run = std::get_if<RunStep>(&step.action);
  if (run == nullptr) return false;
  const auto found = std::ranges::find(run->arguments, name, &Argument::name);
  if (found != run->arguments.end()) return std::holds_alternative<DataDescription>(found->value);
  return files.may_have_column(run->columns, name);
}

}  // namespace

std::optional<size_t> MemberReader::find_step(std::string_view name, const Scope* from) const {
  for (; from != nullptr; from = from->caller) {
    const auto found = step_indices_.find(lower_case(from->prefix + std::string(name)));
    if (found != step_indices_.end()) return found->second;
  }
  return std::nullopt;
}

void MemberReader::report_no_step(std::string_view name, Value value, const Place& place) {
  if (reporter.is_full()) return;
  std::vector<std::string> visible;
  for (const Scope* from = scope; from != nullptr; from = from->caller) {
    const std::string full = lower_case(from->prefix + std::string(name)) + ".";
    for (size_t dot = full.find('.'); dot != std::string::npos; dot = full.find('.', dot + 1)) {
      if (damaged_.contains(full.substr(0, dot + 1))) return;
    }
    for (const Step& earlier : steps) {
      if (earlier.name.starts_with(from->prefix)) {
        visible.push_back(earlier.name.substr(from->prefix.size()));
      }
    }
  }
  const auto is_in_call = [&](const std::string& other) {
    return lower_case(other).ends_with("." + lower_case(name)) ||
           lower_case(other).starts_with(lower_case(name) + ".");
  };
  const auto inner = std::ranges::find_if(visible, is_in_call);
  value.scope->report(
      reporter, place, Mistake::no_such_step, fmt::format("no earlier step is called {}", name),
      inner == visible.end() ? suggestion(name, visible)
                             : fmt::format("a procedure's steps have names such as {}", *inner));
}

std::optional<size_t> MemberReader::step(Value value, const Text& name) {
  // A name that the caller passed in means the caller's step, if it has one.
  std::optional<size_t> found =
      name.origin == value.scope ? std::nullopt : find_step(name.text, name.origin);
  if (!found) found = find_step(name.text, scope);
  if (!found) report_no_step(name.text, value, place_of(*value.node));
  return found && !damaged_.contains(lower_case(steps[*found].name)) ? found : std::nullopt;
}

std::optional<BufferName> MemberReader::find_buffer(std::string_view name, const Scope* origin,
                                                    Value value, const Place& place,
                                                    bool allow_sysprint) {
  size_t dot = name.rfind('.');
  if (dot == std::string_view::npos || dot == 0 || dot + 1 == name.size()) {
    value.scope->report(reporter, place, Mistake::bad_value,
                        fmt::format("{} is not of the form STEP.ARG", name));
    return std::nullopt;
  }
  const auto look_for = [&](std::string_view step_name) {
    // A name that the caller passed in means the caller's step, if it has one.
    const std::optional<size_t> near =
        origin == value.scope ? std::nullopt : find_step(step_name, origin);
    return near ? near : find_step(step_name, scope);
  };
  const size_t earlier_dot = name.rfind('.', dot - 1);
  const bool before = lower_case(name.substr(dot + 1)) == "before" &&
                      earlier_dot != std::string_view::npos && !look_for(name.substr(0, dot));
  if (before) {
    name = name.substr(0, dot);
    dot = earlier_dot;
  }
  const std::optional<size_t> index = look_for(name.substr(0, dot));
  if (!index && data_format(std::string(name))) {
    value.scope->report(reporter, place, Mistake::no_such_step,
                        fmt::format("{} is not an earlier step's buffer", name),
                        fmt::format("a file is written {{path: {}}}", name));
    return std::nullopt;
  }
  if (!index) report_no_step(name.substr(0, dot), value, place);
  if (!index) return std::nullopt;

  const Step& owner = steps[*index];
  BufferName buffer{owner.name, std::string(name.substr(dot + 1)), before};
  if (allow_sysprint && !before && lower_case(buffer.argument) == "sysprint") {
    return BufferName{owner.name, "SYSPRINT"};
  }
  if (has_buffer(owner, buffer.argument, files)) {
    last_uses_[buffer] = steps.size();
    return buffer;
  }
  if (damaged_.contains(lower_case(owner.name))) return std::nullopt;
  const auto* const run = std::get_if<RunStep>(&owner.action);
  if (run != nullptr && std::ranges::count(run->arguments, buffer.argument, &Argument::name) > 0) {
    value.scope->report(
        reporter, place, Mistake::no_such_buffer,
        fmt::format("{} is a number, not a buffer", buffer.text()),
        "a buffer is written like {shape: 64}; to use a number twice, `set` a symbol");
    return std::nullopt;
  }
  std::vector<std::string> names = buffers_of(owner);
  if (allow_sysprint) names.emplace_back("SYSPRINT");
  value.scope->report(reporter, place, Mistake::no_such_buffer,
                      fmt::format("step {} has no buffer {}", owner.name, buffer.argument),
                      suggestion(buffer.argument, names));
  return std::nullopt;
}

std::optional<BufferName> MemberReader::buffer(Value value, std::string_view what,
                                               bool allow_sysprint) {
  const std::optional<Text> name = read_text(value, what, reporter);
  if (!name) return std::nullopt;
  return find_buffer(name->text, name->origin, value, place_of(*value.node), allow_sysprint);
}

void MemberReader::add_step(Step step, Value name, bool damaged) {
  const auto [known, is_new] = step_indices_.try_emplace(lower_case(step.name), steps.size());
  if (!is_new && name) {
    report(name, Mistake::repeated_step,
           fmt::format("there is already a step called {}", step.name),
           fmt::format("the first is on line {}", steps[known->second].line));
  }
  if (damaged || !is_new) damaged_.insert(known->first);
  steps.push_back(std::move(step));
}

void MemberReader::add_damaged_call(const std::string& name) {
  damaged_.insert(lower_case(name) + ".");
  module_may_be_missing = true;
}

std::vector<Step> MemberReader::take_steps() {
  for (const auto& [name, user] : last_uses_) {
    auto* const run = std::get_if<RunStep>(&steps[step_indices_.at(lower_case(name.step))].action);
    if (run == nullptr || user >= steps.size()) continue;
    run->kept.push_back(name);
    steps[user].released.push_back(name);
  }
  return std::move(steps);
}

}  // namespace booth
