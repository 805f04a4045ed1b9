#include "runtime/deck/read_steps.h"

#include <algorithm>

#include "runtime/deck/read_verbs.h"
#include "spool/base/spelling.h"

namespace booth {
namespace {

constexpr size_t most_steps = 10'000;
constexpr int deepest_calls = 15;

constexpr std::string_view verbs = "compile link run validate proc";
constexpr std::string_view unsupported_verbs = "exec shell copy loop";

#define BOOTH_STEP_KEYS(owner, own, unsupported)                              \
  Keys {                                                                      \
    owner, "name " own " time sysout maxrc",                                  \
        "if continue expect_rc expect_abend retry region outlim " unsupported \
  }

constexpr std::pair<std::string_view, Keys> step_keys[] = {
    {"compile", BOOTH_STEP_KEYS("a compile step", "compile define include options", "target save")},
    {"link", BOOTH_STEP_KEYS("a link step", "link", "save dsn")},
    {"run", BOOTH_STEP_KEYS("a run step", "run module threads grid block shared args device repeat",
                            "globals check snap warps")},
    {"validate", BOOTH_STEP_KEYS("a validate step", "validate expect tolerance", "")},
    {"proc", BOOTH_STEP_KEYS("a call", "proc with override", "matrix")},
};

// What a call passes on to the steps that do not say otherwise.
struct Settings {
  std::optional<std::chrono::milliseconds> time;
  char sysout = 'A';
  int maxrc = 4;
};

struct Override {
  std::string step;  // In full, in lower case.
  const Node* key;
  Value map;
  bool used = false;
};

class StepsReader {
 public:
  StepsReader(const ProcedureFolders& folders, MemberReader& reader)
      : folders_(folders), reader_(reader) {}

  void read_list(Value list, const Settings& settings) {
    if (!list || list.is(Node::Kind::broken)) return;
    if (list.node->items.empty()) {
      return reader_.report(list, Mistake::wrong_form,
                            "`steps` must be a list of at least one step",
                            "each step begins with `- name: ...`");
    }
    const std::vector<Symbol> symbols = list.scope->call == nullptr
                                            ? std::vector<Symbol>()
                                            : symbols_of(*list.scope, reader_.reporter);
    for (const Value step : items_of(list)) {
      if (++step_count_ == most_steps + 1) {
        reader_.report(step, Mistake::limit,
                       fmt::format("the job has more than {} steps", most_steps));
      }
      if (step_count_ > most_steps) return;
      reader_.scope = list.scope;
      read_step(step, settings, symbols);
    }
  }

 private:
  void read_step(Value map, Settings settings, const std::vector<Symbol>& symbols) {
    const std::string verb = find_verb(map);
    const auto* const keys =
        std::ranges::find(step_keys, verb, &std::pair<std::string_view, Keys>::first);
    if (keys == std::end(step_keys)) return add_unreadable(map);

    Fields fields(map, keys->second, reader_.reporter);
    const Value name = fields.required("name");
    const std::optional<std::string> own_name = reader_.name(name, "`name`");
    Step step{.name = map.scope->prefix + own_name.value_or(""),
              .file = map.node->file->path,
              .line = map.node->line};
    apply_overrides(step.name, fields);
    if (fields["time"]) settings.time = reader_.duration(fields["time"]);
    settings.sysout =
        reader_.class_name(fields["sysout"], "an output class").value_or(settings.sysout);
    settings.maxrc = static_cast<int>(
        reader_.whole_number(fields["maxrc"], "`maxrc`", 0, 4095).value_or(settings.maxrc));
    if (verb == "proc") return read_call(fields, step.name, settings);

    step.time = settings.time;
    step.sysout = settings.sysout;
    step.maxrc = settings.maxrc;
    step.symbols = symbols;
    if (verb == "compile") step.action = read_compile(fields, reader_);
    if (verb == "link") step.action = read_link(fields, reader_);
    if (verb == "run") step.action = read_run(fields, reader_);
    if (verb == "validate") step.action = read_validate(fields, reader_);
    if (verb == "compile" || verb == "link") reader_.latest_module = reader_.steps.size();
    reader_.add_step(std::move(step), own_name ? name : Value(), false);
  }

