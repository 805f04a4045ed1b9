#include "runtime/data/expression.h"
#include "runtime/steps/deliver.h"
#include "spool/base/text.h"

namespace booth {
namespace {

Result<Verdict> verdict_of(const ValidateStep& action, const Step& step, Workspace& work,
                           StepReport& report) {
  if (const auto* text = std::get_if<TextExpectation>(&action.expect)) {
    const auto found = work.texts.find(action.subject);
    if (found == work.texts.end()) {
      return error("BTH0521E step {} left no {}", action.subject.step, action.subject.argument);
    }
    return validate_text(found->second, action.subject.text(), *text);
  }
  const DataContext context = work.data_context();
  const Result<const Buffer*> result = find_earlier(action.subject, context);
  if (!result) return error("BTH0521E {}", result.error().message);
  const auto* expect = &std::get<DataDescription>(action.expect);
  std::optional<DataDescription> opened;
  if (expect->dataset) {
    expect = &opened.emplace(BOOTH_TRY(open_description(*expect, step, work, report)));
  }
  return validate_buffer(**result, action.subject, *expect, action.tolerance, context);
}

/// A clean pass is told by its largest error, in the measure that the deck bounds.
std::string summary_of(const Verdict& verdict, const ValidateStep& action) {
  if (!verdict.passed || verdict.mismatches > 0 || !verdict.max_abs) return verdict.summary;
  const Tolerance& bounds = action.tolerance;
  const auto [measure, largest] = bounds.abs > 0.0   ? std::pair("abs", verdict.max_abs)
                                  : bounds.rel > 0.0 ? std::pair("rel", verdict.max_rel)
                                                     : std::pair("ulp", verdict.max_ulp);
  return fmt::format(
      "{}: {}, {}", action.subject.text(), counted(verdict.elements, "element"),
      verdict.max_abs == 0 ? "exact" : fmt::format("max {} {:.3g}", measure, *largest));
}

}  // namespace

Status perform(const ValidateStep& action, const Step& step, Workspace& work, StepReport& report) {
  const Verdict verdict = BOOTH_TRY(verdict_of(action, step, work, report));
  report.print(verdict.report);
  report.validation = {verdict.elements, verdict.mismatches, verdict.max_abs,
                       verdict.max_rel,  verdict.max_ulp,    verdict.passed};
  if (!verdict.passed) report.end_with(rc_mismatch, verdict.report);
  report.end.summary = summary_of(verdict, action);
  return {};
}

}  // namespace booth
