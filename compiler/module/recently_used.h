#pragma once

#include <list>
#include <string>
#include <string_view>
#include <unordered_map>

namespace booth {

/// Values by key, in memory. Past either limit, those longest unused go; the newest always stays.
template <class Value>
class RecentlyUsed {
 public:
  RecentlyUsed(size_t most_entries, size_t most_bytes)
      : most_entries_(most_entries), most_bytes_(most_bytes) {}

  /// Null if there is none. Good until the next `store`.
  Value* find(std::string_view key) {
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return &found->second->value;
  }

  /// `bytes` is about how much memory the value holds.
  Value& store(std::string key, Value value, size_t bytes) {
    if (const auto old = index_.find(key); old != index_.end()) drop(old->second);
    bytes += key.size();
    entries_.push_front({std::move(key), std::move(value), bytes});
    index_.emplace(entries_.front().key, entries_.begin());
    bytes_ += bytes;
    while (entries_.size() > 1 && (entries_.size() > most_entries_ || bytes_ > most_bytes_)) {
      drop(std::prev(entries_.end()));
    }
    return entries_.front().value;
  }

 private:
  struct Entry {
    std::string key;
    Value value;
    size_t bytes = 0;
  };
  using Place = typename std::list<Entry>::iterator;

  void drop(Place entry) {
    bytes_ -= entry->bytes;
    index_.erase(entry->key);
    entries_.erase(entry);
  }

  size_t most_entries_;
  size_t most_bytes_;
  size_t bytes_ = 0;
  std::list<Entry> entries_;  ///< The latest first.
  std::unordered_map<std::string_view, Place> index_;
};

}  // namespace booth
