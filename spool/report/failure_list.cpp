#include "spool/report/failure_list.h"

#include <algorithm>

#include "spool/base/text.h"
#include "spool/report/job_text.h"

namespace booth {
namespace {

constexpr size_t most_long_causes = 10;
constexpr size_t most_causes = 200;
constexpr size_t most_others = 3;

/// Tabs stay, since a caret may point into a line that has them.
std::string indented(std::string_view text, size_t most_lines) {
  std::string whole;
  std::vector<std::string_view> lines = lines_of(text);
  lines.resize(std::min(lines.size(), most_lines));
  for (std::string_view line : lines) {
    line = chomp(line);
    if (line.ends_with('\r')) line.remove_suffix(1);
    whole += "  ";
    for (size_t tab = 0; (tab = line.find('\t')) != line.npos; line.remove_prefix(tab + 1)) {
      whole.append(printable(line.substr(0, tab))) += '\t';
    }
    whole.append(printable(line)) += '\n';
  }
  return whole;
}

void count_cause(std::map<std::string, uint64_t>& counts, const std::string& cause) {
  ++counts[counts.size() < most_causes || counts.contains(cause) ? cause : "for other causes"];
}

std::string counted_causes(const std::map<std::string, uint64_t>& counts, std::string_view what,
                           Colour colour, const Style& style) {
  std::string text;
  for (const auto& [cause, count] : counts) {
    text += style.paint(fmt::format("{} {}", counted(count, "job"), what), colour);
    text += fmt::format("\n{}\n", indented(cause, most_long_causes));
  }
  return text;
}

}  // namespace

void FailureList::add(const JobRecord& job) {
  if (!job.end || job.end->outcome == JobOutcome::ok) return;
  const JobEnd& end = *job.end;
  if (end.outcome == JobOutcome::skipped) return count_cause(skipped_, end.cause);
  for (const StepRecord& step : job.steps) {
    if (step.end.failed) add(job, step.name, step_result(step), step.end.cause);
  }
  if (end.cause.empty()) return;
  if (!job.started) return count_cause(unstarted_, end.cause);
  add(job, "", end.abend.empty() ? "error" : "ABEND " + end.abend, end.cause);
}

void FailureList::add(const JobRecord& job, const std::string& step, const std::string& result,
                      const std::string& cause) {
  const auto described = [&] {
    const std::string what =
        step.empty() ? result : fmt::format("step {} failed with {}", step, result);
    return Failure{.job = job_heading(job), .what = printable(what), .cause = cause, .id = job.id};
  };
  if (++failures_ <= most_long_causes) first_.push_back(described());
  std::string key = result + '\n' + cause;
  if (const auto place = places_.find(key); place != places_.end()) {
    Failure& failure = distinct_[place->second];
    ++failure.alike;
    const JobId latest = failure.others.empty() ? failure.id : failure.others.back();
    if (latest != job.id && failure.others.size() <= most_others) failure.others.push_back(job.id);
  } else if (results_.insert(result).second || distinct_.size() < most_causes) {
    // One abend among thousands of mismatches is still shown.
    places_.emplace(std::move(key), distinct_.size());
    distinct_.push_back(described());
  } else {
    ++left_out_[result];
  }
}

std::string FailureList::failures_text(const Style& style) const {
  std::string text;
  size_t shown = 0;
  for (const Failure& failure : failures_ <= most_long_causes ? first_ : distinct_) {
    text += fmt::format("{}: {}\n", style.paint(failure.job, Colour::bold),
                        style.paint(failure.what, Colour::red));
    text += indented(failure.cause, ++shown > most_long_causes ? 1 : failure.cause.size());
    if (failure.alike > 0) {
      std::string note = fmt::format("  and {} alike", counted(failure.alike, "more failure"));
      for (size_t index = 0; index < failure.others.size(); ++index) {
        note += index == 0 ? ": " : ", ";
        note += index < most_others ? job_label(failure.others[index]) : "...";
      }
      text += style.paint(note, Colour::red) + '\n';
    }
    text += '\n';
  }
  for (const auto& [result, count] : left_out_) {
    text += style.paint(
        fmt::format("{} with {}, of other causes", counted(count, "more failure"), result),
        Colour::red);
    text += "\n\n";
  }
  return text + counted_causes(unstarted_, "never started", Colour::red, style);
}

std::string FailureList::skips_text(const Style& style) const {
  return counted_causes(skipped_, "skipped", Colour::yellow, style);
}

}  // namespace booth
