#include "runtime/deck/step_names.h"

#include "spool/base/spelling.h"

namespace booth {
namespace {

// In lower case, but for what stands in brackets.
std::string folded(std::string name) {
  bool in_brackets = false;
  for (char& letter : name) {
    if (letter == '[' || letter == ']') in_brackets = letter == '[';
    if (!in_brackets && letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return name;
}

}  // namespace

std::pair<StepNames::Named*, bool> StepNames::add(Named named) {
  const auto [entry, is_new] = named_.try_emplace(folded(named.name));
  Named& known = entry->second;
  if (!is_new && known.kind != Named::Kind::family) return {&known, false};
  known = std::move(named);
  if (is_new && entry->first.find('[') != std::string::npos) {
    const auto [instance, is_only] = instances_.try_emplace(lower_case(entry->first), &known);
    if (!is_only) instance->second = nullptr;
  }
  return {&known, true};
}

void StepNames::add_families(const std::string& name, size_t prefix, StepRange steps) {
  for (size_t dot = prefix; (dot = name.find('.', dot + 1)) != std::string::npos;) {
    const auto known = named_.find(folded(name.substr(0, dot)));
    if (known == named_.end()) {
      add({.kind = Named::Kind::family, .steps = steps, .name = name.substr(0, dot)});
    } else if (Named& family = known->second; family.kind == Named::Kind::family) {
      // One with other steps in its midst can never be named.
      family.open |= family.steps.end != steps.first;
      family.steps.end = steps.end;
    }
  }
}

const StepNames::Named* StepNames::find_full(std::string name, Wanted wanted) const {
  name = folded(std::move(name));
  const auto exact = named_.find(name);
  const Named* found = exact == named_.end() ? nullptr : &exact->second;
  if (found == nullptr && !instances_.empty()) {
    const auto loose = instances_.find(lower_case(name));
    if (loose != instances_.end()) found = loose->second;
  }
  if (found == nullptr || wanted == Wanted::anything) return found;
  const bool suits = wanted == Wanted::step ? found->kind == Named::Kind::step : !found->open;
  return suits ? found : nullptr;
}

const StepNames::Named* StepNames::find(std::string_view name, const Scope* from,
                                        Wanted wanted) const {
  for (; from != nullptr; from = from->caller) {
    if (from->caller != nullptr && from->caller->prefix == from->prefix) continue;
    if (const Named* found = find_full(std::string(from->prefix).append(name), wanted)) {
      return found;
    }
  }
  return name.starts_with('.') ? find_full(std::string(name.substr(1)), wanted) : nullptr;
}

std::string StepNames::spelling(const std::string& name, const Scope* from, Wanted rival) const {
  for (; from != nullptr; from = from->caller) {
    if (from->is_shown && find_full(from->prefix + name, rival) != nullptr) return "." + name;
  }
  return name;
}

void StepNames::add_damaged(const std::string& name) { damaged_.insert(lower_case(name)); }

bool StepNames::is_damaged(std::string_view name) const {
  if (damaged_.empty()) return false;
  const std::string lowered = lower_case(name);
  for (size_t end = 0; (end = lowered.find_first_of(".[", end + 1)) != std::string::npos;) {
    if (damaged_.contains(std::string_view(lowered).substr(0, end))) return true;
  }
  return damaged_.contains(lowered);
}

}  // namespace booth
