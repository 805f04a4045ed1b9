#include "runtime/data/validation.h"

#include "runtime/data/comparison.h"
#include "runtime/data/element.h"
#include "runtime/data/prefixed.h"
#include "runtime/data/source.h"
#include "spool/base/text.h"

namespace booth {
namespace {

std::string reference_text(const DataDescription& expect) {
  if (const auto* const file = std::get_if<FileData>(&expect.source)) {
    return file_called(expect) + (file->column.empty() ? "" : ", column " + file->column);
  }
  if (const auto* const computed = std::get_if<ComputedData>(&expect.source)) {
    return computed->formula.text();
  }
  if (const auto* const earlier = std::get_if<BufferName>(&expect.source)) return earlier->text();
  if (const auto* const stored = std::get_if<CataloguedData>(&expect.source)) return stored->label;
  const auto* const generated = std::get_if<GeneratedData>(&expect.source);
  if (generated == nullptr) return "the values in the deck";
  return generated->kind == GeneratedData::Kind::constant ? number_text(generated->low)
                                                          : "generated values";
}

std::string tolerance_text(const Tolerance& tolerance) {
  std::string text;
  for (const auto& [name, bound] :
       {std::pair("abs", tolerance.abs), {"rel", tolerance.rel}, {"ulp", tolerance.ulp}}) {
    if (bound) text += fmt::format("{}{} {}", text.empty() ? "" : " or ", name, *bound);
  }
  if (text.empty()) text = "exact";
  return tolerance.outliers == 0 ? text : fmt::format("{}, outliers {}", text, tolerance.outliers);
}

std::string report_line(std::string_view label, std::string_view text) {
  return fmt::format("  {:<16}{}\n", label, text);
}

// Turns a comparison into a verdict and words.
class Judge {
 public:
  Judge(const Buffer& result, std::string name, const Tolerance& tolerance, const Comparison& found,
        const TableOrigin* origin)
      : result_(result),
        name_(std::move(name)),
        found_(found),
        origin_(origin),
        // The nudge keeps 0.29 of 100 elements from being 28.
        excusable_(static_cast<uint64_t>(tolerance.outliers * static_cast<double>(result.count()) *
                                         (1 + 4e-16))) {}

  Verdict verdict() const {
    const std::string failure = cause_of_failure();
    return {.passed = failure.empty(),
            .elements = result_.count(),
            .mismatches = found_.mismatches,
            .max_abs = found_.abs.size,
            .max_rel = found_.rel.size,
            .max_ulp = found_.ulp.size,
            .summary = failure.empty() ? success() : failure,
            .report = findings()};
  }

 private:
  std::string cause_of_failure() const {
    const uint64_t elements = result_.count();
    // A NaN or an element never written is a fault in the kernel, not a stray rounding.
    if (found_.mismatches > excusable_ || found_.unwritten + found_.nans > 0) {
      return fmt::format("{}: {} of {} mismatched{}; the first is {}", name_, found_.mismatches,
                         counted(elements, "element"), breakdown(), mismatch_text(found_.first));
    }
    if (elements - found_.zero_passes <= excusable_ && !found_.expects_only_zeros &&
        !found_.expects_nan) {
      return fmt::format("{}: the tolerance is so wide that all zeros would pass", name_);
    }
    return "";
  }

  std::string success() const {
    const std::string elements = counted(result_.count(), "element");
    if (found_.mismatches == 0) return fmt::format("{}: {} within tolerance", name_, elements);
    return fmt::format("{}: {} within tolerance, but for {}", name_, elements,
                       counted(found_.mismatches, "outlier"));
  }

  std::string breakdown() const {
    std::string text;
    if (found_.unwritten > 0) text += fmt::format(", {} never written", found_.unwritten);
    if (found_.nans > 0) text += fmt::format(", {} NaN", found_.nans);
    return text.empty() ? "" : " (" + text.substr(2) + ")";
  }

  std::string mismatch_text(const Mismatch& mismatch) const {
    const auto shown = [](Number value, ScalarType type) {
      return is_poison(static_cast<double>(value)) ? "poison (never written)"
                                                   : number_text(value, type);
    };
    const Number expected = is_float(result_.type()) && std::isfinite(mismatch.difference)
                                ? static_cast<double>(mismatch.expected)
                                : mismatch.expected;
    // With only its own type's digits, a float can read as the very value that it missed.
    std::string got = shown(mismatch.result, result_.type());
    if (got == shown(expected, result_.type())) got = shown(mismatch.result, ScalarType::f64);
    return fmt::format("{}{}: got {}, expected {}", element_place(mismatch.index, origin_),
                       coordinates(mismatch.index), got, shown(expected, ScalarType::f64));
  }

