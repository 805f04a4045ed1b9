#include "runtime/deck/deck_file.h"

#include <fcntl.h>
#include <unistd.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>
#include <unordered_set>

#include "runtime/deck/reporter.h"
#include "spool/base/files.h"
#include "spool/base/hash.h"
#include "spool/base/spelling.h"

namespace booth {
namespace {

using Kind = Node::Kind;

// yaml-cpp's parser can be stopped only by an exception.
struct Stop : std::exception {};

bool begins_with_one_of(std::string_view text, std::string_view letters) {
  return text.substr(0, 1).find_first_of(letters) == 0;
}

int open_brackets(std::string_view text, char open, char close) {
  return std::ranges::count(text, open) - std::ranges::count(text, close);
}

// As in `max(a` or `fir<float`.
int unclosed(const Node& node, bool angles) {
  if (node.kind != Kind::scalar || !node.plain) return 0;
  return angles ? open_brackets(node.text, '<', '>') : open_brackets(node.text, '(', ')');
}

// The tab in the indentation of the line that holds `offset`.
std::optional<size_t> indenting_tab(std::string_view text, size_t offset) {
  const size_t start = text.substr(0, offset).rfind('\n') + 1;
  const size_t first = text.find_first_not_of(' ', start);
  if (first == std::string_view::npos || text[first] != '\t') return std::nullopt;
  return first;
}

class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(DeckFile& file, Reporter& reporter) : file_(file), reporter_(reporter) {}

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma the parser would begin empty documents for ever.
    if (mark.pos == document_start_) stop(mark, Mistake::syntax, "this is not valid YAML");
    document_start_ = mark.pos;
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Node& node = make(mark, Kind::null);
    const std::string_view word = source(mark).substr(0, 4);
    const bool is_value = !open_.empty() && open_.back().node->kind == Kind::map &&
                          open_.back().children.size() % 2 == 1;
    if (lower_case(word) == "null" &&
        (!is_value || open_.back().children.back()->line == node.line)) {
      node.text = word;
      node.plain = true;
    } else if (is_value) {
      // The parser gives an absent value the place of whatever follows.
      node.offset = open_.back().children.back()->offset;
    }
    finish(node, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (anchor >= anchors_.size() || anchors_[anchor] == nullptr) {
      stop(mark, Mistake::circular, "this alias stands inside its own anchor");
    }
    nodes_from_aliases_ += anchors_[anchor]->weight;
    if (nodes_from_aliases_ > most_nodes_from_aliases) {
      stop(mark, Mistake::limit,
           fmt::format("aliases expand to more than {} values", most_nodes_from_aliases));
    }
    finish(*anchors_[anchor], YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node& node = make(mark, refuse_tag(mark) ? Kind::broken : Kind::scalar);
    node.text = value;
    node.plain = tag == "?";
    node.starts_below = begins_with_one_of(after_anchor(mark), "|>");
    node.weight += value.size() / 64;
    if (const std::string_view rest = source(mark);
        begins_with_one_of(rest, "\"'") && rest.find(rest[0], 1) == std::string_view::npos) {
      stop(mark, Mistake::syntax, "this quote is never closed");
    }
    finish(node, anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    begin(mark, Kind::list, anchor, style);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    begin(mark, Kind::map, anchor, style);
  }
  void OnSequenceEnd() override { end(); }
  void OnMapEnd() override { end(); }

  bool in_flow() const { return !open_.empty() && open_.back().node->flow; }

  void report_tab(size_t offset) {
    reporter_.report({&file_, offset, 1}, Mistake::tab, "this line is indented with a tab",
                     "YAML is indented with spaces");
  }

 private:
  struct Open {
    Node* node;
    YAML::anchor_t anchor;
    std::vector<const Node*> children;
  };

  std::string_view source(const YAML::Mark& mark) const {
    return std::string_view(file_.text).substr(std::min<size_t>(mark.pos, file_.text.size()));
  }

  [[noreturn]] void stop(const YAML::Mark& mark, Mistake mistake, std::string message) {
    reporter_.report({&file_, static_cast<size_t>(mark.pos), 1}, mistake, std::move(message));
    throw Stop();
  }

  Node& make(const YAML::Mark& mark, Kind kind) {
    const size_t offset = file_.text.size() - source(mark).size();
    const auto line = static_cast<uint32_t>(mark.line + 1);
    if (line != checked_line_ && !in_flow() && kind != Kind::null &&
        !begins_with_one_of(source(mark), "[{")) {
      checked_line_ = line;
      if (const auto tab = indenting_tab(file_.text, offset)) {
        report_tab(*tab);
        throw Stop();
      }
    }
    return file_.nodes.emplace_back(
        Node{.kind = kind, .file = &file_, .offset = static_cast<uint32_t>(offset), .line = line});
  }

  std::string_view after_anchor(const YAML::Mark& mark) const {
    const std::string_view rest = source(mark);
    if (!rest.starts_with('&')) return rest;
    return rest.substr(
        std::min(rest.find_first_not_of(" \t\n", rest.find_first_of(" \t\n")), rest.size()));
  }

  // The parser's events do not tell `! failed` from a quoted "failed", so look at the text.
  bool refuse_tag(const YAML::Mark& mark) {
    const std::string_view rest = after_anchor(mark);
    if (!rest.starts_with('!')) return false;
    reporter_.report({&file_, file_.text.size() - rest.size(), 1}, Mistake::tag,
                     "YAML reads `!` as a tag, and decks have no tags",
                     "write `not`, or put the value in quotes");
    return true;
  }

  void begin(const YAML::Mark& mark, Kind kind, YAML::anchor_t anchor,
             YAML::EmitterStyle::value style) {
    if (open_.size() == deepest_deck) {
      stop(mark, Mistake::limit, fmt::format("the deck is nested more than {} deep", deepest_deck));
    }
    refuse_tag(mark);
    Node& node = make(mark, kind);
    node.flow = style == YAML::EmitterStyle::Flow;
    open_.push_back({&node, anchor});
  }

  void end() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    Node& node = *closed.node;
    for (const Node* child : closed.children) node.count_child(*child);
    // Aliases can stack values deeper than they are written.
    if (node.depth > deepest_deck) {
      reporter_.report(place_of(node), Mistake::limit,
                       fmt::format("the deck is nested more than {} deep", deepest_deck));
      throw Stop();
    }
    if (node.flow) refuse_splits(closed.children, node.kind == Kind::map ? 2 : 1);
    if (node.kind == Kind::map) {
      fill_map(node, closed.children);
    } else {
      node.items = std::move(closed.children);
    }
    finish(node, closed.anchor);
  }

  void finish(const Node& node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      anchors_.resize(std::max(anchors_.size(), anchor + 1));
      anchors_[anchor] = &node;
    }
    if (!open_.empty()) {
      open_.back().children.push_back(&node);
    } else if (node.kind != Kind::null) {
      file_.documents.push_back(&node);
    }
  }

