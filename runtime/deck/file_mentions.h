#pragma once

#include <string>
#include <string_view>

// `$DD_x` in a word of `exec` or a value of its `env` stands for a file whose name is not known
// until the step runs. The expanded job has the `x` between two NULs, which no word can hold.
namespace booth {

inline std::string file_mention(std::string_view dd) { return '\0' + std::string(dd) + '\0'; }

/// `word` with each mention replaced by `name_of(dd)`.
template <class NameOf>
std::string with_file_names(std::string_view word, NameOf name_of) {
  std::string replaced;
  for (bool is_mention = false;; is_mention = !is_mention) {
    const std::string_view part = word.substr(0, word.find('\0'));
    replaced += is_mention ? std::string(name_of(part)) : std::string(part);
    if (part.size() == word.size()) return replaced;
    word.remove_prefix(part.size() + 1);
  }
}

}  // namespace booth
