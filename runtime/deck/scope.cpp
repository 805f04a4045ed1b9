#include "runtime/deck/scope.h"

#include <algorithm>

namespace booth {
namespace {

constexpr size_t longest_text = 1 << 20;
constexpr int longest_chain = 100;

bool is_name_letter(char letter) { return std::isalnum(letter & 0xFF) != 0 || letter == '_'; }

struct Mention {
  std::string_view whole;  // `$N`, `$(N)` or `${N}`.
  std::string_view name;
};

// `text` begins with a dollar. One that begins no symbol, as at the end of a pattern, is just that.
std::optional<Mention> mention_at(std::string_view text) {
  const bool bracketed = text.starts_with("${") || text.starts_with("$(");
  const size_t start = bracketed ? 2 : 1;
  size_t end = start;
  while (end < text.size() && is_name_letter(text[end])) ++end;
  const std::string_view name = text.substr(start, end - start);
  if (!bracketed) {
    return is_symbol_name(name) ? std::optional(Mention{text.substr(0, end), name}) : std::nullopt;
  }
  const bool closed = text.substr(end).starts_with(text[1] == '{' ? '}' : ')');
  return Mention{text.substr(0, end + (closed ? 1 : 0)), closed ? name : ""};
}

bool needs_brackets(std::string_view before, const std::string& value, std::string_view after) {
  if (value.find_first_of("+-*/%^<>=?&| ") == std::string::npos ||
      (before.empty() && after.empty())) {
    return false;
  }
  const size_t last = before.find_last_not_of(' ');
  const bool follows_operand =
      last != std::string_view::npos &&
      (is_name_letter(before[last]) || before[last] == ')' || before[last] == ']');
  if (follows_operand || (!after.empty() && (is_name_letter(after[0]) || after[0] == '.'))) {
    return false;
  }
  return std::holds_alternative<Expression>(parse_expression(value));
}

// One entry to an offset, so that the limit on a text's length holds for its origins too.
void note_origin(Text& text, size_t offset, const Scope* origin) {
  auto& origins = text.later_origins;
  if (!origins.empty() && origins.back().first == offset) origins.pop_back();
  if (text.origin_at(offset) != origin) origins.emplace_back(offset, origin);
}

void append_symbol(Text& text, const Text& symbol, std::string_view after) {
  const bool bracket = needs_brackets(text.arithmetic, symbol.arithmetic, after);
  const size_t start = text.arithmetic.size() + (bracket ? 1 : 0);
  note_origin(text, start, symbol.origin);
  for (const auto& [offset, origin] : symbol.later_origins) {
    note_origin(text, start + offset, origin);
  }
  text.arithmetic += bracket ? "(" + symbol.arithmetic + ")" : symbol.arithmetic;
  text.text += symbol.text;
}

class Replacer {
 public:
  explicit Replacer(Reporter& reporter) : reporter_(reporter) {}

  std::optional<Text> read(DeckValue value, std::string_view what) {
    if (!value || value.is(Node::Kind::broken)) return std::nullopt;
    const Node& node = *value.node;
    if (node.kind == Node::Kind::scalar || !node.text.empty()) return replace(node.text, value);
    value.scope->report(reporter_, place_of(node), Mistake::wrong_form,
                        node.kind == Node::Kind::null
                            ? fmt::format("{} needs a value", what)
                            : fmt::format("{} takes one value, not a {}", what,
                                          node.kind == Node::Kind::map ? "map" : "list"));
    return std::nullopt;
  }

  std::optional<Text> replace(std::string_view text, DeckValue value) {
    Text result{.origin = value.scope};
    const auto append = [&](std::string_view piece) {
      result.text += piece;
      result.arithmetic += piece;
    };
    bool complete = true;
    size_t at = 0;
    for (size_t dollar = 0; (dollar = text.find('$', at)) != std::string_view::npos;) {
      append(text.substr(at, dollar - at));
      const std::optional<Mention> mention = mention_at(text.substr(dollar));
      at = dollar +
           (mention ? mention->whole.size() : (text.substr(dollar).starts_with("$$") ? 2 : 1));
      const Text* const symbol = mention ? look_up(*mention, text, value) : nullptr;
      if (!mention) append("$");
      if (mention && symbol == nullptr) complete = false;
      if (symbol == nullptr) continue;
      if (dollar == 0) result.origin = symbol->origin;
      append_symbol(result, *symbol, text.substr(at));
      note_origin(result, result.arithmetic.size(), value.scope);
      if (result.arithmetic.size() > longest_text) {
        value.scope->report(reporter_, place_of(*value.node), Mistake::limit,
                            "with its symbols replaced, this value is longer than 1 MiB");
        return std::nullopt;
      }
    }
    append(text.substr(at));
    return complete ? std::optional(std::move(result)) : std::nullopt;
  }