  // In a map the pieces after the first have become keys, so `stride` is 2.
  void refuse_splits(std::vector<const Node*>& children, size_t stride) {
    for (size_t at = stride - 1; at + 1 < children.size(); at += stride) {
      const Node& first = *children[at];
      const bool angles = unclosed(first, false) <= 0;
      int depth = unclosed(first, angles);
      size_t end = at + 1;
      constexpr size_t most_pieces = 64;
      for (; depth > 0 && end < std::min(children.size(), at + most_pieces); end += stride) {
        depth += unclosed(*children[end], angles);
      }
      if (end == at + 1 || depth > 0) continue;
      reporter_.report(place_of(first), Mistake::split_at_comma,
                       "YAML has split this expression at its comma",
                       "inside {} or [], put quotes around an expression that has a comma");
      children[at] = &file_.nodes.emplace_back(
          Node{.kind = Kind::broken, .file = &file_, .offset = first.offset});
      children.erase(children.begin() + at + 1, children.begin() + end);
    }
  }

  void fill_map(Node& map, const std::vector<const Node*>& children) {
    std::unordered_set<std::string_view> keys;
    std::vector<const Node*> merges;
    for (size_t at = 0; at + 1 < children.size(); at += 2) {
      const Node &key = *children[at], &value = *children[at + 1];
      if (key.kind == Kind::broken) continue;
      if (key.text.empty()) {
        reporter_.report(place_of(key), Mistake::wrong_form, "a key must be a word");
      } else if (key.text == "<<" && key.plain) {
        const std::vector<const Node*> maps =
            value.kind == Kind::list ? value.items : std::vector{&value};
        merges.insert(merges.end(), maps.begin(), maps.end());
      } else if (keys.insert(key.text).second) {
        map.entries.push_back({&key, &value, lower_case(key.text)});
      } else {
        reporter_.report(place_of(key), Mistake::repeated_key,
                         fmt::format("the key {} is repeated", key.text));
      }
    }
    for (const Node* merge : merges) {
      if (merge->kind != Kind::map) {
        reporter_.report(place_of(*merge), Mistake::wrong_form,
                         "`<<` merges a map, or a list of maps");
      }
      for (const Node::Entry& entry : merge->entries) {
        if (keys.insert(entry.key->text).second) {
          map.entries.push_back({entry.key, entry.value, entry.keyword, true});
        }
      }
    }
  }

