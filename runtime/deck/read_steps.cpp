#include "runtime/deck/read_steps.h"

#include <algorithm>
#include <deque>

#include "runtime/deck/matrix.h"
#include "runtime/deck/matrix_uses.h"
#include "runtime/deck/read_control.h"
#include "runtime/deck/read_verbs.h"
#include "runtime/deck/verbs.h"

namespace booth {
namespace {

using Named = StepNames::Named;

constexpr size_t most_steps = 100'000;
constexpr size_t most_instances = 10'000;
constexpr uint64_t most_combinations = 1'000'000;
constexpr int deepest_nesting = 15;
constexpr size_t longest_label = 1000;

// What the steps of one list have in common.
struct Context {
  Inherited inherited;
  int depth = 0;
};

// The parameters and other symbols in sight, but for the job's own.
std::vector<Symbol> symbols_in_sight(Scope& innermost, Reporter& reporter) {
  std::vector<Symbol> symbols;
  for (Scope* scope = &innermost; scope->caller != nullptr; scope = scope->caller) {
    const auto inner = static_cast<ptrdiff_t>(symbols.size());
    for (Symbol& symbol : symbols_of(*scope, reporter)) {
      if (std::ranges::count(symbols.begin(), symbols.begin() + inner, symbol.name,
                             &Symbol::name) == 0) {
        symbols.push_back(std::move(symbol));
      }
    }
  }
  return symbols;
}

// A bracket would end it too soon, and a name is one line.
std::string fit_for_name(std::string label) {
  for (char& letter : label) {
    if (letter == '[') letter = '(';
    if (letter == ']') letter = ')';
    if (std::iscntrl(letter & 0xFF) != 0) letter = ' ';
  }
  return label;
}

DeckValue value_at_key(DeckValue map, std::string_view keyword) {
  const auto found = std::ranges::find(map.node->entries, keyword, &Node::Entry::keyword);
  return found == map.node->entries.end() ? DeckValue() : map.at(found->value);
}

class StepsReader {
 public:
  StepsReader(const ProcedureFolders& folders, MemberReader& reader)
      : folders_(folders), reader_(reader), overrides_(reader) {}

  void read_list(DeckValue list, const Context& context) {
    if (!list || list.is(Node::Kind::broken)) return;
    if (list.node->items.empty()) {
      return reader_.report(list, Mistake::wrong_form,
                            "`steps` must be a list of at least one step",
                            "each step begins with `- name: ...`");
    }
    const Scope* const outer = reader_.scope;
    const std::vector<Symbol> symbols = symbols_in_sight(*list.scope, reader_.reporter);
    for (const Node* step : list.node->items) {
      if (!count_step(list.at(step))) break;
      reader_.scope = list.scope;
      const DeckValue set = value_at_key(list.at(step), "set");
      if (!set) {
        read_step(list.at(step), context, symbols);
        continue;
      }
      Scope own = list.scope->inner();
      bind_all({set.node, &own}, "`set`", reader_.reporter);
      read_step({step, &own}, context, symbols_in_sight(own, reader_.reporter));
    }
    reader_.scope = outer;
  }

 private:
  bool count_step(DeckValue step) {
    if (++step_count_ == most_steps + 1) {
      reader_.report(step, Mistake::limit,
                     fmt::format("the job has more than {} steps and calls", most_steps));
    }
    return step_count_ <= most_steps;
  }

  uint32_t next_index() const { return reader_.steps.size(); }

  void read_step(DeckValue map, Context context, const std::vector<Symbol>& symbols) {
    const Verb* const verb = find_verb(map, reader_);
    if (verb == nullptr) {
      return add_damaged(map.scope->prefix +
                         reader_.name(value_at_key(map, "name"), "`name`").value_or(""));
    }
    Fields fields(map, verb->keys, reader_.reporter);
    const DeckValue name = fields.required("name");
    Step step{.name = map.scope->prefix + reader_.name(name, "`name`").value_or(""),
              .file = map.node->file->path,
              .line = map.node->line};
    overrides_.apply(step.name, fields);
    step.control = read_control(fields, reader_);
    const std::string full_name = step.name;
    const uint32_t first = next_index();
    if (verb->kind >= Verb::Kind::loop && ++context.depth > deepest_nesting) {
      reader_.report(map, Mistake::limit,
                     fmt::format("calls and loops are nested more than {} deep", deepest_nesting));
      return add_damaged(full_name);
    }
    if (verb->kind == Verb::Kind::call) {
      read_call(fields, {.name = full_name, .control = std::move(step.control)}, context);
    } else {
      context.inherited = read_inherited(fields, context.inherited, reader_);
      step.action = read_action(verb->kind, fields);
      step.symbols = symbols;
      context.inherited.apply_to(step);
      Named* const named = add_name(name, full_name, Named::Kind::step);
      reader_.steps.push_back(std::move(step));
      if (verb->kind == Verb::Kind::loop) read_loop(fields, context);
      close(named);
    }
    reader_.step_names.add_families(full_name, map.scope->prefix.size(), {first, next_index()});
  }

