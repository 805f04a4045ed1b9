#include "runtime/steps/argument_plan.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "spool/base/spelling.h"
#include "spool/base/suggestion.h"
#include "spool/base/text.h"

namespace booth {
namespace {

const Parameter* named(std::span<const Parameter> parts, std::string_view name) {
  const auto found = std::ranges::find(parts, name, &Parameter::name);
  return found == parts.end() ? nullptr : &*found;
}

bool is_given(const Parameter& part, std::span<const Argument> values) {
  return std::ranges::find(values, part.name, &Argument::name) != values.end();
}

/// As the members of a union do.
bool overlap(const Parameter& a, const Parameter& b) {
  const auto start = [](const Parameter& part) { return 8ULL * part.offset + part.first_bit; };
  const auto end = [&](const Parameter& part) {
    return start(part) + (part.bits > 0 ? part.bits : 8ULL * part.bytes);
  };
  return start(a) < end(b) && start(b) < end(a);
}

std::string name_hint(std::string_view name, std::span<const std::string> missing) {
  const auto nearest = nearest_spelling(name, missing);
  return nearest ? as_clause(did_you_mean("`" + *nearest + "`")) : "";
}

std::string struct_text(const Parameter& structure) {
  std::string text = structure.spelling + " is {";
  for (const Parameter& member : structure.members) {
    text += " " + declaration_of(member);
    text += member.bits > 0 ? fmt::format(" : {};", member.bits) : ";";
  }
  return text + " }";
}

bool is_zero(const Argument& argument) {
  const auto* numbers = std::get_if<std::vector<Formula>>(&argument.value);
  return numbers != nullptr && numbers->size() == 1 && !numbers->front().expression &&
         numbers->front().constant == 0;
}

/// What the deck should have given for the part; `is_buffer` if it gave a buffer.
std::string wanted_for(const Parameter& part, bool is_buffer) {
  if (part.kind == ParameterKind::buffer) {
    return "a buffer, such as {shape: 64} or {values: [1, 2, 3]}";
  }
  if (part.kind == ParameterKind::shared) return "only its size, such as {shape: 256}";
  if (!part.type && part.kind == ParameterKind::array) {
    return "a list of its elements, each written as a map";
  }
  if (!part.type && part.members.empty()) return "{fields: {}}, which makes it zero";
  if (!part.type) {
    return fmt::format("its fields, as {{fields: {{{}: ...}}}}", part.members[0].name);
  }
  return std::string(part.components > 1 ? "a list of numbers" : "a number") +
         (is_buffer ? ", not a buffer" : "");
}

/// None if the value does not suit its place.
std::optional<Leaf::Kind> kind_of(const Leaf& leaf) {
  using enum Leaf::Kind;
  const Parameter& part = *leaf.layout;
  const auto& value = leaf.argument->value;
  const auto* data = std::get_if<DataDescription>(&value);
  if (part.kind == ParameterKind::buffer) {
    if (data != nullptr) return buffer;
    if (std::holds_alternative<Alias>(value)) return alias;
    if (!leaf.parameter && is_zero(*leaf.argument)) return null;
  } else if (part.kind == ParameterKind::shared) {
    if (data != nullptr && std::holds_alternative<OutputData>(data->source) && data->save.empty() &&
        !data->dataset) {
      return shared;
    }
  } else if (data != nullptr) {
    if (leaf.is_whole_variable) return variable;
    if (part.kind == ParameterKind::array) return array;
  } else if (std::holds_alternative<std::vector<Formula>>(value) && part.type) {
    return numbers;
  }
  return std::nullopt;
}

class Planner {
 public:
  void add_arguments(std::span<const Argument> arguments, const Signature& kernel) {
    std::vector<std::string> missing;
    for (const Parameter& parameter : kernel.parameters) {
      if (!is_given(parameter, arguments)) missing.push_back(parameter.name);
    }
    plan_.leaves.reserve(arguments.size());
    for (const Argument& argument : arguments) {
      if (const Parameter* parameter = named(kernel.parameters, argument.name)) {
        add({.name = argument.name,
             .layout = parameter,
             .argument = &argument,
             .parameter = parameter - kernel.parameters.data(),
             .offset = parameter->offset});
      } else {
        refuse("BTH0523E {} has no parameter `{}`{}", kernel.name, argument.name,
               name_hint(argument.name, missing));
      }
    }
    for (const std::string& name : missing) refuse("BTH0522E `args` gives no value for `{}`", name);
  }