  DeckFile& file_;
  Reporter& reporter_;
  std::vector<Open> open_;
  std::vector<const Node*> anchors_;
  uint64_t nodes_from_aliases_ = 0;
  uint32_t checked_line_ = 0;
  int document_start_ = -1;
};

// Not read_file, which would read a device such as /dev/zero without end. A pipe is welcome.
Result<std::string> read_up_to(const std::string& name, size_t limit) {
  const Descriptor file(open(name.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 1 << 14> chunk;
  for (ssize_t count = 1; count > 0 && text.size() < limit;) {
    count = file ? read(file.get(), chunk.data(), chunk.size()) : -1;
    if (count < 0) return os_error("read this file");
    text.append(chunk.data(), count);
  }
  return text;
}

// Drops a BOM, ends each line with LF, and empties a blank line that has a tab, which yaml-cpp
// would refuse as indentation.
std::string tidied(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::string plain;
  plain.reserve(text.size() + 1);
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    const bool blank = line.find_first_not_of(" \t") == std::string_view::npos;
    if (!blank || line.find('\t') == std::string_view::npos) plain += line;
    text.remove_prefix(line.size());
    if (text.empty()) break;
    plain += '\n';
    text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  }
  return plain;
}

// Refuses what yaml-cpp would take for the end of the text, or would spend gigabytes scanning
// before it raised its first event.
bool is_fit_to_parse(const DeckFile& file, Reporter& reporter) {
  constexpr int most_open_brackets = 10'000;
  int depth = 0;
  for (const char& byte : file.text) {
    if (byte == '\0' || byte == '\4') {
      reporter.report({&file}, Mistake::unreadable, "this is not UTF-8 text",
                      "save the deck as UTF-8");
      return false;
    }
    if (byte == '[' || byte == '{') ++depth;
    if ((byte == ']' || byte == '}') && depth > 0) --depth;
    if (depth > most_open_brackets) {
      reporter.report({&file}, Mistake::limit,
                      fmt::format("the deck is nested more than {} deep", deepest_deck));
      return false;
    }
  }
  return true;
}

constexpr std::string_view no_break_space = "\u00A0";

// One that indents or follows a colon or dash, on the line at `offset` or the one before: YAML
// reads it as part of a word, and may find fault only with the next line.
std::optional<size_t> false_space(std::string_view text, size_t offset) {
  const size_t line = text.substr(0, offset).rfind('\n');
  const size_t start = line == std::string_view::npos ? 0 : text.substr(0, line).rfind('\n') + 1;
  const std::string_view near = text.substr(0, text.find('\n', offset));
  for (size_t at = start; (at = near.find(no_break_space, at)) != std::string_view::npos; ++at) {
    const size_t before = near.substr(0, at).find_last_not_of(' ');
    if (before == std::string_view::npos || near[before] == '\n' || near[before] == ':' ||
        near[before] == '-') {
      return at;
    }
  }
  return std::nullopt;
}

void report_syntax(const YAML::Exception& failure, const DeckFile& file, TreeBuilder& builder,
                   Reporter& reporter) {
  const std::string_view text = file.text;
  const size_t offset = std::min<size_t>(std::max(failure.mark.pos, 0), text.size());
  if (const auto tab = indenting_tab(text, offset); tab && !builder.in_flow()) {
    return builder.report_tab(*tab);
  }
  if (const auto space = false_space(text, offset)) {
    return reporter.report({&file, *space, no_break_space.size()}, Mistake::syntax,
                           "this is a no-break space, which YAML does not take for a space",
                           "type it again; text that is copied from a web page often has them");
  }
  std::string hint;
  const size_t start = text.substr(0, offset).rfind('\n') + 1;
  const std::string_view line = text.substr(start, text.find('\n', offset) - start);
  if (line.starts_with("```")) {
    hint = "take out the lines of backquotes, which belong to Markdown";
  } else if (line.find("${") != std::string_view::npos) {
    hint = "inside {} or [], write $N or $(N), or put quotes around a value with ${N}";
  } else if (line.find('*') != std::string_view::npos &&
             failure.msg.find("anchor") != std::string::npos) {
    hint = "put quotes around a value or key that begins with *";
  } else if (builder.in_flow()) {
    hint =
        "inside {} or [], put quotes around a value that has a bracket, a comma, a colon or a "
        "question mark";
  }
  reporter.report({&file, offset, 1}, Mistake::syntax, "this is not valid YAML: " + failure.msg,
                  hint);
}

bool parse(DeckFile& file, Reporter& reporter) {
  // A BOM spares the parser from guessing the encoding.
  std::istringstream stream("\xEF\xBB\xBF" + file.text);
  TreeBuilder builder(file, reporter);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
    return true;
  } catch (const YAML::Exception& failure) {
    report_syntax(failure, file, builder, reporter);
  } catch (const Stop&) {
    return false;
  }
  return false;
}

}  // namespace

