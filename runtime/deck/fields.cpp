#include "runtime/deck/fields.h"

#include <fmt/core.h>

#include <algorithm>

#include "spool/base/spelling.h"

namespace booth {
namespace {

std::string listed(std::string_view words) {
  std::string list;
  for (const std::string& word : words_of(words)) list += (list.empty() ? "" : ", ") + word;
  return list;
}

// Failing a slip of the finger, another form of the same word: `retries`, `timeout`.
std::string nearest_key(const std::string& word, const std::vector<std::string>& keys) {
  if (std::optional<std::string> nearest = nearest_spelling(word, keys)) return *std::move(nearest);
  constexpr size_t stem = 4;
  const auto shares_stem = [&](const std::string& key) {
    return word.size() >= stem && key.starts_with(word.substr(0, stem));
  };
  return std::ranges::count_if(keys, shares_stem) == 1 ? *std::ranges::find_if(keys, shares_stem)
                                                       : "";
}

}  // namespace

bool has_word(std::string_view words, std::string_view word) {
  if (word.empty() || word.find(' ') != std::string_view::npos) return false;
  for (size_t at = words.find(word); at != std::string_view::npos; at = words.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' ')) {
      return true;
    }
  }
  return false;
}

size_t word_index(std::string_view words, std::string_view word) {
  size_t index = 0;
  for (size_t at = 0, end = 0; at < words.size(); at = end + 1, ++index) {
    end = std::min(words.find(' ', at), words.size());
    if (words.substr(at, end - at) == word) break;
  }
  return index;
}

std::vector<std::string> words_of(std::string_view words) {
  constexpr std::string_view spaces = " \t\n";
  std::vector<std::string> all;
  for (size_t at = 0; (at = words.find_first_not_of(spaces, at)) != std::string_view::npos;
       at += all.back().size()) {
    all.emplace_back(words.substr(at, words.find_first_of(spaces, at) - at));
  }
  return all;
}

Fields::Fields(DeckValue map, const Keys& keys, Reporter& reporter)
    : map_(map), keys_(keys), reporter_(reporter) {
  overlay(map);
}

void Fields::overlay(DeckValue map) {
  const int layer = layer_count_++;
  has_refusals_ |= !map.is(Node::Kind::map) && !map.is(Node::Kind::null);
  const std::vector<Node::Entry>& entries = entries_of(map, keys_.owner, reporter_);
  fields_.reserve(fields_.size() + entries.size());
  for (const Node::Entry& entry : entries) {
    std::string keyword = keyword_for(entry, map);
    if (keyword.empty()) continue;
    const auto is_same = [&](const Field& field) {
      return field.layer == layer && field.keyword == keyword;
    };
    if (std::ranges::none_of(fields_, is_same)) {
      fields_.push_back({std::move(keyword), entry.key, map.at(entry.value), layer});
    } else if (!entry.merged && keyword == entry.keyword) {
      reporter_.report(place_of(*entry.key), Mistake::repeated_key,
                       fmt::format("the key {} is repeated", entry.key->text),
                       "letter case does not tell keys apart");
    }
  }
}

std::string Fields::keyword_for(const Node::Entry& entry, DeckValue map) {
  if (has_word(keys_.known, entry.keyword)) return entry.keyword;
  const Place place = place_of(*entry.key);
  if (has_word(keys_.unsupported, entry.keyword)) {
    reporter_.report(
        place, Mistake::unsupported,
        fmt::format("`{}` in {} is not supported in this release", entry.keyword, keys_.owner));
    has_refusals_ = true;
    return "";
  }
  const std::string nearest =
      nearest_key(entry.keyword, words_of(fmt::format("{} {}", keys_.known, keys_.unsupported)));
  std::string hint =
      nearest.empty() ? "its keys are " + listed(keys_.known) : did_you_mean(nearest);
  if (has_word(keys_.known, "to") && has_word("path dsn disp limit", entry.keyword)) {
    hint = "it goes inside `to`, as in to: {dsn: NAME, disp: old}";
  }
  const bool has_value = entry.value->kind != Node::Kind::null;
  if (!has_value && map.node->flow) {
    hint = entry.keyword.find(':') == std::string::npos
               ? "inside {}, put quotes around a value that has a comma"
               : "put a space after the colon";
    has_refusals_ = true;
  }
  reporter_.report(place, Mistake::unknown_key,
                   fmt::format("{} has no key {}", keys_.owner, entry.key->text), hint);
  const bool is_free = std::ranges::find(map.node->entries, nearest, &Node::Entry::keyword) ==
                       map.node->entries.end();
  return has_value && is_free && has_word(keys_.known, nearest) ? nearest : "";
}

