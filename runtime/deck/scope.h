#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/data/expression.h"
#include "runtime/deck/actions.h"
#include "runtime/deck/reporter.h"

namespace booth {

struct Scope;

/// A node, and the scope whose symbols and folder it is read with.
struct DeckValue {
  const Node* node = nullptr;
  Scope* scope = nullptr;

  explicit operator bool() const { return node != nullptr; }
  bool is(Node::Kind kind) const { return node != nullptr && node->kind == kind; }
  DeckValue at(const Node* child) const { return {child, scope}; }
};

/// Text with its symbols replaced.
struct Text {
  std::string text;
  /// Where its beginning was written, which for a parameter is the caller. A path is relative to
  /// it.
  const Scope* origin = nullptr;
  /// The same as arithmetic, where a symbol that is itself arithmetic counts as one operand: with M
  /// as `N + 1`, `$M * 2` is `(N + 1) * 2`, however many symbols it then passes through.
  std::string arithmetic;
  /// Each offset in `arithmetic` from which on it was written somewhere else.
  std::vector<std::pair<size_t, const Scope*>> later_origins;

  const Scope* origin_at(size_t offset) const;
};

struct SymbolBinding {
  enum class State : uint8_t { unread, reading, known, broken };

  std::string_view name;
  DeckValue value;  ///< Read when first needed, so that symbols may use each other in any order.
  State state = State::unread;
  Text known;
  bool* is_used = nullptr;  ///< If set, Scope::find notes there that it was asked for.
};

/// The symbols of a job, a step or an instance, or the parameters of one call of a procedure.
struct Scope {
  Scope* caller = nullptr;
  const DeckFile* file = nullptr;
  const Node* call = nullptr;  ///< Of a procedure's own scope.
  std::string prefix;          ///< Of its steps' names: "CALL." or nothing.
  bool is_shown = false;       ///< Whether its steps stand under its name in an expanded deck.
  std::vector<SymbolBinding> bindings;

  /// A scope within this one, in the same file and with no symbols yet.
  Scope inner() { return inner(prefix); }
  Scope inner(std::string inner_prefix) { return {this, file, nullptr, std::move(inner_prefix)}; }

  /// Replaces any binding of that name in this scope.
  void bind(SymbolBinding binding);
  void bind(std::string_view name, const std::string& text);

  /// Here or in a caller; or null. In its own value, a symbol means its caller's if there is one.
  SymbolBinding* find(std::string_view name);
  std::vector<std::string> names() const;

  /// Adds which call this is to the hint.
  void report(Reporter& reporter, const Place& place, Mistake mistake, std::string message,
              std::string hint = "") const;
};

bool is_symbol_name(std::string_view name);

// These report what is wrong, and then return nothing.

/// `what` names the value in a message.
std::optional<Text> read_text(DeckValue value, std::string_view what, Reporter& reporter);

/// Replaces symbols in `text`, which is all or part of `value`.
std::optional<Text> replace_symbols(std::string_view text, DeckValue value, Reporter& reporter);

/// Whether the key can be a symbol's name.
bool check_symbol_name(const Node& key, Reporter& reporter);

/// The values of the scope's own symbols.
std::vector<Symbol> symbols_of(Scope& scope, Reporter& reporter);

/// Parses `text`, which is what `value` reads as.
std::optional<Expression> read_expression(const std::string& text, DeckValue value,
                                          Reporter& reporter, const IsStep& is_step = {});

}  // namespace booth
