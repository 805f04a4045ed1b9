#include "spool/report/junit.h"

#include <algorithm>

#include "spool/base/spelling.h"
#include "spool/base/text.h"
#include "spool/query/jobs.h"
#include "spool/query/lines.h"
#include "spool/report/formats.h"
#include "spool/report/job_text.h"
#include "spool/report/report_file.h"
#include "spool/store/reading.h"

namespace booth {
namespace {

constexpr size_t most_steps_told = 10;
constexpr int64_t tail_lines = 50;
constexpr size_t tail_bytes = size_t{8} << 10;
// GitLab takes no report of 30 MB or more.
constexpr size_t all_tails_bytes = size_t{8} << 20;

enum class Verdict : uint8_t { passed, failure, error, skipped };
constexpr std::array<std::string_view, 4> verdict_elements = {"", "failure", "error", "skipped"};

struct TestCase {
  std::string name;
  double seconds = 0;
  Verdict verdict = Verdict::passed;
  std::string type;
  std::string message;
  std::string detail;
  std::vector<const StepRecord*> steps;
  std::vector<const StepRecord*> failed;  ///< The first few.
};

struct Totals {
  std::array<uint64_t, 4> verdicts{};
  uint64_t cases = 0;
  double seconds = 0;

  void add(const TestCase& test) {
    ++verdicts[size_t(test.verdict)];
    ++cases;
    seconds += test.seconds;
  }
  std::string attributes() const {
    return fmt::format(R"(tests="{}" failures="{}" errors="{}" time="{:.3f}")", cases,
                       verdicts[size_t(Verdict::failure)], verdicts[size_t(Verdict::error)],
                       seconds);
  }
};

struct Suite {
  std::string name;
  WallTime submitted;
  JobSelection jobs;
  Totals totals;
};

std::string first_line(std::string_view text) {
  return std::string(text.substr(0, text.find('\n')));
}

/// `CALL[FN=erf]` for the step `CALL[FN=erf].GO`; empty for a step outside any call's matrix.
std::string_view instance_of(std::string_view step) {
  const size_t end = step.rfind("].");
  return step.substr(0, end == step.npos ? 0 : end + 1);
}

/// An abend outranks a return code, and names the case's fault.
void add_fault(TestCase& test, Verdict verdict, const std::string& type, const std::string& what,
               std::string_view cause, bool told) {
  if (verdict > test.verdict) {
    test.verdict = verdict;
    test.type = type;
    test.message = cause.empty() ? what : fmt::format("{}: {}", what, first_line(cause));
    told = true;
  }
  if (told) test.detail += fmt::format("{}\n{}\n", what, chomp(cause));
}

void judge_steps(TestCase& test) {
  for (const StepRecord* step : test.steps) {
    if (!step->end.failed) continue;
    const bool told = test.failed.size() < most_steps_told;
    if (told) test.failed.push_back(step);
    const std::string result = step_result(*step);
    add_fault(test, step->end.abend.empty() ? Verdict::failure : Verdict::error, result,
              fmt::format("step {} failed with {}", step->name, result), step->end.cause, told);
  }
}

void skip(TestCase& test, std::string why) {
  test.verdict = Verdict::skipped;
  test.message = std::move(why);
}

void judge_instance(TestCase& test) {
  judge_steps(test);
  if (test.verdict != Verdict::passed) return;
  bool ran = false;
  for (const StepRecord* step : test.steps) {
    if (step->state == StepState::ended || step->state == StepState::abended) {
      ran = true;
    } else if (step->state != StepState::skipped) {
      return skip(test, fmt::format("step {} is {}", step->name, name_of(step->state)));
    }
  }
  if (!ran) skip(test, "every step was skipped");
}

void judge_job(TestCase& test, const JobRecord& job) {
  if (!job.end) return skip(test, fmt::format("the job is still {}", name_of(job.state)));
  const JobEnd& end = *job.end;
  if (end.outcome == JobOutcome::skipped) return skip(test, end.cause);
  if (!has_failed(job)) return;
  judge_steps(test);
  const std::string type =
      end.abend.empty() ? std::string(name_of(end.outcome)) : "ABEND " + end.abend;
  add_fault(test, end.outcome == JobOutcome::failed ? Verdict::failure : Verdict::error, type, type,
            end.cause, !end.cause.empty());
}

/// The job's own case comes first. Its verdict is the whole job's, but its time leaves out the
/// instances', so that the times add up.
std::vector<TestCase> cases_of(const JobRecord& job) {
  std::vector<TestCase> cases = {{.name = job_title(job.name, job.member)}};
  std::map<std::string_view, size_t> places = {{"", 0}};
  for (const StepRecord& step : job.steps) {
    const auto [place, is_new] = places.emplace(instance_of(step.name), cases.size());
    if (is_new) cases.push_back({.name = fmt::format("{} {}", cases[0].name, place->first)});
    cases[place->second].seconds += step.end.seconds.value_or(0);
    cases[0].steps.push_back(&step);
    if (place->second != 0) cases[place->second].steps.push_back(&step);
  }
  judge_job(cases[0], job);
  for (TestCase& instance : std::span(cases).subspan(1)) judge_instance(instance);
  return cases;
}

class JunitWriter {
 public:
  JunitWriter(Store& store, ReportFile& file) : store_(store), file_(file) {}

