#include <algorithm>
#include <cmath>

#include "runtime/deck/read_data.h"
#include "runtime/deck/read_verbs.h"

namespace booth {
namespace {

std::optional<double> read_bound(DeckValue value, std::string_view what, MemberReader& reader) {
  const std::optional<Number> number = reader.number(value, what);
  if (!number) return std::nullopt;
  const auto bound = static_cast<double>(*number);
  if (std::isfinite(bound) && bound >= 0) return bound;
  reader.report(
      value, Mistake::bad_value,
      fmt::format("{} must be finite and not negative, but is {}", what, number_text(*number)));
  return std::nullopt;
}

Tolerance read_tolerance(DeckValue map, MemberReader& reader) {
  if (map.is(Node::Kind::scalar) || map.is(Node::Kind::null)) {
    reader.report(map, Mistake::wrong_form, "`tolerance` must say what kind of bound it is",
                  "write {abs: 1e-6}, {rel: 1e-6} or {ulp: 4}");
    return {};
  }
  const Fields fields(map, {"`tolerance`", "abs rel ulp outliers"}, reader.reporter);
  const Tolerance tolerance = {read_bound(fields["abs"], "`abs`", reader),
                               read_bound(fields["rel"], "`rel`", reader),
                               read_bound(fields["ulp"], "`ulp`", reader),
                               read_bound(fields["outliers"], "`outliers`", reader).value_or(0)};
  if (tolerance.outliers >= 1) {
    reader.report(fields["outliers"], Mistake::bad_value,
                  "`outliers` is a share of the elements, and must be below 1",
                  "0.01 excuses one element in a hundred");
  }
  return tolerance;
}

TextExpectation read_text_expectation(DeckValue map, MemberReader& reader) {
  TextExpectation expect;
  if (map.is(Node::Kind::broken)) return expect;
  const Fields fields(map.is(Node::Kind::map) ? map : DeckValue(),
                      {"`expect` for text", "contains matches"}, reader.reporter);
  const std::vector<DeckValue> parts = items_of(fields["contains"]),
                               patterns = items_of(fields["matches"]);
  if (parts.empty() && patterns.empty()) {
    reader.report(map, Mistake::wrong_form,
                  "text is checked with {contains: TEXT} or {matches: PATTERN}");
  }
  for (const DeckValue part : parts) {
    expect.contains.push_back(reader.text(part, "`contains`").value_or(""));
  }
  for (const DeckValue pattern : patterns) {
    const Status checked =
        check_pattern(expect.matches.emplace_back(reader.text(pattern, "`matches`").value_or("")));
    if (!checked) {
      reader.report(pattern, Mistake::bad_value,
                    "this pattern is not valid: " + checked.error().message);
    }
  }
  return expect;
}

DataDescription read_expected_data(DeckValue value, MemberReader& reader) {
  if (value.is(Node::Kind::map)) {
    return read_data(value, DataRole::reference, "", {.earlier_buffers = true}, reader);
  }
  if (value.is(Node::Kind::list)) return {read_listed(value, reader)};
  return {
      ComputedData{reader.formula(value, "`expect`", {.earlier_buffers = true, .elements = true})
                       .value_or(Formula())}};
}

bool looks_like_text(DeckValue expect) {
  return std::ranges::any_of(expect.node->entries, [](const Node::Entry& entry) {
    return has_word("contains matches", entry.keyword);
  });
}

}  // namespace

ValidateStep read_validate(const Fields& fields, MemberReader& reader) {
  const std::optional<BufferName> subject =
      reader.buffer(fields["validate"], "`validate`", MemberReader::Subject::text);
  ValidateStep step{.subject = subject.value_or(BufferName())};
  const DeckValue expect = fields.required("expect"), tolerance = fields["tolerance"];
  const bool is_text =
      subject ? has_word("SYSPRINT SYSTERM", subject->argument) : expect && looks_like_text(expect);
  if (is_text) {
    if (expect) step.expect = read_text_expectation(expect, reader);
    if (tolerance) reader.report(tolerance, Mistake::conflict, "text has no `tolerance`");
    return step;
  }
  if (expect && looks_like_text(expect)) {
    reader.report(
        expect, Mistake::conflict,
        "`contains` and `matches` are for STEP.SYSPRINT and STEP.SYSTERM, not for a buffer");
  } else {
    step.expect = read_expected_data(expect, reader);
  }
  step.tolerance = read_tolerance(tolerance, reader);
  return step;
}

}  // namespace booth
