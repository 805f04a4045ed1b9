#include "spool/report/job_report.h"

#include <algorithm>
#include <ctime>
#include <map>

#include "spool/base/text.h"
#include "spool/report/formats.h"

namespace booth {
namespace {

constexpr size_t most_step_tables = 3;
constexpr size_t most_job_lines =
    200;  // Past this, jobs that went well or never ran are only counted.
constexpr size_t most_long_causes = 10;
constexpr const char* reason_to_wait = "(waiting for a free core)";

bool has_failed(const JobRecord& job) { return job.end && job.end->outcome != JobOutcome::ok; }

double seconds_between(WallTime start, WallTime end) {
  return std::chrono::duration<double>(end - start).count();
}

std::string time_text(std::optional<double> seconds) {
  return seconds ? duration_text(*seconds) : "";
}

std::optional<double> seconds_in_steps(const JobRecord& job) {
  std::optional<double> total;
  for (const StepRecord& step : job.steps) {
    if (step.end.seconds) total = total.value_or(0) + *step.end.seconds;
  }
  return total;
}

Cell result_cell(const StepRecord& step) {
  const Colour colour = step.end.failed                    ? Colour::red
                        : step.end.rc == 0                 ? Colour::green
                        : step.state == StepState::flushed ? Colour::dim
                                                           : Colour::yellow;
  return {step_result(step), colour};
}

Table step_table(const JobRecord& job) {
  Table table{.columns = {{"STEP"}, {"VERB"}, {"RESULT"}, {"TIME", true}, {""}}};
  for (const StepRecord& step : job.steps) {
    table.rows.push_back({{step.name},
                          {step.verb},
                          result_cell(step),
                          {time_text(step.end.seconds)},
                          {step.end.summary}});
  }
  return table;
}

std::string heading(const JobRecord& job, const Style& style) {
  return style.paint(job_label(job.id) + " " + printable(job_title(job.name, job.member)),
                     Colour::bold);
}

std::string step_tables(std::span<const JobRecord> jobs, const Style& style) {
  std::string text;
  for (const JobRecord& job : jobs) {
    Table table = step_table(job);
    table.indent = 2;
    const Cell outcome = outcome_cell(job);
    text += heading(job, style) + "  " + style.paint(outcome.text, outcome.colour);
    if (job.state == JobState::queued) text += fmt::format(" {}", reason_to_wait);
    text += '\n' + table.text(style) + '\n';
  }
  return text;
}

bool needs_attention(const JobRecord& job) { return job.started && (!job.end || has_failed(job)); }

Cell coded_outcome_cell(const JobRecord& job) {
  Cell cell = outcome_cell(job);
  if (!job.end || job.end->maxcc == 0) return cell;
  cell.text += job.end->abend.empty() ? " RC " + plain_text(job.end->maxcc) : " " + job.end->abend;
  return cell;
}

std::string latest_news(const JobRecord& job) {
  const StepRecord* step = telling_step(job);
  if (step == nullptr) return job.state == JobState::queued ? reason_to_wait : "";
  return step->end.summary.empty() ? step->name : step->name + "  " + step->end.summary;
}

std::string job_lines(std::span<const JobRecord> jobs, const Style& style) {
  Table table{.columns = {{"JOB"}, {"NAME"}, {"OUTCOME"}, {"TIME", true}, {"LAST STEP"}}};
  for (const JobRecord& job : jobs) {
    if (jobs.size() > most_job_lines && !needs_attention(job)) continue;
    table.rows.push_back({{job_label(job.id), Colour::dim},
                          {job_title(job.name, job.member)},
                          coded_outcome_cell(job),
                          {time_text(seconds_in_steps(job))},
                          {latest_news(job)}});
  }
  return table.rows.empty() ? "" : table.text(style) + "\n";
}

std::string indented(std::string_view text, size_t most_lines) {
  std::string whole;
  std::vector<std::string_view> lines = lines_of(text);
  lines.resize(std::min(lines.size(), most_lines));
  for (const std::string_view line : lines) whole += fmt::format("  {}\n", chomp(line));
  return whole;
}

std::string totals(std::span<const JobRecord> jobs, const Style& style) {
  struct Group {
    size_t jobs = 0;
    Cell label;
  };
  std::map<std::pair<bool, int>, Group> groups;  // Outcomes first, then states, each in its order.
  WallTime start = WallTime::max();
  WallTime end = WallTime::min();
  for (const JobRecord& job : jobs) {
    const int rank = job.end ? static_cast<int>(job.end->outcome) : -static_cast<int>(job.state);
    Group& group = groups[{!job.end, rank}];
    group = {group.jobs + 1, outcome_cell(job)};
    start = std::min(start, job.submitted);
    end = std::max(end, job.ended ? *job.ended : wall_time_now());
  }
  std::string counts;
  for (const auto& [order, group] : groups) {
    counts += counts.empty() ? "" : ", ";
    counts += style.paint(fmt::format("{} {}", group.jobs, group.label.text), group.label.colour);
  }
  const double seconds = seconds_between(start, end);
  return fmt::format("{} in {}: {}\n", counted(jobs.size(), "job"),
                     seconds < 1 ? fmt::format("{:.0f} ms", seconds * 1e3) : duration_text(seconds),
                     counts);
}

std::optional<std::string> utc_text(std::optional<WallTime> time) {
  if (!time) return std::nullopt;
  const int64_t milliseconds = time->time_since_epoch().count();
  const std::time_t seconds = milliseconds / 1000;
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%T", gmtime_r(&seconds, &parts));
  return fmt::format("{}.{:03}Z", text.data(), milliseconds % 1000);
}

std::string step_json(const StepRecord& step) {
  return JsonObject()
      .add("name", step.name)
      .add("verb", step.verb)
      .add("state", name_of(step.state))
      .add("rc", step.end.rc)
      .add("abend", Value::unless_empty(step.end.abend))
      .add("seconds", step.end.seconds)
      .add_json("failed", step.end.failed ? "true" : "false")
      .add("summary", Value::unless_empty(step.end.summary))
      .add("cause", Value::unless_empty(step.end.cause))
      .text();
}

}  // namespace

std::string job_title(std::string_view name, std::string_view member) {
  return member.empty() ? std::string(name) : fmt::format("{}[{}]", name, member);
}

Cell outcome_cell(const JobRecord& job) {
  if (!job.end) return {std::string(name_of(job.state)), Colour::yellow};
  return {std::string(name_of(job.end->outcome)), has_failed(job) ? Colour::red : Colour::green};
}

const StepRecord* telling_step(const JobRecord& job) {
  const StepRecord* latest = nullptr;
  for (const StepRecord& step : job.steps) {
    if (step.end.failed) return &step;
    if (step.state == StepState::running || step.state == StepState::ended) latest = &step;
  }
  return latest;
}

std::string step_result(const StepRecord& step) {
  if (step.state == StepState::ended) return fmt::format("RC {}", step.end.rc.value_or(0));
  if (step.state == StepState::abended) return "ABEND " + step.end.abend;
  return std::string(name_of(step.state));
}

std::string failures_report(std::span<const JobRecord> jobs, const Style& style) {
  std::string text;
  size_t failures = 0;
  std::map<std::string_view, size_t> unstarted;  // By cause: a cancel may end thousands alike.
  const auto add = [&](const JobRecord& job, std::string_view what, std::string_view cause) {
    const size_t lines = ++failures > most_long_causes ? 1 : cause.size();
    text += fmt::format("{}: {}\n{}\n", heading(job, style), style.paint(what, Colour::red),
                        indented(cause, lines));
  };
  for (const JobRecord& job : jobs) {
    if (!has_failed(job)) continue;
    for (const StepRecord& step : job.steps) {
      if (!step.end.failed) continue;
      add(job, fmt::format("step {} failed with {}", step.name, step_result(step)), step.end.cause);
    }
    if (job.end->cause.empty()) continue;
    if (!job.started) {
      ++unstarted[job.end->cause];
    } else {
      add(job, job.end->abend.empty() ? "error" : "ABEND " + job.end->abend, job.end->cause);
    }
  }
  for (const auto& [cause, count] : unstarted) {
    text +=
        fmt::format("{}\n{}\n", style.paint(counted(count, "job") + " never started", Colour::red),
                    indented(cause, 1));
  }
  return text;
}

std::string jobs_report(std::span<const JobRecord> jobs, const Style& style) {
  if (jobs.empty()) return "The spool has no jobs yet.\n";
  std::string text =
      jobs.size() <= most_step_tables ? step_tables(jobs, style) : job_lines(jobs, style);
  text += failures_report(jobs, style) + totals(jobs, style);
  const auto failed = std::ranges::find_if(jobs, has_failed);
  if (failed != jobs.end()) {
    text += style.paint("For the full output: booth spool " + job_label(failed->id), Colour::dim);
    text += '\n';
  }
  return text;
}

std::string job_json(const JobRecord& job) {
  const JobEnd end = job.end.value_or(JobEnd{});
  return JsonObject()
      .add("id", job.id)
      .add("submission", job.submission)
      .add("name", job.name)
      .add("member", Value::unless_empty(job.member))
      .add("deck", job.deck)
      .add("class", job.job_class)
      .add("state", name_of(job.state))
      .add("outcome", job.end ? name_of(end.outcome) : Value())
      .add("maxcc", end.maxcc)
      .add("abend", Value::unless_empty(end.abend))
      .add("cause", Value::unless_empty(end.cause))
      .add("submitted", utc_text(job.submitted))
      .add("started", utc_text(job.started))
      .add("ended", utc_text(job.ended))
      .add_json("steps", json_array(job.steps, step_json))
      .text();
}

}  // namespace booth
