#include "runtime/deck/reporter.h"

#include <fmt/core.h>

#include <algorithm>

#include "spool/base/text.h"

namespace booth {
namespace {

// A matrix can make a different mistake at one place for each of its members.
constexpr size_t most_at_one_place = 10;
constexpr size_t most_shown = 1000;

size_t line_end(std::string_view text, size_t offset) {
  return std::min(text.find('\n', offset), text.size());
}

Diagnostic located(const Place& place, Mistake mistake) {
  Diagnostic diagnostic{.code = fmt::format("BTH{:04}E", static_cast<int>(mistake))};
  if (place.file == nullptr) return diagnostic;
  diagnostic.file = place.file->name;
  if (place.width == 0) return diagnostic;
  const std::string_view text = place.file->text;
  const size_t offset = std::min(place.offset, text.size() - (text.ends_with('\n') ? 1 : 0));
  const std::string_view before = text.substr(0, offset);
  const size_t start = before.rfind('\n') + 1, end = line_end(text, offset);
  diagnostic.line = 1 + std::ranges::count(before, '\n');
  diagnostic.column = 1 + characters_in(before.substr(start));
  diagnostic.width =
      std::max<size_t>(1, characters_in(text.substr(offset, std::min(place.width, end - offset))));
  // A deck that a program wrote may be one line of megabytes.
  constexpr size_t context = 4000;
  diagnostic.text =
      text.substr(start, offset - start > context ? 0 : std::min(end - start, 2 * context));
  return diagnostic;
}

}  // namespace

Place place_of(const Node& node) {
  const size_t quotes = node.kind == Node::Kind::scalar && !node.plain ? 2 : 0;
  return {node.file, node.offset, std::max<size_t>(1, node.text.size() + quotes)};
}

Place place_within(const Node& node, std::string_view text, std::string_view part) {
  const std::string_view source = node.file->text;
  const size_t start = std::min<size_t>(node.offset + (node.plain ? 0 : 1), source.size());
  const size_t offset = part.data() - text.data();
  if (source.substr(start).starts_with(text.substr(0, offset + part.size()))) {
    return {node.file, start + offset, std::max<size_t>(part.size(), 1)};
  }
  const size_t found = source.substr(start, 2 * node.text.size() + 80).find(part);
  if (part.empty() || found == std::string_view::npos ||
      node.text.find(part) == std::string::npos) {
    return place_of(node);
  }
  return {node.file, start + found, part.size()};
}

void Reporter::report(const Place& place, Mistake mistake, std::string message, std::string hint) {
  const size_t file = std::ranges::find(files_, place.file) - files_.begin();
  ++count_;
  if (file == files_.size()) files_.push_back(place.file);
  Found& found = found_[{file, place.offset, mistake}];
  found.place = place;
  for (const auto& known : found.messages_and_hints) {
    if (known.first == message) return;
  }
  found.has_more = found.messages_and_hints.size() == most_at_one_place;
  if (!found.has_more) found.messages_and_hints.emplace_back(std::move(message), std::move(hint));
}

bool Reporter::wants_hint(const Place& place, Mistake mistake) const {
  const size_t file = std::ranges::find(files_, place.file) - files_.begin();
  return found_.size() <= most_shown && !found_.contains({file, place.offset, mistake});
}

std::vector<Diagnostic> Reporter::diagnostics() const {
  std::vector<Diagnostic> all;
  for (const auto& [key, found] : found_) {
    if (all.size() >= most_shown) {
      all.push_back(located({found.place.file}, Mistake::limit));
      all.back().message = fmt::format("there are more mistakes than the {} above", all.size() - 1);
      break;
    }
    for (const auto& [message, hint] : found.messages_and_hints) {
      all.push_back(located(found.place, std::get<Mistake>(key)));
      all.back().message = message;
      all.back().hint = hint;
    }
    if (found.has_more) all.back().message += "; there are more like this here";
  }
  return all;
}

std::string render(const Diagnostic& diagnostic) {
  std::string text = diagnostic.file;
  if (diagnostic.line > 0) text += fmt::format(":{}:{}", diagnostic.line, diagnostic.column);
  text += fmt::format("{}{} {}\n", text.empty() ? "" : ": ", diagnostic.code, diagnostic.message);
  if (!diagnostic.text.empty()) {
    // Tabs are kept, so that the mark stands under its place however wide they are shown.
    std::string indent;
    for (const char byte : diagnostic.text) {
      if (indent.size() + 1 >= diagnostic.column) break;
      if (begins_character(byte)) indent += byte == '\t' ? '\t' : ' ';
    }
    text += fmt::format("{:5} | {}\n      | {}^{}\n", diagnostic.line, diagnostic.text, indent,
                        std::string(diagnostic.width - 1, '~'));
  }
  return diagnostic.hint.empty() ? text : text + "      = " + diagnostic.hint + "\n";
}

}  // namespace booth