DeckValue Fields::operator[](std::string_view key) const {
  const auto found = std::ranges::find(fields_.rbegin(), fields_.rend(), key, &Field::keyword);
  return found == fields_.rend() ? DeckValue() : found->value;
}

DeckValue Fields::required(std::string_view key) const {
  const DeckValue value = (*this)[key];
  if (!value && (map_.is(Node::Kind::map) || map_.is(Node::Kind::null))) {
    reporter_.report(place_of(*map_.node), Mistake::missing_key,
                     fmt::format("{} needs the key `{}`", keys_.owner, key));
  }
  return value;
}

std::vector<DeckValue> Fields::layers(std::string_view key) const {
  std::vector<DeckValue> values;
  for (const Field& field : fields_) {
    if (field.keyword == key) values.push_back(field.value);
  }
  return values;
}

std::vector<NamedValue> Fields::entries(std::string_view key) const {
  std::vector<NamedValue> all;
  for (const Field& field : fields_) {
    if (field.keyword != key) continue;
    const DeckValue map = field.value;
    if (!map.is(Node::Kind::map)) entries_of(map, fmt::format("`{}`", key), reporter_);
    // An entry is replaced before it is read, since it may be the one that is wrong.
    std::erase_if(all, [&](const NamedValue& lower) {
      return std::ranges::any_of(map.node->entries, [&](const Node::Entry& entry) {
        return entry.key->text == lower.key->text;
      });
    });
    all.reserve(all.size() + map.node->entries.size());
    for (const Node::Entry& entry : map.node->entries) {
      all.push_back({entry.key, map.at(entry.value)});
    }
  }
  return all;
}

Fields Fields::rescoped(const std::function<Scope*(Scope*)>& replace) const {
  Fields copy = *this;
  copy.map_.scope = replace(map_.scope);
  for (Field& field : copy.fields_) field.value.scope = replace(field.value.scope);
  return copy;
}

std::string_view Fields::one_of(std::string_view alternatives) const {
  const Field* chosen = nullptr;
  for (const Field& field : fields_) {
    if (!has_word(alternatives, field.keyword)) continue;
    if (chosen == nullptr || chosen->layer != field.layer) {
      chosen = &field;
    } else {
      reporter_.report(place_of(*field.key), Mistake::conflict,
                       fmt::format("{} cannot have both `{}` and `{}`", keys_.owner,
                                   chosen->keyword, field.keyword));
    }
  }
  return chosen == nullptr ? std::string_view() : chosen->keyword;
}

const std::vector<Node::Entry>& entries_of(DeckValue map, std::string_view what,
                                           Reporter& reporter) {
  static const std::vector<Node::Entry> none;
  if (map.is(Node::Kind::list) || map.is(Node::Kind::scalar)) {
    reporter.report(place_of(*map.node), Mistake::wrong_form,
                    fmt::format("{} must be a map of `key: value` pairs", what));
  }
  return map ? map.node->entries : none;
}

void bind_all(DeckValue map, std::string_view what, Reporter& reporter) {
  for (const Node::Entry& entry : entries_of(map, what, reporter)) {
    if (check_symbol_name(*entry.key, reporter)) {
      map.scope->bindings.push_back({entry.key->text, map.at(entry.value)});
    }
  }
}

std::vector<DeckValue> items_of(DeckValue list) {
  std::vector<DeckValue> items;
  if (list && !list.is(Node::Kind::list)) items.push_back(list);
  if (list.is(Node::Kind::list)) {
    items.reserve(list.node->items.size());
    for (const Node* item : list.node->items) items.push_back(list.at(item));
  }
  return items;
}

}  // namespace booth