  void add_globals(std::span<const Argument> globals, const LoadModule& module) {
    const size_t earlier_mistakes = mistakes_.size();
    for (const Argument& global : globals) {
      const Result<const Variable*> variable = find_variable(module, global.name);
      if (!variable) {
        refuse("BTH0585E {}", variable.error().message);
      } else if (std::ranges::count(plan_.variables, *variable) > 0) {
        refuse("BTH0585E `globals` names `{}` twice", (*variable)->declaration.name);
      } else {
        add({.name = global.name,
             .layout = &(*variable)->declaration,
             .argument = &global,
             .variable = plan_.variables.size(),
             .is_whole_variable = true});
        plan_.variables.push_back(*variable);
      }
    }
    if (mistakes_.size() > earlier_mistakes) notes_.insert(list_variables(module));
  }

  Result<ArgumentPlan> finish(const Signature& kernel) {
    if (mistakes_.empty()) resolve_aliases();
    if (mistakes_.empty()) return std::move(plan_);
    for (const std::string& note : notes_) mistakes_ += note + '\n';
    return with_signature({mistakes_}, kernel);
  }

 private:
  template <class... Arguments>
  void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    mistakes_ += fmt::format(format, std::forward<Arguments>(arguments)...) + '\n';
  }

  void add(Leaf leaf) {
    const Parameter& part = *leaf.layout;
    const auto* structure = std::get_if<StructValue>(&leaf.argument->value);
    const auto* data = std::get_if<DataDescription>(&leaf.argument->value);
    const std::optional<Leaf::Kind> kind = kind_of(leaf);
    if (structure != nullptr && part.kind == ParameterKind::array) {
      add_elements(leaf, structure->fields);
    } else if (structure != nullptr &&
               (part.kind == ParameterKind::structure || !part.members.empty())) {
      add_fields(leaf, structure->fields);
    } else if (!kind || (kind == Leaf::Kind::shared && !part.type && !data->type)) {
      refuse("BTH0524E `{}` is `{}`: give it {}", leaf.name, part.spelling,
             kind ? "a type with its size, such as {shape: 256, type: u8}"
                  : wanted_for(part, data != nullptr));
      if (part.kind == ParameterKind::structure && !part.type) notes_.insert(struct_text(part));
    } else {
      leaf.kind = *kind;
      plan_.leaves.push_back(std::move(leaf));
    }
  }

  void add_part(const Leaf& whole, const Argument& value, const Parameter& part, uint64_t offset) {
    add({.name = whole.name + "." + value.name,
         .layout = &part,
         .argument = &value,
         .variable = whole.variable,
         .offset = static_cast<uint32_t>(whole.offset + offset)});
  }

  void add_fields(const Leaf& whole, std::span<const Argument> fields) {
    const Parameter& structure = *whole.layout;
    const size_t earlier_mistakes = mistakes_.size();
    const std::vector<std::string> missing = missing_fields(whole, fields);
    for (const Argument& field : fields) {
      if (const Parameter* member = named(structure.members, field.name)) {
        add_part(whole, field, *member, member->offset);
      } else {
        refuse("BTH0581E `{}` has no field `{}`{}", whole.name, field.name,
               name_hint(field.name, missing));
      }
    }
    for (const std::string& name : missing) {
      refuse("BTH0580E `fields` gives no value for `{}.{}`", whole.name, name);
    }
    if (mistakes_.size() > earlier_mistakes) notes_.insert(struct_text(structure));
  }