std::unique_ptr<DeckFile> load_deck_file(const std::string& name, Reporter& reporter) {
  auto file = std::make_unique<DeckFile>();
  file->name = name;
  const Result<std::string> bytes = read_up_to(name, largest_deck_bytes + 1);
  if (!bytes) {
    reporter.report({file.get()}, Mistake::unreadable, bytes.error().message);
  } else if (bytes->size() > largest_deck_bytes) {
    reporter.report({file.get()}, Mistake::limit, "this file is larger than 16 MiB",
                    "keep data in .npy or .csv files");
  } else {
    std::error_code cannot_fail_once_read;
    const Path folder = std::filesystem::weakly_canonical(
        std::filesystem::absolute(name, cannot_fail_once_read).parent_path(),
        cannot_fail_once_read);
    file->folder = folder;
    file->path = folder / Path(name).filename();
    // /dev/stdin and /dev/fd/N are another file in each process.
    if (std::filesystem::is_regular_file(name, cannot_fail_once_read) && folder != "/dev" &&
        !file->folder.starts_with("/proc/")) {
      file->hash = content_hash(*bytes);
    }
    file->text = tidied(*bytes);
    file->complete = is_fit_to_parse(*file, reporter) && parse(*file, reporter);
  }
  return file;
}

}  // namespace booth