  std::string coordinates(uint64_t index) const {
    const Shape& shape = result_.shape();
    if (shape.size() < 2) return "";
    std::string text;
    for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
      text.insert(0, fmt::format("{}{}", axis == 0 ? "" : ", ", index % shape[axis]));
    }
    return " at [" + text + "]";
  }

  static std::string error_text(std::string_view name, const LargestError& largest) {
    if (largest.size == 0) return fmt::format("{} 0", name);
    return fmt::format("{} {:.3g} at {}", name, largest.size, largest.index);
  }

  std::string findings() const {
    std::string text = report_line(
        "mismatches",
        fmt::format(
            "{} of {}{}{}", found_.mismatches, result_.count(), breakdown(),
            excusable_ > 0 ? fmt::format("; {} allowed", counted(excusable_, "outlier")) : ""));
    if (found_.mismatches > 0) {
      text += report_line("first", mismatch_text(found_.first));
      text += report_line("worst", mismatch_text(found_.worst));
    }
    text += report_line("largest errors", error_text("abs", found_.abs) + ", " +
                                              error_text("rel", found_.rel) + ", " +
                                              error_text("ulp", found_.ulp));
    return text +
           report_line("zeros pass", fmt::format("{} of {}", found_.zero_passes, result_.count()));
  }

  const Buffer& result_;
  std::string name_;
  const Comparison& found_;
  const TableOrigin* origin_;
  uint64_t excusable_;
};

// The type that expected values are rounded to, or none if they keep their own precision. Random
// values take the result's, so that they are the ones that an argument of that name was given.
std::optional<ScalarType> rounding_type(const DataDescription& expect, ScalarType result_type) {
  const auto* const generated = std::get_if<GeneratedData>(&expect.source);
  const bool random = generated != nullptr && generated->kind != GeneratedData::Kind::constant &&
                      generated->kind != GeneratedData::Kind::iota;
  return random && !expect.type ? result_type : expect.type;
}

Result<Verdict> judge(const Buffer& result, const BufferName& name, const DataDescription& expect,
                      const Tolerance& tolerance, const DataContext& context) {
  Source source = BOOTH_TRY(open_source(expect, expect.type.value_or(result.type()), name.argument,
                                        result.shape(), context));
  if (!source.stream) return error("`expect` has no values");
  const auto refusal = [&](const std::string& cause) {
    return Verdict{.elements = result.count(),
                   .mismatches = result.count(),
                   .summary = name.text() + ": " + cause};
  };
  if (!source.length_conflict.empty()) return refusal("lengths differ: " + source.length_conflict);
  if (const uint64_t count = *element_count(source.shape); count != result.count()) {
    return refusal(fmt::format("lengths differ: it has {}, but the reference has {}",
                               counted(result.count(), "element"), count));
  }
  if (result.count() == 0) return refusal("it has no elements, so nothing was checked");

  std::optional<Buffer> rounded;
  if (const auto type = rounding_type(expect, result.type())) {
    rounded = BOOTH_TRY(store_source(source, *type));
    source.stream = stream_of(*rounded);
  }
  const Comparison found = BOOTH_TRY(compare(result, source.stream, tolerance));
  return Judge(result, name.text(), tolerance, found, source.origin.get()).verdict();
}

}  // namespace

Result<Verdict> validate_buffer(const Buffer& result, const BufferName& name,
                                const DataDescription& expect, const Tolerance& tolerance,
                                const DataContext& context) {
  BOOTH_TRY(evaluate_shape(expect.shape, context));
  const Tolerance bounds = with_default_bound(tolerance, result.type());
  Result<Verdict> verdict = judge(result, name, expect, bounds, context);
  if (!verdict) {
    return prefixed(verdict.error(), "BTH0430E cannot validate {}", name.text());
  }
  verdict->report = (verdict->passed ? "PASSED " : "FAILED ") + verdict->summary + "\n" +
                    report_line("reference", reference_text(expect)) +
                    report_line("tolerance", fmt::format("{} ({})", tolerance_text(bounds),
                                                         name_of(result.type()))) +
                    verdict->report;
  return verdict;
}

}  // namespace booth