  Action read_action(Verb::Kind kind, const Fields& fields) {
    if (kind == Verb::Kind::compile || kind == Verb::Kind::link) {
      reader_.latest_module = next_index();
    }
    switch (kind) {
      case Verb::Kind::compile: return read_compile(fields, reader_);
      case Verb::Kind::link: return read_link(fields, reader_);
      case Verb::Kind::run: return read_run(fields, reader_);
      case Verb::Kind::validate: return read_validate(fields, reader_);
      case Verb::Kind::host: return read_host(fields, reader_);
      case Verb::Kind::copy: return read_copy(fields, reader_);
      default: return LoopStep{read_loop_count(fields["loop"], reader_)};
    }
  }

  void add_damaged(const std::string& name) {
    reader_.step_names.add_damaged(name);
    reader_.module_may_be_missing = true;
  }

  // Null if the name is taken. It is open, and has no steps, until it is closed.
  Named* add_name(DeckValue written, const std::string& name, Named::Kind kind) {
    const auto [named, is_new] = reader_.step_names.add(
        {kind, {next_index(), next_index()}, written ? written.node->line : 0, true, name});
    if (is_new) return named;
    if (written) {
      reader_.report(written, Mistake::repeated_step,
                     fmt::format("there is already a step called {}", name),
                     name.ends_with(']') ? "two instances have the same symbols"
                                         : fmt::format("the first is on line {}", named->line));
    }
    reader_.step_names.add_damaged(name);
    return nullptr;
  }

  void close(Named* named) {
    if (named == nullptr) return;
    named->steps.end = next_index();
    named->open = false;
  }

  // The loop's own step is the last so far.
  void read_loop(const Fields& fields, Context context) {
    const size_t index = next_index() - 1;
    const Scope* const outer = reader_.scope;
    const std::optional<size_t> outer_loop = reader_.outermost_loop;
    Scope scope = fields.map().scope->inner(reader_.steps[index].name + ".");
    scope.is_shown = true;
    reader_.outermost_loop = outer_loop.value_or(index);
    context.inherited.retries = 0;
    read_list({fields.required("steps").node, &scope}, context);
    reader_.scope = &scope;
    read_loop_end(fields, index, reader_);
    reader_.scope = outer;
    reader_.outermost_loop = outer_loop;
  }

  // `read_steps` is given whether `scan` shows the call as a group.
  template <class ReadSteps>
  void add_call(Call call, DeckValue name, ReadSteps read_steps) {
    Named* const named = add_name(name, call.name, Named::Kind::call);
    if (named == nullptr) return add_damaged(call.name);
    const size_t index = reader_.calls.size();
    const bool is_shown = is_shown_as_group(call);
    reader_.calls.push_back(std::move(call));
    read_steps(is_shown);
    close(named);
    reader_.calls[index].steps = named->steps;
  }

  void read_call(const Fields& fields, Call call, const Context& context) {
    const std::string name = call.name;
    if (fields.has_refusals()) return add_damaged(name);
    if (fields["matrix"] || fields["where"] || fields["instances"]) call.kind = Call::Kind::matrix;
    const bool is_plain = call.kind == Call::Kind::plain;
    add_call(std::move(call), fields["name"], [&](bool is_shown) {
      if (is_plain) return read_body(fields, name, is_shown, nullptr, context);
      const uint64_t mistakes = reader_.reporter.count();
      reader_.other_instances.push_back({next_index(), next_index()});
      fields["instances"] ? read_listed_instances(fields, name, context)
                          : read_matrix(fields, name, context);
      reader_.other_instances.pop_back();
      if (reader_.reporter.count() > mistakes) add_damaged(name);
    });
  }

