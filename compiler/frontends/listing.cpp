#include "compiler/frontends/listing.h"

#include <algorithm>

namespace booth {
namespace {

constexpr uint32_t most_shown = 100;  // Of errors, and of warnings.
constexpr size_t widest_quotation = 400;

std::string_view line_of(std::string_view text, uint32_t line) {
  for (; line > 1; --line) {
    const size_t end = text.find('\n');
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + 1);
  }
  return text.substr(0, text.find_first_of("\r\n"));
}

bool is_control(char letter) { return letter >= 0 && letter < ' ' && letter != '\t'; }

std::string quotation(std::string_view source, SourcePlace place) {
  std::string_view line = line_of(source, place.line);
  if (constexpr std::string_view mark = "\xEF\xBB\xBF"; line.starts_with(mark)) {
    line.remove_prefix(mark.size());
    if (place.column > mark.size()) place.column -= mark.size();
  }
  if (line.empty() || line.size() > widest_quotation || std::ranges::any_of(line, is_control)) {
    return {};
  }
  std::string text = fmt::format("{:5} | {}\n", place.line, line);
  if (place.column == 0 || place.column > line.size() + 1) return text;
  std::string indent;
  for (const char letter : line.substr(0, place.column - 1)) {
    const bool continues_character = (letter & 0xC0) == 0x80;
    if (!continues_character) indent += letter == '\t' ? '\t' : ' ';
  }
  const size_t width = std::min<size_t>(place.width, line.size() + 1 - place.column);
  return text + fmt::format("{:{}} | {}{:~<{}}\n", "", text.find(" | "), indent, "^",
                            std::max<size_t>(width, 1));
}

}  // namespace

std::string to_string(const SourcePlace& place) {
  if (place.line == 0) return place.file;
  if (place.column == 0) return fmt::format("{}:{}", place.file, place.line);
  return fmt::format("{}:{}:{}", place.file, place.line, place.column);
}

std::string Listing::entry(const SourcePlace& place, std::string_view label,
                           std::string_view text) const {
  std::string lines =
      fmt::format("{}{}{} {}\n", to_string(place), place.file.empty() ? "" : ": ", label, text);
  const auto source = sources_.find(place.file);
  if (source != sources_.end() && place.line > 0) lines += quotation(source->second, place);
  return lines;
}

// Each instance of a template would repeat its diagnostics.
void Listing::add(const std::string& entry, bool is_error) {
  showing_ = shown_.insert(entry).second;
  if (showing_ && ++(is_error ? errors_ : warnings_) > most_shown) {
    showing_ = false;
    ++left_out_;
  }
  if (showing_) text_ += entry;
}

void Listing::error(const SourcePlace& place, MessageNumber number, std::string_view text) {
  failed_ = true;
  add(entry(place, fmt::format("BTH{:04}E", static_cast<int>(number)), text), true);
}

void Listing::warning(const SourcePlace& place, std::string_view text) {
  add(entry(place, fmt::format("BTH{:04}W", static_cast<int>(MessageNumber::source_warning)), text),
      false);
}

void Listing::note(const SourcePlace& place, std::string_view text) {
  if (showing_) text_ += entry(place, "note:", text);
}

ModuleReply Listing::reply(std::optional<LoadModule> module) const {
  std::string text = text_;
  if (left_out_ > 0) text += fmt::format("{} more diagnostics are not shown\n", left_out_);
  if (module) text += list_kernels(*module);
  return {.module = std::move(module), .listing = std::move(text), .warnings = warnings_};
}

}  // namespace booth
