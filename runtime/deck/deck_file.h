#pragma once

#include <algorithm>
#include <deque>
#include <memory>
#include <string>
#include <vector>

namespace booth {

struct DeckFile;
class Reporter;

inline constexpr size_t largest_deck_bytes = 16 << 20;
inline constexpr size_t deepest_deck = 128;
inline constexpr uint64_t most_nodes_from_aliases = 1'000'000;

/// A YAML node, with aliases and merges resolved and every scalar still text.
struct Node {
  /// A `broken` node has been reported already, and is passed over in silence.
  enum class Kind : uint8_t { null, scalar, list, map, broken };
  struct Entry {
    const Node* key;
    const Node* value;
    std::string keyword;  ///< The key in lower case.
    bool merged = false;  ///< It came through `<<`, and stands after those that did not.
  };

  Kind kind = Kind::null;
  bool flow = false;          ///< Written in {} or [].
  bool plain = false;         ///< A scalar with no quotes.
  bool starts_below = false;  ///< A scalar whose text begins on the line after its `|` or `>`.
  const DeckFile* file = nullptr;
  uint32_t offset = 0;  ///< In the file's text.
  uint32_t line = 1;
  uint64_t weight = 1;  ///< Nodes at and below this one, with aliases expanded.
  uint32_t depth = 0;   ///< Lists and maps, from this one down.
  std::string text;     ///< Of a scalar, or of a null that is spelt as a word.
  std::vector<const Node*> items;
  std::vector<Entry> entries;  ///< No key is repeated.

  void count_child(const Node& child) {
    weight += child.weight;
    depth = std::max(depth, child.depth + 1);
  }
};

/// A `.job` or `.proc` file.
struct DeckFile {
  std::string name;  ///< For messages.
  std::string path;  ///< Absolute.
  std::string folder;
  std::string hash;  ///< Of its bytes; empty for a pipe or the like, which cannot be read again.
  std::string text;  ///< With no BOM, and LF line ends.
  std::vector<const Node*> documents;
  bool complete = false;  ///< Whether it could be read and parsed to its end.
  std::deque<Node> nodes;
};

std::unique_ptr<DeckFile> load_deck_file(const std::string& name, Reporter& reporter);

}  // namespace booth