  void read_body(const Fields& call, const std::string& name, bool is_shown, const Scope* matrix,
                 Context context) {
    context.inherited = read_inherited(call, context.inherited, reader_);
    Scope scope = call.map().scope->inner(name + ".");
    scope.is_shown = is_shown;
    if (!call["proc"]) return read_list({call.required("steps").node, &scope}, context);
    const Node* const document = find_procedure(call["proc"], scope, folders_, reader_);
    if (document == nullptr) return add_damaged(name);
    scope.file = document->file;
    scope.call = call["proc"].node;
    const Fields procedure({document, &scope}, {"a procedure", "proc params steps"},
                           reader_.reporter);
    reader_.name(procedure.required("proc"), "`proc`");
    bind_parameters(procedure["params"], call, matrix, scope, reader_);
    const size_t begun = overrides_.begin_call(call, scope.prefix), first_step = next_index();
    read_list(procedure.required("steps"), context);
    overrides_.end_call(begun, first_step);
    if (matrix == nullptr) return;
    parameters_.clear();
    for (const SymbolBinding& parameter : scope.bindings) {
      if (parameter.value.scope == &scope) parameters_.emplace_back(parameter.name);
    }
  }

  // Nothing that an instance compiles or saves is seen as its neighbours' own.
  void read_instance(const Fields& call, const std::string& matrix_name, const std::string& label,
                     DeckValue written, const Scope* matrix, const Context& context) {
    if (label.size() > longest_label) {
      return reader_.report(written, Mistake::limit,
                            fmt::format("the symbols of an instance take more than {} bytes in "
                                        "its name",
                                        longest_label));
    }
    const std::string name = matrix_name + "[" + fit_for_name(label) + "]";
    const std::optional<size_t> module = reader_.latest_module;
    const uint64_t writer = reader_.files.uses.writer();
    reader_.files.uses.start_writer();
    reader_.other_instances.back().end = next_index();
    add_call({Call::Kind::instance, name}, written,
             [&](bool is_shown) { read_body(call, name, is_shown, matrix, context); });
    reader_.files.uses.resume_writer(writer);
    reader_.latest_module = module;
  }

  void read_matrix(const Fields& call, const std::string& name, const Context& context) {
    const Matrix matrix = Matrix::read(call, {}, reader_);
    const DeckValue written = call["matrix"];
    if (!written) return;
    combination_count_ += matrix.size();
    if (combination_count_ > most_combinations) {
      return reader_.report(written, Mistake::limit,
                            fmt::format("the matrices of the job's calls have more than {} "
                                        "combinations",
                                        most_combinations));
    }
    Scope symbols = written.scope->inner();
    MatrixUses uses;
    const uint64_t mistakes = reader_.reporter.count();
    const uint32_t first_step = next_index();
    const auto bind = [&](uint32_t combination) {
      symbols.bindings.clear();
      matrix.bind(combination, symbols);
      uses.watch(symbols);
    };
    for (const uint32_t combination :
         matrix.select(symbols, most_instances, "instances", reader_.reporter, bind)) {
      if (!count_step(written)) return;
      bind(combination);
      const std::string label = matrix.label(symbols_of(symbols, reader_.reporter));
      // Each key of the call sees the instance's symbols, in front of its own.
      std::deque<Scope> scopes;
      const Fields instance = call.rescoped([&](Scope* own) {
        const auto made = std::ranges::find(scopes, own, &Scope::caller);
        if (made != scopes.end()) return &*made;
        scopes.push_back(own->inner());
        scopes.back().bindings = symbols.bindings;
        return &scopes.back();
      });
      read_instance(instance, name, label, written, &symbols, context);
    }
    if (reader_.reporter.count() > mistakes) return;
    uses.report_unused(written, std::span(reader_.steps).subspan(first_step),
                       call["proc"] ? parameters_ : written.scope->names(), reader_);
  }

  void read_listed_instances(const Fields& call, const std::string& name, Context context) {
    context.inherited = read_inherited(call, context.inherited, reader_);
    const DeckValue list = call["instances"];
    if (list.node->items.empty()) {
      return reader_.report(list, Mistake::wrong_form,
                            "`instances` must be a list of at least one {name:, steps:}");
    }
    for (const DeckValue item : items_of(list)) {
      if (!count_step(item)) return;
      const Fields instance(item, {"an instance", "name steps"}, reader_.reporter);
      const DeckValue written = instance.required("name");
      if (const std::optional<Text> label = read_text(written, "`name`", reader_.reporter)) {
        read_instance(instance, name, label->text, written, nullptr, context);
      }
    }
  }

  const ProcedureFolders& folders_;
  MemberReader& reader_;
  Overrides overrides_;
  std::vector<std::string> parameters_;  // Left at their defaults, in the instance that ended last.
  size_t step_count_ = 0;
  uint64_t combination_count_ = 0;
};

}  // namespace

void read_steps(DeckValue list, const ProcedureFolders& folders, MemberReader& reader) {
  if (list) reader.steps.reserve(std::min(list.node->items.size(), most_steps));
  StepsReader(folders, reader).read_list(list, {});
}

}  // namespace booth