  /// Of the members of a union one is wanted, and this refuses a second.
  std::vector<std::string> missing_fields(const Leaf& whole, std::span<const Argument> fields) {
    std::vector<const Parameter*> given;
    const auto overlapping = [&](const Parameter& member) {
      return std::ranges::find_if(given,
                                  [&](const auto* other) { return overlap(member, *other); });
    };
    for (const Parameter& member : whole.layout->members) {
      if (!is_given(member, fields)) continue;
      if (const auto other = overlapping(member); other != given.end()) {
        refuse("BTH0582E `{0}.{1}` and `{0}.{2}` share their memory: give only one", whole.name,
               (*other)->name, member.name);
      }
      given.push_back(&member);
    }
    std::vector<std::string> missing;
    for (const Parameter& member : whole.layout->members) {
      if (overlapping(member) == given.end()) missing.push_back(member.name);
    }
    return missing;
  }

  /// A variable may be given only its first elements, as it may only its first numbers.
  void add_elements(const Leaf& whole, std::span<const Argument> elements) {
    const Parameter& element = whole.layout->members[0];
    const uint64_t count = whole.layout->bytes / std::max(element.bytes, 1U);
    std::set<uint64_t> given;
    for (const Argument& value : elements) {
      uint64_t index = count;
      std::from_chars(value.name.data(), value.name.data() + value.name.size(), index);
      if (index < count && value.name == std::to_string(index)) {
        given.insert(index);
        add_part(whole, value, element, index * element.bytes);
      } else {
        refuse("BTH0581E `{}` is `{}`, which has no element `{}`", whole.name,
               whole.layout->spelling, value.name);
      }
    }
    uint64_t first_missing = 0;
    while (given.contains(first_missing)) ++first_missing;
    if (first_missing < (whole.is_whole_variable ? given.size() : count)) {
      refuse("BTH0580E `{0}` is `{1}`, and there is no value for `{0}.{2}`", whole.name,
             whole.layout->spelling, first_missing);
    }
  }

  void resolve_aliases() {
    std::map<size_t, uint32_t> first_parameters;  // Of those that have each buffer.
    for (Leaf& leaf : plan_.leaves) {
      if (leaf.kind != Leaf::Kind::alias) continue;
      const std::string& name = std::get<Alias>(leaf.argument->value).argument;
      const auto original = std::ranges::find(plan_.leaves, name, &Leaf::name);
      if (original == plan_.leaves.end() || original->kind != Leaf::Kind::buffer) {
        refuse("BTH0583E `{}` is an alias of `{}`, which is no pointer to a buffer", leaf.name,
               name);
        continue;
      }
      leaf.original = original - plan_.leaves.begin();
      if (!leaf.parameter) continue;
      const uint32_t first =
          first_parameters.emplace(leaf.original, original->parameter.value_or(*leaf.parameter))
              .first->second;
      if (first != *leaf.parameter) plan_.aliases.push_back({*leaf.parameter, first});
    }
  }

  ArgumentPlan plan_;
  std::string mistakes_;
  std::set<std::string> notes_;
};

}  // namespace

Result<ArgumentPlan> plan_arguments(std::span<const Argument> arguments,
                                    std::span<const Argument> globals, const Signature& kernel,
                                    const LoadModule& module) {
  Planner planner;
  planner.add_arguments(arguments, kernel);
  planner.add_globals(globals, module);
  return planner.finish(kernel);
}

Error with_signature(Error mistakes, const Signature& kernel) {
  mistakes.message = fmt::format("{}\nthe kernel is {}, at {}:{}", chomp(mistakes.message),
                                 declaration_of(kernel), kernel.file, kernel.line);
  return mistakes;
}

}  // namespace booth
