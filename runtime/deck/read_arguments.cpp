#include "runtime/deck/read_arguments.h"

#include <algorithm>

namespace booth {
namespace {

constexpr int deepest_structs = 15;
constexpr int longest_chain = 1000;
constexpr size_t most_entries = 20'000;

bool has_key(DeckValue map, std::string_view keyword) {
  return std::ranges::count(map.node->entries, keyword, &Node::Entry::keyword) > 0;
}

bool has_map_within(const Node& list) {
  return std::ranges::any_of(list.items, [](const Node* item) {
    return item->kind == Node::Kind::map || has_map_within(*item);
  });
}

// Then the buffer's `expr` may use its length.
bool has_independent_shape(const DataDescription& data, const std::string& name) {
  const auto uses_own_length = [&](const Formula& extent) {
    return extent.expression &&
           std::ranges::count(extent.expression->terms, BufferName{"", name}, &Term::buffer) > 0;
  };
  return !data.shape.empty() && std::ranges::none_of(data.shape, uses_own_length);
}

}  // namespace

std::vector<Argument> ArgumentsReader::read(const std::vector<NamedValue>& entries, DataRole role) {
  role_ = role;
  const size_t first = entries_.size(), first_outermost = outermost_.size();
  for (const NamedValue& written : entries) {
    Entry* const entry = add(written.key->text, written.value, nullptr, 0);
    if (entry == nullptr) break;
    const Entry* const namesake = first > 0 ? find(entry->full_name, nullptr) : nullptr;
    if (namesake != nullptr && entry->kind != Entry::Kind::numbers) {
      reader_.report(written.value.at(written.key), Mistake::conflict,
                     fmt::format("an argument and a global are both called {}, and later steps "
                                 "could not tell their buffers apart",
                                 entry->full_name));
    }
    outermost_.push_back(entry);
  }
  for (size_t at = first; at < entries_.size(); ++at) read_value(entries_[at]);
  std::vector<Argument> placed;
  placed.reserve(entries.size());
  for (size_t at = first_outermost; at < outermost_.size(); ++at) place(*outermost_[at], 0, placed);
  return placed;
}

ArgumentsReader::Entry* ArgumentsReader::add(const std::string& name, DeckValue value,
                                             Entry* parent, int depth) {
  if (entries_.size() == most_entries || depth > deepest_structs) {
    reader_.report(value, Mistake::limit,
                   depth > deepest_structs
                       ? fmt::format("structs are nested more than {} deep", deepest_structs)
                       : fmt::format("a step has at most {} arguments and fields", most_entries));
    is_full_ = true;
    return nullptr;
  }
  Entry& entry = entries_.emplace_back(
      Entry{.name = name,
            .value = value,
            .parent = parent,
            .full_name = parent == nullptr ? name : parent->full_name + "." + name});
  if (role_ == DataRole::file || value.is(Node::Kind::map) || value.is(Node::Kind::broken)) {
    entry.kind = Entry::Kind::buffer;
  }
  if (role_ == DataRole::file) return &entry;
  if (has_key(value, "alias")) {
    entry.kind = Entry::Kind::alias;
    entry.value = Fields(value, {"an alias", "alias"}, reader_.reporter)["alias"];
  } else if (has_key(value, "fields")) {
    entry.kind = Entry::Kind::structure;
    const Fields fields(value, {"a struct", "fields"}, reader_.reporter);
    for (const auto& [key, field] : fields.entries("fields")) {
      add_field(key->text, field, entry, depth);
    }
  } else if (has_map_within(*value.node)) {
    // An array of structs or pointers is a struct whose fields are numbered.
    entry.kind = Entry::Kind::structure;
    for (size_t at = 0; at < value.node->items.size(); ++at) {
      add_field(std::to_string(at), value.at(value.node->items[at]), entry, depth);
    }
  }
  return &entry;
}

void ArgumentsReader::add_field(const std::string& name, DeckValue value, Entry& structure,
                                int depth) {
  if (is_full_) return;
  if (Entry* const field = add(name, value, &structure, depth + 1)) {
    structure.fields.push_back(field);
  }
}

// Among the user's siblings first, then outwards. Numbers are passed over, and an alias never
// means itself, so `fields: {x: {alias: x}}` takes the argument.
ArgumentsReader::Entry* ArgumentsReader::find(std::string_view name, const Entry* user) const {
  const std::string_view head = name.substr(0, name.find('.'));
  const auto among = [&](const std::vector<Entry*>& siblings, std::string_view key) -> Entry* {
    const auto found = std::ranges::find_if(siblings, [&](const Entry* entry) {
      return entry->name == key && entry->kind != Entry::Kind::numbers &&
             (entry != user || entry->kind != Entry::Kind::alias);
    });
    return found == siblings.end() ? nullptr : *found;
  };
  Entry* found = nullptr;
  for (const Entry* outer = user == nullptr ? nullptr : user->parent;
       outer != nullptr && found == nullptr; outer = outer->parent) {
    found = among(outer->fields, head);
  }
  if (found == nullptr) found = among(outermost_, head);
  for (size_t at = head.size(); found != nullptr && at < name.size();) {
    const size_t end = std::min(name.find('.', at + 1), name.size());
    found = among(found->fields, name.substr(at + 1, end - at - 1));
    at = end;
  }
  return found;
}

// Nothing for a dotted name that is not this step's.
std::optional<std::string> ArgumentsReader::buffer_for(const std::string& name, const Place& place,
                                                       Entry* user) {
  int aliases_followed = 0;
  Entry* found = find(name, user);
  std::string wanted = name;
  for (; found != nullptr && found->kind == Entry::Kind::alias; ++aliases_followed) {
    if (aliases_followed == longest_chain) {
      reader_.scope->report(reader_.reporter, place, Mistake::circular,
                            fmt::format("the alias {} leads back to itself", name));
      return name;
    }
    wanted = reader_.text(found->value, "`alias`").value_or("");
    found = find(wanted, found);
  }
  if (found != nullptr && found->kind == Entry::Kind::buffer) {
    if (user != nullptr) add_need(*user, *found, place);
    return found->full_name;
  }
  // A faulty alias is reported where it stands.
  if (aliases_followed > 0) return wanted;
  if (found == nullptr && name.find('.') != std::string::npos) return std::nullopt;
  const bool is_given = std::ranges::count(outermost_, name, &Entry::full_name) > 0;
  if (is_given || !reader_.may_have_column(columns_, name)) report_no_buffer(name, place);
  return name;
}

// The need falls on the two structs, or the two entries themselves, that are siblings.
void ArgumentsReader::add_need(Entry& user, Entry& needed, const Place& place) {
  for (Entry* one = &user; one != nullptr; one = one->parent) {
    for (Entry* other = &needed; other != nullptr; other = other->parent) {
      if (one->parent == other->parent) return one->needs.push_back({other, place});
    }
  }
}

void ArgumentsReader::report_no_buffer(const std::string& name, const Place& place) {
  std::vector<std::string> buffers;
  for (const Entry& entry : entries_) {
    if (entry.kind == Entry::Kind::buffer) buffers.push_back(entry.full_name);
  }
  reader_.scope->report(
      reader_.reporter, place, Mistake::no_such_buffer,
      fmt::format("this step has no buffer {}", name),
      reader_.reporter.wants_hint(place, Mistake::no_such_buffer) ? suggestion(name, buffers) : "");
}

FormulaNames ArgumentsReader::names_for(Entry* user) {
  return {.earlier_buffers = true,
          .own_buffer = [this, user](const std::string& name, const Place& place) {
            return buffer_for(name, place, user);
          }};
}

void ArgumentsReader::read_value(Entry& entry) {
  entry.read.name = entry.name;
  if (entry.kind == Entry::Kind::buffer) {
    DataDescription data =
        read_data(entry.value, entry.parent == nullptr ? role_ : DataRole::variable,
                  entry.full_name, names_for(&entry), reader_);
    if (!entry.needs.empty() && has_independent_shape(data, entry.full_name)) {
      std::erase_if(entry.needs, [&](const auto& need) { return need.first == &entry; });
    }
    entry.read.value = std::move(data);
  } else if (entry.kind == Entry::Kind::alias) {
    const std::optional<std::string> name = reader_.text(entry.value, "`alias`");
    const Place where = place_of(*entry.value.node);
    const std::optional<std::string> target = name ? buffer_for(*name, where, &entry) : "";
    if (!target) {
      reader_.report(entry.value, Mistake::no_such_buffer,
                     fmt::format("this step has no buffer {}", *name),
                     "an earlier step's buffer is written {from: STEP.ARG}");
    }
    entry.read.value = Alias{target.value_or("")};
  } else if (entry.kind == Entry::Kind::numbers) {
    entry.read.value = read_components(entry.value, names_for(&entry), reader_);
  }
}

void ArgumentsReader::place(Entry& entry, int depth, std::vector<Argument>& placed) {
  if (entry.state != Entry::State::waiting) return;
  entry.state = Entry::State::placing;
  for (const auto& [needed, where] : entry.needs) {
    if (needed->state == Entry::State::placing || depth >= longest_chain) {
      reader_.scope->report(reader_.reporter, where, Mistake::circular,
                            fmt::format("the length of {} depends on itself", needed->full_name));
    } else {
      place(*needed, depth + 1, placed);
    }
  }
  if (entry.kind == Entry::Kind::structure) {
    StructValue structure;
    for (Entry* field : entry.fields) place(*field, depth + 1, structure.fields);
    entry.read.value = std::move(structure);
  }
  entry.state = Entry::State::placed;
  placed.push_back(std::move(entry.read));
}

}  // namespace booth
