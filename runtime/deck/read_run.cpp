#include <algorithm>

#include "runtime/data/input_file.h"
#include "runtime/deck/read_data.h"
#include "runtime/deck/read_verbs.h"

namespace booth {
namespace {

using Lengths = std::vector<std::pair<std::string, Place>>;

struct ReadArgument {
  Argument argument;
  Lengths lengths;  // Those of the step's buffers that it needs.
  bool placed = false;
};

// A kernel may well have a parameter called `columns`; a table's name tells the two apart.
bool read_columns(const Node::Entry& entry, Value value, MemberReader& reader, RunStep& step) {
  if (entry.keyword != "columns" || !value.is(Node::Kind::scalar)) return false;
  const std::optional<std::string> text = reader.text(value, "`columns`");
  if (!text || !is_table(*text)) return false;
  step.columns = reader.path(value, "`columns`").value_or("");
  reader.require_usable(value, step.columns, NamedFiles::Use::file);
  return true;
}

// Then the buffer's `expr` may use its length.
bool has_independent_shape(const DataDescription& data, const std::string& name) {
  const auto uses_own_length = [&](const Formula& extent) {
    return extent.expression &&
           std::ranges::count(extent.expression->terms, BufferName{"", name}, &Term::buffer) > 0;
  };
  return !data.shape.empty() && std::ranges::none_of(data.shape, uses_own_length);
}

ReadArgument read_argument(const std::string& name, Value value, MemberReader& reader) {
  ReadArgument read{{name}};
  const FormulaNames names{.earlier_buffers = true, .lengths = &read.lengths};
  if (value.is(Node::Kind::map) || value.is(Node::Kind::broken)) {
    DataDescription data = read_data(value, DataRole::argument, names, reader);
    if (has_independent_shape(data, name)) {
      std::erase_if(read.lengths, [&](const auto& length) { return length.first == name; });
    }
    read.argument.value = std::move(data);
    return read;
  }
  std::vector<Formula> components;
  for (const Value item : items_of(value)) {
    components.push_back(reader.formula(item, "an argument", names).value_or(Formula()));
  }
  read.argument.value = std::move(components);
  return read;
}

std::vector<ReadArgument> read_arguments(const Fields& fields, MemberReader& reader,
                                         RunStep& step) {
  // An override replaces an argument before it is read, since it may be the one that is wrong.
  std::vector<std::pair<const Node::Entry*, Value>> written;
  for (const Value layer : fields.layers("args")) {
    const bool overrides = !written.empty();
    for (const Node::Entry& entry : entries_of(layer, "`args`", reader.reporter)) {
      const auto is_same = [&](const auto& earlier) {
        return earlier.first->key->text == entry.key->text;
      };
      if (overrides) std::erase_if(written, is_same);
      written.emplace_back(&entry, layer.at(entry.value));
    }
  }
  std::vector<ReadArgument> arguments;
  arguments.reserve(written.size());
  for (const auto& [entry, value] : written) {
    if (!read_columns(*entry, value, reader, step)) {
      arguments.push_back(read_argument(entry->key->text, value, reader));
    }
  }
  return arguments;
}

// Moves each argument into the step after those whose lengths it needs.
class ArgumentOrder {
 public:
  ArgumentOrder(std::vector<ReadArgument> arguments, MemberReader& reader, RunStep& step)
      : arguments_(std::move(arguments)), reader_(reader), step_(step) {
    step_.arguments.reserve(arguments_.size());
    for (ReadArgument& argument : arguments_) place(argument);
  }

  void need(const Lengths& lengths) {
    for (const auto& [name, where] : lengths) {
      const auto found = std::ranges::find_if(
          arguments_,
          [&, &name = name](const ReadArgument& read) { return read.argument.name == name; });
      if (found == arguments_.end() ||
          !std::holds_alternative<DataDescription>(found->argument.value)) {
        if (found != arguments_.end() || !reader_.files.may_have_column(step_.columns, name)) {
          report_no_buffer(name, where);
        }
      } else if (std::ranges::count(path_, &*found) > 0 || path_.size() == longest_chain) {
        reader_.scope->report(reader_.reporter, where, Mistake::circular,
                              fmt::format("the length of {} depends on itself", name));
      } else {
        place(*found);
      }
    }
  }

 private:
  static constexpr size_t longest_chain = 1000;

  void place(ReadArgument& read) {
    if (read.placed) return;
    path_.push_back(&read);
    need(read.lengths);
    path_.pop_back();
    read.placed = true;
    step_.arguments.push_back({read.argument.name, std::move(read.argument.value)});
  }

  void report_no_buffer(const std::string& name, const Place& where) {
    std::vector<std::string> buffers;
    for (const ReadArgument& read : arguments_) {
      if (std::holds_alternative<DataDescription>(read.argument.value)) {
        buffers.push_back(read.argument.name);
      }
    }
    reader_.scope->report(reader_.reporter, where, Mistake::no_such_buffer,
                          fmt::format("this step has no buffer {}", name),
                          suggestion(name, buffers));
  }

  std::vector<ReadArgument> arguments_;
  MemberReader& reader_;
  RunStep& step_;
  std::vector<const ReadArgument*> path_;
};

void read_launch(const Fields& fields, Lengths& lengths, MemberReader& reader, RunStep& step) {
  const FormulaNames names{.earlier_buffers = true, .lengths = &lengths};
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
    auto& action = reader.steps[*reader.find_step(pending.back(), &top)].action;
    pending.pop_back();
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

std::string read_module(const Fields& fields, MemberReader& reader) {
  if (fields["module"].is(Node::Kind::map)) {
    reader.report(fields["module"], Mistake::unsupported,
                  "a `module` that is not a step's name is not supported in this release");
    return "";
  }
  if (fields["module"]) return read_module_step(fields["module"], reader).value_or("");
  if (reader.latest_module) return reader.steps[*reader.latest_module].name;
  if (!reader.module_may_be_missing && fields["run"]) {
    reader.report(fields["run"], Mistake::no_such_step,
                  "no earlier step compiles or links a kernel to run");
  }
  return "";
}

void note_saves(Value arguments, const RunStep& step, MemberReader& reader) {
  std::map<std::string, std::string> savers;
  for (const Argument& argument : step.arguments) {
    const auto* const data = std::get_if<DataDescription>(&argument.value);
    if (data == nullptr || data->save.empty()) continue;
    reader.saved_files.insert(data->save);
    if (const auto [first, is_new] = savers.try_emplace(data->save, argument.name); !is_new) {
      reader.report(arguments, Mistake::saves_over_reference,
                    fmt::format("both {} and {} would be saved as {}", first->second, argument.name,
                                data->save));
    }
  }
}

}  // namespace

RunStep read_run(const Fields& fields, MemberReader& reader) {
  RunStep step{.kernel = reader.text(fields["run"], "`run`").value_or(""),
               .module = read_module(fields, reader)};
  if (!step.module.empty() && step.kernel.find('<') != std::string::npos) {
    add_instance(step.kernel, step.module, reader);
  }
  step.device = reader.keyword(fields["device"], device_words).value_or(step.device);
  Lengths lengths;
  read_launch(fields, lengths, reader, step);
  ArgumentOrder(read_arguments(fields, reader, step), reader, step).need(lengths);
  note_saves(fields["args"], step, reader);
  return step;
}

}  // namespace booth