  // Reports a step with no verb or with two, and returns nothing for it.
  std::string find_verb(Value map) {
    const Node::Entry* found = nullptr;
    for (const Node::Entry& entry : entries_of(map, "a step", reader_.reporter)) {
      if (!has_word(verbs, entry.keyword) && !has_word(unsupported_verbs, entry.keyword)) continue;
      if (found != nullptr && found->keyword != entry.keyword) {
        reader_.report(map.at(entry.key), Mistake::conflict,
                       fmt::format("a step has one verb, but this has `{}` and `{}`",
                                   found->keyword, entry.keyword),
                       "is a `- name:` missing above this line?");
        return "";
      }
      found = &entry;
    }
    if (found == nullptr) return guess_verb(map);
    if (has_word(unsupported_verbs, found->keyword)) {
      reader_.report(map.at(found->key), Mistake::unsupported,
                     fmt::format("the verb `{}` is not supported in this release", found->keyword));
    }
    return found->keyword;
  }

  // A misspelt verb is reported as an unknown key, once the step is read with the verb that it
  // resembles.
  std::string guess_verb(Value map) {
    for (const Node::Entry& entry : map.node->entries) {
      if (const auto nearest = nearest_spelling(entry.keyword, words_of(verbs))) return *nearest;
    }
    if (map.is(Node::Kind::map) || map.is(Node::Kind::null)) {
      reader_.report(map, Mistake::missing_key, "this step has no verb",
                     "give one of compile, link, run, validate or proc");
    }
    return "";
  }

  void add_unreadable(Value map) {
    const auto name = std::ranges::find(map.node->entries, "name", &Node::Entry::keyword);
    reader_.module_may_be_missing = true;
    if (name == map.node->entries.end()) return;
    const std::string full_name =
        map.scope->prefix + reader_.name(map.at(name->value), "`name`").value_or("");
    reader_.add_step({.name = full_name}, {}, true);
    reader_.add_damaged_call(full_name);
  }

  // The outermost call has the last word.
  void apply_overrides(const std::string& step, Fields& fields) {
    if (overrides_.empty()) return;
    const std::string lowered = lower_case(step);
    for (auto one = overrides_.rbegin(); one != overrides_.rend(); ++one) {
      if (one->step != lowered) continue;
      one->used = true;
      const Value name = fields["name"];
      fields.overlay(one->map);
      if (fields["name"].node != name.node) {
        reader_.report(fields["name"], Mistake::conflict, "`override` cannot rename a step");
      }
    }
  }

  void read_call(const Fields& call, const std::string& name, const Settings& settings) {
    if (call["name"] && !calls_.insert(lower_case(name)).second) {
      return reader_.report(call["name"], Mistake::repeated_step,
                            fmt::format("there is already a step called {}", name));
    }
    const DeckFile* const file = find_procedure(call["proc"], *call.map().scope);
    if (file == nullptr || call.has_refusals()) return reader_.add_damaged_call(name);
    Scope scope{
        .caller = call.map().scope, .file = file, .call = call["proc"].node, .prefix = name + "."};
    const Fields procedure({file->documents[0], &scope}, {"a procedure", "proc params steps"},
                           reader_.reporter);
    reader_.name(procedure.required("proc"), "`proc`");
    bind_parameters(procedure["params"], call, scope);

    const size_t outer_overrides = overrides_.size(), first_step = reader_.steps.size();
    for (const Value layer : call.layers("override")) {
      for (const Node::Entry& entry : entries_of(layer, "`override`", reader_.reporter)) {
        overrides_.push_back(
            {lower_case(scope.prefix) + entry.keyword, entry.key, layer.at(entry.value)});
      }
    }
    read_list(procedure.required("steps"), settings);
    for (; overrides_.size() > outer_overrides; overrides_.pop_back()) {
      if (!overrides_.back().used) report_unused(overrides_.back(), scope.prefix, first_step);
    }
  }

  void report_unused(const Override& unused, const std::string& prefix, size_t first_step) {
    std::vector<std::string> names;
    for (size_t at = first_step; at < reader_.steps.size(); ++at) {
      names.push_back(reader_.steps[at].name.substr(prefix.size()));
    }
    reader_.report(unused.map.at(unused.key), Mistake::no_such_step,
                   fmt::format("the procedure has no step {}", unused.key->text),
                   suggestion(unused.key->text, names));
  }

