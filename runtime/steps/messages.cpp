#include "runtime/steps/messages.h"

#include <algorithm>

#include "spool/base/text.h"

namespace booth {
namespace {

constexpr size_t most_cause_lines = 20;
constexpr size_t most_cause_line_bytes = 1000;

/// Whether the line has a message number such as BTH0601E.
bool reports_error(std::string_view line) {
  const size_t number = line.find("BTH0");
  return number != std::string_view::npos && line.substr(number + 4).find("E ") == 3;
}

/// For a line that starts with a place, such as "/home/me/k.cu:2:3: ".
std::string_view without_folder(std::string_view line) {
  const size_t colon = line.find(':');
  if (!line.starts_with('/') || colon == std::string_view::npos) return line;
  return line.substr(line.rfind('/', colon) + 1);
}

std::string shortened(std::string_view line) {
  line = chomp(line);
  if (line.size() <= most_cause_line_bytes) return std::string(line);
  size_t end = most_cause_line_bytes;
  while (end > 0 && (line[end] & 0xC0) == 0x80) --end;
  return fmt::format("{}...", line.substr(0, end));
}

/// The start of a long cause is enough beside the step table; the step's output has all of it.
void explain(StepEnd& end, std::string_view cause) {
  const std::vector<std::string_view> lines = lines_of(cause);
  if (lines.empty()) return;
  auto first_error = std::ranges::find_if(lines, reports_error);
  if (first_error == lines.end()) first_error = lines.begin();
  end.summary = shortened(without_folder(*first_error));
  const size_t first = lines.size() > most_cause_lines ? first_error - lines.begin() : 0;
  const size_t shown = std::min(lines.size() - first, most_cause_lines);
  end.cause.clear();
  for (size_t index = first; index < first + shown; ++index) {
    end.cause += shortened(lines[index]) + '\n';
  }
  if (shown < lines.size()) {
    end.cause += fmt::format("({} in SYSPRINT)\n", counted(lines.size() - shown, "more line"));
  }
}

void end_last_line(std::vector<OutputPiece>& outputs) {
  if (!outputs.empty() && !outputs.back().text.ends_with('\n')) outputs.back().text += '\n';
}

}  // namespace

void StepReport::print(std::string_view text, std::string_view tag) {
  if (text.empty() && tag.empty()) return;
  if (outputs.empty() || outputs.back().dd != "SYSPRINT" || outputs.back().tag != tag) {
    end_last_line(outputs);
    outputs.push_back({"SYSPRINT", std::string(tag), ""});
  }
  outputs.back().text += text;
  if (!tag.empty() && !text.ends_with('\n')) outputs.back().text += '\n';
}

void StepReport::print_message(std::string_view text) {
  end_last_line(outputs);
  print(fmt::format("{}\n", chomp(text)));
}

std::string StepReport::sysprint() const {
  std::string text;
  for (const OutputPiece& piece : outputs) {
    if (piece.dd == "SYSPRINT") text += piece.text;
  }
  return text;
}

void StepReport::end_with(int rc, std::string_view cause) {
  end.rc = rc;
  explain(end, cause);
}

void StepReport::abend(std::string code, std::string_view cause) {
  end.rc.reset();
  end.abend = std::move(code);
  end.failed = true;
  explain(end, cause);
}

}  // namespace booth
