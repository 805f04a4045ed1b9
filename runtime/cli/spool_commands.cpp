#include "runtime/cli/commands.h"
#include "runtime/cli/follow.h"
#include "runtime/cli/terminal.h"
#include "runtime/scheduler/client.h"
#include "spool/report/job_json.h"
#include "spool/report/junit.h"
#include "spool/store/reading.h"

namespace booth {
namespace {

void put_out(std::string_view text) { put(text); }

Result<JobSelection> jobs_to_print(Database& database, const SpoolArguments& arguments) {
  if (arguments.all) return jobs_submitted_since(database, WallTime());
  if (arguments.since.empty()) {
    return find_jobs(database, arguments.job.empty() ? "last" : arguments.job);
  }
  return jobs_submitted_since(database, BOOTH_TRY(parse_since(arguments.since, wall_time_now())));
}

/// False if there was nothing to print.
Result<bool> print_outputs(Store& store, const JobSelection& jobs, const LineFilter& lines,
                           const SpoolArguments& arguments) {
  OutputFilter filter{.step = arguments.step, .dd = arguments.dd};
  for (const std::string& name : arguments.classes) filter.classes += name;
  const OutputForm form = arguments.json  ? OutputForm::json
                          : arguments.raw ? OutputForm::raw
                                          : OutputForm::text;
  // Most of the time would go on taking and dropping locks, were each statement on its own.
  BatchedReading batch(store.database(), put_out);
  const TextSink write = [&](std::string_view text) { batch.write(text); };
  if (!arguments.follow) batch.begin();
  if (arguments.list) {
    return write_output_list(store.database(), jobs, filter, form, style_of(stdout), write);
  }
  OutputPrinter printer(store, form, style_of(stdout), write);
  if (arguments.follow) {
    BOOTH_TRY(follow_outputs(store, jobs, filter, lines, printer));
  } else {
    BOOTH_TRY(visit_outputs(store.database(), jobs, filter, [&](const OutputRecord& output) {
      batch.write("");
      return printer.print(output, lines);
    }));
  }
  printer.finish();
  return printer.has_printed();
}

}  // namespace

Result<ExitStatus> status_command(const StatusArguments& arguments) {
  Store store = BOOTH_TRY(open_recovered(BOOTH_TRY(home_from_environment())));
  end_with_reader();
  Database& database = store.database();
  const Result<JobSelection> jobs = arguments.job.empty() ? BOOTH_TRY(current_jobs(database))
                                                          : find_jobs(database, arguments.job);
  if (!jobs) return refuse(jobs.error().message);
  if (!arguments.junit.empty()) BOOTH_TRY(write_junit(store, *jobs, arguments.junit));
  const WaitReason reason = wait_reasons(store.home(), *jobs);
  if (arguments.json) {
    put("{\"jobs\": ");
    BOOTH_TRY(write_jobs_json(database, *jobs, reason, put_out));
    put("}\n");
  } else {
    put(BOOTH_TRY(jobs_report(database, *jobs, fitted_style_of(stdout), reason)));
  }
  return ExitStatus::success;
}

Result<ExitStatus> spool_command(const SpoolArguments& arguments) {
  LineFilter lines{.tail = arguments.tail};
  if (arguments.grep) {
    Result<LinePattern> pattern = LinePattern::compile(*arguments.grep);
    if (!pattern) return refuse(pattern.error().message);
    lines.pattern = *std::move(pattern);
  }
  Store store = BOOTH_TRY(open_recovered(BOOTH_TRY(home_from_environment())));
  end_with_reader();
  const Result<JobSelection> jobs = jobs_to_print(store.database(), arguments);
  if (!jobs) return refuse(jobs.error().message);
  const bool printed = BOOTH_TRY(print_outputs(store, *jobs, lines, arguments));
  if (!printed && !arguments.json && !arguments.raw) {
    put(jobs->empty() ? "booth: the spool has no such jobs\n"
                      : "booth: no output matches; `booth spool --list` shows what there is\n",
        stderr);
  }
  return ExitStatus::success;
}

}  // namespace booth