  void bind_parameters(Value declared, const Fields& call, Scope& scope) {
    std::vector<std::string> names;
    for (const Node::Entry& entry : entries_of(declared, "`params`", reader_.reporter)) {
      if (!check_symbol_name(*entry.key, reader_.reporter)) continue;
      names.push_back(entry.key->text);
      const bool is_required = entry.value->kind == Node::Kind::null;
      scope.bind({entry.key->text, is_required ? Value() : declared.at(entry.value)});
    }
    std::set<std::string> misspelt;
    for (const Value with : call.layers("with")) {
      for (const Node::Entry& entry : entries_of(with, "`with`", reader_.reporter)) {
        const std::string& name = entry.key->text;
        if (std::ranges::count(names, name) > 0) {
          scope.bind({name, with.at(entry.value)});
          continue;
        }
        misspelt.insert(nearest_spelling(name, names).value_or(""));
        reader_.report(with.at(entry.key), Mistake::undeclared,
                       fmt::format("the procedure has no parameter {}", name),
                       suggestion(name, names));
      }
    }
    for (const Binding& binding : scope.bindings) {
      if (binding.value || misspelt.contains(std::string(binding.name))) continue;
      reader_.report(call["proc"], Mistake::missing_parameter,
                     fmt::format("the procedure needs the parameter {}", binding.name),
                     "give it under `with`");
    }
  }

  const DeckFile* find_procedure(Value value, const Scope& caller) {
    const std::optional<std::string> name = reader_.text(value, "`proc`");
    if (!name) return nullptr;
    std::vector<const std::string*> folders;
    folders.reserve(folders_.own.size() + 2);
    for (const std::string& folder : folders_.own) folders.push_back(&folder);
    folders.insert(folders.end(), {&caller.file->folder, &folders_.installed});
    for (const std::string* folder : folders) {
      const auto& procedures = reader_.files.procedures_in(*folder);
      const auto found = procedures.find(lower_case(*name));
      if (found == procedures.end()) continue;
      const uint32_t position = reader_.files.load(found->second, reader_.reporter);
      const DeckFile& file = reader_.files.deck(position);
      if (!is_callable(file, value, caller)) return nullptr;
      const Result<const Node*> document = reader_.files.document(position, 0);
      if (!document) reader_.report(value, Mistake::unreadable, document.error().message);
      return document ? &file : nullptr;
    }
    std::vector<std::string> known;
    for (const std::string* folder : folders) {
      for (const auto& procedure : reader_.files.procedures_in(*folder)) {
        known.push_back(procedure.first);
      }
    }
    const std::string hint = suggestion(*name, known);
    reader_.report(value, Mistake::no_such_procedure,
                   fmt::format("there is no procedure {}", *name),
                   hint.empty() ? fmt::format("{}.proc is looked for in `proclib`, beside the "
                                              "deck, and among the installed procedures",
                                              *name)
                                : hint);
    return nullptr;
  }

  bool is_callable(const DeckFile& file, Value value, const Scope& caller) {
    if (!file.complete) return false;
    if (file.documents.size() != 1) {
      reader_.reporter.report({&file}, Mistake::wrong_form,
                              "a procedure's file holds exactly one YAML document");
      return false;
    }
    int depth = 0;
    for (const Scope* outer = &caller; outer->call != nullptr; outer = outer->caller, ++depth) {
      if (outer->file != &file) continue;
      reader_.report(value, Mistake::circular,
                     fmt::format("the procedure {} calls itself", file.name));
      return false;
    }
    if (depth == deepest_calls) {
      reader_.report(value, Mistake::limit,
                     fmt::format("procedures are nested more than {} deep", deepest_calls));
    }
    return depth < deepest_calls;
  }

  const ProcedureFolders& folders_;
  MemberReader& reader_;
  std::vector<Override> overrides_;
  std::set<std::string> calls_;
  size_t step_count_ = 0;
};

}  // namespace

void read_steps(Value list, const ProcedureFolders& folders, MemberReader& reader) {
  StepsReader(folders, reader).read_list(list, {});
}

bool check_symbol_name(const Node& key, Reporter& reporter) {
  if (is_symbol_name(key.text)) return true;
  reporter.report(place_of(key), Mistake::bad_value,
                  fmt::format("{} cannot be the name of a symbol", key.text),
                  "use letters, digits and _, with no digit first; inside {}, put quotes around a "
                  "value that has a comma");
  return false;
}

std::vector<Symbol> symbols_of(Scope& scope, Reporter& reporter) {
  std::vector<Symbol> symbols;
  symbols.reserve(scope.bindings.size());
  for (Binding& binding : scope.bindings) {
    if (const Text* const value = read_symbol(binding, reporter)) {
      symbols.push_back({std::string(binding.name), value->text});
    }
  }
  return symbols;
}

}  // namespace booth