  /// The counts come before the cases, so the jobs are read twice.
  Status write(const JobSelection& selection) {
    BOOTH_TRY(visit_jobs(store_.database(), selection, [&](JobRecord& job) { return count(job); }));
    file_.write(
        fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"booth\" {}>\n",
                    totals_.attributes()));
    for (const Suite& suite : suites_) {
      file_.write(fmt::format("  <testsuite name=\"{}\" {} skipped=\"{}\" timestamp=\"{:.19}\">\n",
                              xml_attribute(suite.name), suite.totals.attributes(),
                              suite.totals.verdicts[size_t(Verdict::skipped)],
                              *utc_text(suite.submitted)));
      BOOTH_TRY(visit_jobs(store_.database(), suite.jobs,
                           [&](JobRecord& job) { return write_job(job); }));
      file_.write("  </testsuite>\n");
    }
    file_.write("</testsuites>\n");
    return {};
  }

 private:
  Status count(const JobRecord& job) {
    const auto [place, is_new] = places_.try_emplace(upper_case(job.name), suites_.size());
    if (is_new) suites_.push_back({job.name, job.submitted});
    Suite& suite = suites_[place->second];
    suite.jobs.add(job.id, job.id);
    for (const TestCase& test : cases_of(job)) {
      suite.totals.add(test);
      totals_.add(test);
    }
    return {};
  }

  Status write_job(const JobRecord& job) {
    outputs_.clear();
    if (has_failed(job) && tails_bytes_ < all_tails_bytes) {
      for (OutputRecord& output : BOOTH_TRY(find_outputs(store_.database(), job.id, {}))) {
        outputs_[{output.key.step, output.key.dd}].push_back(std::move(output));
      }
    }
    for (const TestCase& test : cases_of(job)) {
      std::string body = verdict_xml(test, job);
      body += BOOTH_TRY(tails_xml(test, "SYSPRINT", "system-out"));
      body += BOOTH_TRY(tails_xml(test, "SYSTERM", "system-err"));
      file_.write(fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}")",
                              xml_attribute(job.name), xml_attribute(test.name), test.seconds));
      file_.write(body.empty() ? "/>\n" : fmt::format(">\n{}    </testcase>\n", body));
    }
    return file_.status();
  }

  static std::string verdict_xml(const TestCase& test, const JobRecord& job) {
    if (test.verdict == Verdict::skipped) {
      return fmt::format("      <skipped message=\"{}\"/>\n", xml_attribute(test.message));
    }
    if (test.verdict != Verdict::passed) {
      return fmt::format(
          "      <{0} type=\"{1}\" message=\"{2}\">{3}For the full output: booth spool {4}</{0}>\n",
          verdict_elements[size_t(test.verdict)], xml_attribute(test.type),
          xml_attribute(test.message), xml_text(test.detail), job_label(job.id));
    }
    std::string xml;
    for (const StepRecord* step : test.steps) {
      if (!step->end.is_flaky()) continue;
      xml += fmt::format(
          "      <flakyFailure type=\"retry\" message=\"step {} passed at attempt {}\"/>\n",
          xml_attribute(step->name), step->end.attempts);
    }
    return xml;
  }

  Result<std::string> tails_xml(const TestCase& test, const char* dd, std::string_view element) {
    std::string text;
    for (const StepRecord* step : test.failed) {
      const auto outputs = outputs_.find({step->name, dd});
      if (outputs == outputs_.end() || tails_bytes_ >= all_tails_bytes) continue;
      for (const OutputRecord& output : outputs->second) {
        const std::string tail = BOOTH_TRY(tail_of(output));
        const bool whole = std::ssize(tail) == output.bytes;
        text += fmt::format("--- {}{}.{} ---\n{}\n", whole ? "" : "the end of ", step->name, dd,
                            chomp(tail));
      }
    }
    if (text.empty()) return text;
    text = fmt::format("      <{0}>{1}</{0}>\n", element, xml_text(text));
    tails_bytes_ += text.size();
    return text;
  }

  Result<std::string> tail_of(const OutputRecord& output) {
    std::string tail;
    BOOTH_TRY(read_lines(store_, output, {.tail = tail_lines}, [&](const OutputLines& lines) {
      tail += lines.bytes;
      if (tail.size() <= tail_bytes) return;
      tail.erase(tail.begin(), std::find_if(tail.end() - tail_bytes, tail.end(), begins_character));
    }));
    return tail;
  }

  Store& store_;
  ReportFile& file_;
  std::vector<Suite> suites_;
  std::map<std::string, size_t> places_;
  Totals totals_;
  /// Of the job being written, by step and name: one for each class.
  std::map<std::pair<std::string, std::string>, std::vector<OutputRecord>> outputs_;
  size_t tails_bytes_ = 0;
};

}  // namespace

Status write_junit(Store& store, const JobSelection& selection, const Path& file) {
  ReportFile report(file);
  BOOTH_TRY(report.status());
  BOOTH_TRY(
      read_at_once(store.database(), [&] { return JunitWriter(store, report).write(selection); }));
  return report.finish();
}

Status write_junit_error(std::string_view message, const Path& file) {
  ReportFile report(file);
  BOOTH_TRY(report.status());
  report.write(fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="booth" tests="1" failures="0" errors="1">
  <testsuite name="booth" tests="1" failures="0" errors="1">
    <testcase classname="booth" name="submit">
      <error type="booth" message="{}">{}</error>
    </testcase>
  </testsuite>
</testsuites>
)",
                           xml_attribute(message.substr(0, message.find('\n'))),
                           xml_text(message)));
  return report.finish();
}

Status check_junit_path(const Path& file) {
  return ReportFile::is_stream(file) ? Status() : ReportFile(file).status();
}

}  // namespace booth
