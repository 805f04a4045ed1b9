#include "runtime/deck/procedures.h"

#include <algorithm>

#include "spool/base/files.h"
#include "spool/base/spelling.h"

namespace booth {
namespace {

const Node* load_procedure(const std::string& path, DeckValue value, const Scope& caller,
                           MemberReader& reader) {
  const uint32_t position = reader.files.load(path, reader.reporter);
  const DeckFile& file = reader.files.deck(position);
  if (!file.complete) return nullptr;
  if (file.documents.size() != 1) {
    reader.reporter.report({&file}, Mistake::wrong_form,
                           "a procedure's file holds exactly one YAML document");
    return nullptr;
  }
  for (const Scope* outer = &caller; outer != nullptr; outer = outer->caller) {
    if (outer->call == nullptr || outer->file != &file) continue;
    reader.report(value, Mistake::circular,
                  fmt::format("the procedure {} calls itself", file.name));
    return nullptr;
  }
  const Result<const Node*> document = reader.files.document(position, 0);
  if (!document) reader.report(value, Mistake::unreadable, document.error().message);
  return document ? *document : nullptr;
}

// "CALL.STEP" for "CALL[N=1].STEP".
std::string without_instances(std::string name) {
  for (size_t open = 0; (open = name.find('[', open)) != std::string::npos;) {
    name.erase(open, std::min(name.find(']', open), name.size()) + 1 - open);
  }
  return name;
}

}  // namespace

const Node* find_procedure(DeckValue value, const Scope& caller, const ProcedureFolders& folders,
                           MemberReader& reader) {
  const std::optional<std::string> name = reader.text(value, "`proc`");
  if (!name) return nullptr;
  std::vector<const std::string*> searched;
  searched.reserve(folders.own.size() + 2);
  for (const std::string& folder : folders.own) searched.push_back(&folder);
  searched.insert(searched.end(), {&caller.file->folder, &folders.installed});
  for (const std::string* folder : searched) {
    const auto& procedures = reader.files.procedures_in(*folder);
    const auto found = procedures.find(lower_case(*name));
    if (found != procedures.end()) return load_procedure(found->second, value, caller, reader);
  }
  std::vector<std::string> known;
  for (const std::string* folder : searched) {
    for (const auto& procedure : reader.files.procedures_in(*folder)) {
      known.push_back(procedure.first);
    }
  }
  if (lower_case(*name).ends_with(".proc")) {
    reader.report(value, Mistake::no_such_procedure, "`proc` takes a name, not a file",
                  fmt::format("write {}, with its folder in `proclib` unless it is the deck's",
                              Path(*name).stem().string()));
    return nullptr;
  }
  reader.report(value, Mistake::no_such_procedure, fmt::format("there is no procedure {}", *name),
                suggestion(*name, known,
                           fmt::format("{}.proc is looked for in `proclib`, beside the "
                                       "deck, and among the installed procedures",
                                       *name)));
  return nullptr;
}

void bind_parameters(DeckValue params, const Fields& call, const Scope* matrix, Scope& scope,
                     MemberReader& reader) {
  for (const Node::Entry& entry : entries_of(params, "`params`", reader.reporter)) {
    if (!check_symbol_name(*entry.key, reader.reporter)) continue;
    const bool is_required = entry.value->kind == Node::Kind::null;
    scope.bindings.push_back({entry.key->text, is_required ? DeckValue() : params.at(entry.value)});
  }
  const auto is_parameter = [&](std::string_view name) {
    return std::ranges::count(scope.bindings, name, &SymbolBinding::name) > 0;
  };
  if (matrix != nullptr) {
    for (const SymbolBinding& symbol : matrix->bindings) {
      if (!is_parameter(symbol.name)) continue;
      scope.bind(symbol);
      *symbol.is_used = true;
    }
  }
  std::set<std::string> misspelt;
  for (const auto& [key, value] : call.entries("with")) {
    if (is_parameter(key->text)) {
      scope.bind({key->text, value});
      continue;
    }
    std::vector<std::string> names;
    names.reserve(scope.bindings.size());
    for (const SymbolBinding& binding : scope.bindings) names.emplace_back(binding.name);
    misspelt.insert(nearest_spelling(key->text, names).value_or(""));
    reader.report(value.at(key), Mistake::undeclared,
                  fmt::format("the procedure has no parameter {}", key->text),
                  suggestion(key->text, names));
  }
  for (const SymbolBinding& binding : scope.bindings) {
    if (binding.value || binding.state != SymbolBinding::State::unread ||
        misspelt.contains(std::string(binding.name))) {
      continue;
    }
    reader.report(call["proc"], Mistake::missing_parameter,
                  fmt::format("the procedure needs the parameter {}", binding.name),
                  "give it under `with`");
  }
}

size_t Overrides::begin_call(const Fields& call, const std::string& prefix) {
  const size_t begun = overrides_.size();
  std::vector<DeckValue> layers = call.layers("override");
  std::ranges::reverse(layers);
  for (const DeckValue layer : layers) {
    const auto& entries = entries_of(layer, "`override`", reader_.reporter);
    for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
      overrides_.push_back({prefix.size(), &*entry, layer.at(entry->value)});
    }
  }
  return begun;
}

void Overrides::end_call(size_t begun, size_t first_step) {
  for (; overrides_.size() > begun; overrides_.pop_back()) {
    const Override& unused = overrides_.back();
    if (unused.used) continue;
    const Node& key = *unused.entry->key;
    std::vector<std::string> names;
    for (size_t at = first_step; at < reader_.steps.size(); ++at) {
      names.push_back(reader_.steps[at].name.substr(unused.prefix_size));
    }
    reader_.report(unused.map.at(&key), Mistake::no_such_step,
                   fmt::format("the procedure has no step {}", key.text),
                   suggestion(key.text, names));
  }
}

void Overrides::apply(const std::string& step, Fields& fields) {
  for (auto one = overrides_.rbegin(); one != overrides_.rend(); ++one) {
    const std::string name = lower_case(std::string_view(step).substr(one->prefix_size));
    if (one->entry->keyword != name && one->entry->keyword != without_instances(name)) continue;
    one->used = true;
    fields.overlay(one->map);
    for (const Node::Entry& entry : one->map.node->entries) {
      if (!has_word("name steps instances set", entry.keyword)) continue;
      reader_.report(one->map.at(entry.key), Mistake::conflict,
                     fmt::format("`override` cannot change a step's `{}`", entry.keyword));
    }
  }
}

}  // namespace booth
