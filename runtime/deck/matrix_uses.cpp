#include "runtime/deck/matrix_uses.h"

#include <algorithm>

#include "spool/base/spelling.h"

namespace booth {
namespace {

// In a map of symbols, or the first row that has it.
const Node* find_key(const Node& matrix, std::string_view name) {
  for (const Node::Entry& entry : matrix.entries) {
    if (entry.key->text == name) return entry.key;
  }
  for (const Node* row : matrix.items) {
    if (const Node* const key = find_key(*row, name)) return key;
  }
  return nullptr;
}

bool mentions(std::string_view script, std::string_view name) {
  const auto is_letter = [&](size_t at) {
    return at < script.size() && (std::isalnum(script[at] & 0xFF) != 0 || script[at] == '_');
  };
  for (size_t at = 0; (at = script.find(name, at)) != std::string_view::npos; ++at) {
    if ((at == 0 || !is_letter(at - 1)) && !is_letter(at + name.size())) return true;
  }
  return false;
}

// What a script starts may read any symbol, so only a plain slip is taken for one. All short names
// are near each other.
bool may_reach_script(std::string_view name, const std::string& nearest,
                      std::span<const Step> steps) {
  const bool is_slip =
      !nearest.empty() && (name.size() > 2 || lower_case(name) == lower_case(nearest));
  return std::ranges::any_of(steps, [&](const Step& step) {
    const auto* const host = std::get_if<HostStep>(&step.action);
    return host != nullptr && host->script && (!is_slip || mentions(*host->script, name));
  });
}

}  // namespace

void MatrixUses::watch(Scope& symbols) {
  for (SymbolBinding& binding : symbols.bindings) binding.is_used = &is_used_[binding.name];
}

void MatrixUses::report_unused(DeckValue matrix, std::span<const Step> steps,
                               std::vector<std::string> meant, MemberReader& reader) const {
  std::erase_if(meant, [&](const std::string& name) { return is_used_.contains(name); });
  for (const auto& [name, is_used] : is_used_) {
    // With nothing that it could stand for, it only repeats the call.
    if (is_used || meant.empty()) continue;
    const std::string nearest = nearest_spelling(name, meant).value_or("");
    if (may_reach_script(name, nearest, steps)) continue;
    reader.report(
        matrix.at(find_key(*matrix.node, name)), Mistake::undeclared,
        fmt::format("the matrix symbol {} is no parameter, and nothing in the call uses it", name),
        nearest.empty() ? "one that only names or repeats instances can be listed in `params`, or "
                          "used in a step's `set`"
                        : did_you_mean(nearest));
  }
}

}  // namespace booth
