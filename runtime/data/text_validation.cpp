#include <re2/re2.h>

#include "runtime/data/prefixed.h"
#include "runtime/data/validation.h"

namespace booth {
namespace {

// RE2 takes linear time and no stack, whatever the pattern and however long the output.
Result<bool> is_found(const std::string& pattern, std::string_view text) {
  const RE2 compiled("(?m)" + pattern, RE2::Quiet);
  if (!compiled.ok()) return Error{RE2(pattern, RE2::Quiet).error()};
  return RE2::PartialMatch({text.data(), text.size()}, compiled);
}

}  // namespace

Status check_pattern(const std::string& pattern) {
  BOOTH_TRY(is_found(pattern, ""));
  return {};
}

Result<Verdict> validate_text(std::string_view text, std::string_view name,
                              const TextExpectation& expect) {
  Verdict verdict;
  const auto note = [&](bool found, std::string_view verb, const std::string& wanted) {
    ++verdict.elements;
    verdict.report +=
        fmt::format("  {:<16}\"{}\": {}\n", verb, wanted, found ? "found" : "not found");
    if (!found && verdict.mismatches++ == 0) {
      verdict.summary = fmt::format("{}: nothing in it {} \"{}\"{}", name, verb, wanted,
                                    text.empty() ? "; it is empty" : "");
    }
  };
  for (const std::string& part : expect.contains) {
    note(text.find(part) != std::string_view::npos, "contains", part);
  }
  for (const std::string& pattern : expect.matches) {
    const Result<bool> found = is_found(pattern, text);
    if (!found) return prefixed(found.error(), "BTH0430E cannot validate {}", name);
    note(*found, "matches", pattern);
  }
  verdict.passed = verdict.mismatches == 0;
  if (verdict.passed) verdict.summary = fmt::format("{}: the text is as expected", name);
  verdict.report.insert(0, (verdict.passed ? "PASSED " : "FAILED ") + verdict.summary + "\n");
  return verdict;
}

}  // namespace booth
