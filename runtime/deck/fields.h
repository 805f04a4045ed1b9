#pragma once

#include <string_view>
#include <vector>

#include "runtime/deck/scope.h"

namespace booth {

/// The keys of one kind of map: lower-case words with a space between them.
struct Keys {
  std::string_view owner;  ///< For messages: "a job".
  std::string_view known;
  std::string_view unsupported = {};  ///< Part of the deck language, but not of this release.
};

bool has_word(std::string_view words, std::string_view word);
/// From 0; the number of words, if it is not among them.
size_t word_index(std::string_view words, std::string_view word);
std::vector<std::string> words_of(std::string_view words);

/// An entry of a map whose keys are the user's own.
struct NamedValue {
  const Node* key;
  DeckValue value;
};

/// A map of keywords, in any letter case. An unknown, repeated or unsupported key is reported. A
/// misspelt one is then read as the key it resembles, so that one slip makes one message.
class Fields {
 public:
  Fields(DeckValue map, const Keys& keys, Reporter& reporter);

  /// Lays another map over this one, as `override` does.
  void overlay(DeckValue map);

  /// From the topmost map that has the key; empty if none has.
  DeckValue operator[](std::string_view key) const;

  /// Reports that the key is missing, if it is.
  DeckValue required(std::string_view key) const;

  /// From each map that has the key, lowest first.
  std::vector<DeckValue> layers(std::string_view key) const;

  /// The entries of the map under the key. Those of a higher map replace single entries.
  std::vector<NamedValue> entries(std::string_view key) const;

  /// A copy in which each value has the scope that `replace` gives for its own.
  Fields rescoped(const std::function<Scope*(Scope*)>& replace) const;

  /// Which of these keys is given, or nothing. Two in one map are reported.
  std::string_view one_of(std::string_view alternatives) const;

  /// Whether something here was refused, and may be why a key seems to be missing.
  bool has_refusals() const { return has_refusals_; }

  DeckValue map() const { return map_; }

 private:
  struct Field {
    std::string keyword;
    const Node* key;
    DeckValue value;
    int layer;
  };

  std::string keyword_for(const Node::Entry& entry, DeckValue map);

  DeckValue map_;
  Keys keys_;
  Reporter& reporter_;
  std::vector<Field> fields_;
  int layer_count_ = 0;
  bool has_refusals_ = false;
};

/// The entries of a map whose keys are the user's own. Absent or empty, it has none; anything but
/// a map is reported.
const std::vector<Node::Entry>& entries_of(DeckValue map, std::string_view what,
                                           Reporter& reporter);

/// Makes each entry of the map a symbol of the map's own scope.
void bind_all(DeckValue map, std::string_view what, Reporter& reporter);

/// The items of a list, or else the one value, if there is one.
std::vector<DeckValue> items_of(DeckValue list);

}  // namespace booth