  const Text* resolve(SymbolBinding& binding) {
    using State = SymbolBinding::State;
    if (binding.state == State::reading ||
        (binding.state == State::unread && chain_ == longest_chain)) {
      const bool circular = binding.state == State::reading;
      reporter_.report(place_of(*binding.value.node), circular ? Mistake::circular : Mistake::limit,
                       circular ? fmt::format("the symbol {} is defined by itself", binding.name)
                                : fmt::format("symbols are defined by each other more than {} deep",
                                              longest_chain));
    } else if (binding.state == State::unread) {
      binding.state = State::reading;
      ++chain_;
      std::optional<Text> text = read(binding.value, "a symbol");
      --chain_;
      binding.state = text ? State::known : State::broken;
      if (text) binding.known = *std::move(text);
    }
    return binding.state == State::known ? &binding.known : nullptr;
  }

 private:
  const Text* look_up(const Mention& mention, std::string_view text, DeckValue value) {
    if (SymbolBinding* const binding = value.scope->find(mention.name)) return resolve(*binding);
    const Place place = place_within(*value.node, text, mention.whole);
    if (is_symbol_name(mention.name)) {
      const std::string hint = reporter_.wants_hint(place, Mistake::undefined_symbol)
                                   ? suggestion(mention.name, value.scope->names())
                                   : "";
      value.scope->report(reporter_, place, Mistake::undefined_symbol,
                          fmt::format("the symbol {} is not defined", mention.name),
                          hint.empty() ? "define it under `set`, or write $$ for a dollar" : hint);
    } else {
      value.scope->report(reporter_, place, Mistake::undefined_symbol,
                          "a symbol is written $N, $(N) or ${N}", "write $$ for a dollar");
    }
    return nullptr;
  }

  Reporter& reporter_;
  int chain_ = 0;
};

}  // namespace

const Scope* Text::origin_at(size_t offset) const {
  const auto next = std::ranges::partition_point(
      later_origins, [&](const auto& change) { return change.first <= offset; });
  return next == later_origins.begin() ? origin : std::prev(next)->second;
}

void Scope::bind(SymbolBinding binding) {
  const auto earlier = std::ranges::find(bindings, binding.name, &SymbolBinding::name);
  (earlier == bindings.end() ? bindings.emplace_back() : *earlier) = std::move(binding);
}

void Scope::bind(std::string_view name, const std::string& text) {
  bind({.name = name, .state = SymbolBinding::State::known, .known = {text, this, text}});
}

SymbolBinding* Scope::find(std::string_view name) {
  const auto found = std::ranges::find(bindings, name, &SymbolBinding::name);
  SymbolBinding* const own = found == bindings.end() ? nullptr : &*found;
  if (own != nullptr && own->is_used != nullptr) *own->is_used = true;
  if (caller == nullptr || (own != nullptr && own->state != SymbolBinding::State::reading)) {
    return own;
  }
  SymbolBinding* const outer = caller->find(name);
  return outer != nullptr ? outer : own;
}

std::vector<std::string> Scope::names() const {
  std::vector<std::string> all = caller == nullptr ? std::vector<std::string>() : caller->names();
  for (const SymbolBinding& binding : bindings) all.emplace_back(binding.name);
  return all;
}

void Scope::report(Reporter& reporter, const Place& place, Mistake mistake, std::string message,
                   std::string hint) const {
  const Scope* called = this;
  while (called->call == nullptr && called->caller != nullptr) called = called->caller;
  if (called->call != nullptr) {
    hint += fmt::format("{}(called from {}:{})", hint.empty() ? "" : " ", called->call->file->name,
                        called->call->line);
  }
  reporter.report(place, mistake, std::move(message), std::move(hint));
}

bool is_symbol_name(std::string_view name) {
  return !name.empty() && std::isdigit(name[0] & 0xFF) == 0 &&
         std::ranges::all_of(name, is_name_letter);
}

std::optional<Text> read_text(DeckValue value, std::string_view what, Reporter& reporter) {
  return Replacer(reporter).read(value, what);
}

std::optional<Text> replace_symbols(std::string_view text, DeckValue value, Reporter& reporter) {
  return Replacer(reporter).replace(text, value);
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
  for (SymbolBinding& binding : scope.bindings) {
    if (const Text* const value = Replacer(reporter).resolve(binding)) {
      symbols.push_back({std::string(binding.name), value->text});
    }
  }
  return symbols;
}

std::optional<Expression> read_expression(const std::string& text, DeckValue value,
                                          Reporter& reporter, const IsStep& is_step) {
  auto parsed = parse_expression(text, is_step);
  const auto* const mistake = std::get_if<SyntaxError>(&parsed);
  if (mistake == nullptr) return std::get<Expression>(std::move(parsed));
  const std::string_view part = std::string_view(text).substr(mistake->offset, mistake->width);
  value.scope->report(reporter, place_within(*value.node, text, part), Mistake::bad_expression,
                      fmt::format("in \"{:.200}\", {}", text, mistake->message),
                      did_you_mean(mistake->nearest));
  return std::nullopt;
}

}  // namespace booth
