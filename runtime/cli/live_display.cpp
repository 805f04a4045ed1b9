#include "runtime/cli/live_display.h"

#include <algorithm>

#include "runtime/cli/terminal.h"
#include "spool/report/job_report.h"

namespace booth {
namespace {

constexpr size_t recent_jobs = 6;
constexpr size_t bar_width = 24;

std::string elapsed_text(WallTime since) {
  return fmt::format("{:.1f} s", std::chrono::duration<double>(wall_time_now() - since).count());
}

std::vector<Cell> row_of(const JobRecord& job) {
  const StepRecord* step = telling_step(job);
  std::string detail;
  if (step != nullptr && job.end) detail = step->end.summary;
  if (step != nullptr && !job.end) {
    detail = fmt::format("{}, step {} of {}, {}", step->verb, step - job.steps.data() + 1,
                         job.steps.size(), elapsed_text(*job.started));
  }
  return {{job_label(job.id), Colour::dim},
          {job_title(job.name, job.member)},
          outcome_cell(job),
          {step != nullptr ? step->name : ""},
          {detail, Colour::dim}};
}

Table bar_of(const Progress& progress, WallTime started, bool cancels) {
  const size_t filled = bar_width * progress.ended / progress.jobs;
  std::vector<Cell> row = {
      {fmt::format("[{:=<{}}{:<{}}]", "", filled, "", bar_width - filled), Colour::bold},
      {fmt::format("{}/{} ended", progress.ended, progress.jobs)}};
  if (progress.failed > 0) row.push_back({fmt::format("{} failed", progress.failed), Colour::red});
  row.push_back({elapsed_text(started)});
  if (!progress.waiting.empty()) row.push_back({"waiting " + progress.waiting, Colour::yellow});
  row.push_back({cancels ? "Ctrl-C cancels" : "Ctrl-C leaves the jobs running", Colour::dim});
  return {.columns = std::vector<Column>(row.size()), .rows = {row}};
}

}  // namespace

void LiveDisplay::draw(const Progress& progress) {
  for (const JobRecord& job : progress.lately_ended) recent_.push_back(row_of(job));
  while (recent_.size() > recent_jobs) recent_.pop_front();
  Table jobs{.columns = std::vector<Column>(5), .rows = {recent_.begin(), recent_.end()}};
  for (const JobRecord& job : progress.running) jobs.rows.push_back(row_of(job));
  // A line that scrolled off the screen, or wrapped, could not be erased.
  const size_t room = std::max<size_t>(terminal_rows(stderr), 2) - 2;
  if (jobs.rows.size() > room) jobs.rows.erase(jobs.rows.begin(), jobs.rows.end() - room);
  Style style = fitted_style_of(stderr);
  --style.width;
  replace_with(jobs.text(style) + bar_of(progress, started_, cancels_).text(style));
}

void LiveDisplay::replace_with(std::string_view text) {
  const std::string erase = lines_shown_ > 0 ? fmt::format("\r\033[{}A\033[J", lines_shown_) : "";
  put(erase + std::string(text), stderr);
  lines_shown_ = std::ranges::count(text, '\n');
}

}  // namespace booth
