#include "runtime/cli/terminal.h"
#include "runtime/cli/waiting.h"
#include "runtime/scheduler/restart.h"
#include "spool/base/text.h"
#include "spool/query/jobs.h"
#include "spool/report/formats.h"

namespace booth {
namespace {

/// With no name, every job under way and the latest submission.
Result<JobSelection> find_all(Database& database, const std::vector<std::string>& names) {
  if (names.empty()) return current_jobs(database);
  JobSelection jobs;
  for (const std::string& name : names) {
    // A job's name has no line break, and what `submit --detach` printed may have.
    for (const std::string_view line : lines_of(name.empty() ? "\n" : std::string_view(name))) {
      jobs.add(BOOTH_TRY(find_jobs(database, chomp(line))));
    }
  }
  return jobs;
}

std::string states_text(const JobCounts& counts) {
  std::string text;
  for (const JobState state :
       {JobState::held, JobState::queued, JobState::running, JobState::ended}) {
    if (counts.of(state) > 0) {
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", counts.of(state), name_of(state));
    }
  }
  return text;
}

}  // namespace

Result<ExitStatus> wait_command(const QueueArguments& arguments) {
  if (const auto refused = refuse_unusable(arguments.wait)) return *refused;
  const Home home = BOOTH_TRY(home_from_environment());
  const Result<JobSelection> jobs = [&]() -> Result<JobSelection> {
    Store store = BOOTH_TRY(Store::open(home));
    if (!arguments.jobs.empty()) return find_all(store.database(), arguments.jobs);
    return with_latest_restarts(store.database(), BOOTH_TRY(unreported_jobs(store.database())));
  }();
  if (!jobs) return refuse(jobs.error().message);
  // Status 0 would say that jobs had succeeded.
  if (jobs->empty()) return refuse("the spool has no job to wait for");
  return wait_and_report(home, *jobs, arguments.wait);
}

Result<ExitStatus> change_command(QueueChange change, const QueueArguments& arguments) {
  if (arguments.jobs.empty() && !arguments.all) return refuse("name a JOB, or give --all");
  const Home home = BOOTH_TRY(home_from_environment());
  Store store = BOOTH_TRY(Store::open(home));
  const Result<JobSelection> jobs = find_all(store.database(), arguments.jobs);
  if (!jobs) return refuse(jobs.error().message);
  const auto [kind, done] =
      change == QueueChange::cancel ? std::pair(Request::Kind::cancel, "cancelled")
      : change == QueueChange::hold ? std::pair(Request::Kind::hold, "held")
                                    : std::pair(Request::Kind::release, "released");
  const Reply reply = BOOTH_TRY(ask_scheduler(
      home, {.kind = kind, .jobs = JobIds::of(*jobs), .waits = change == QueueChange::cancel}));
  const JobCounts counts = BOOTH_TRY(count_jobs(store.database(), *jobs));
  if (change == QueueChange::hold && counts.of(JobState::held) == 0 && !arguments.all &&
      !jobs->empty()) {
    return refuse(
        fmt::format("only a job that has not started can be held ({})", states_text(counts)));
  }
  if (arguments.wait.json) {
    put(JsonObject().add("selected", jobs->size()).add(done, reply.changed).text() + '\n');
  } else if (reply.changed == jobs->size()) {
    put(fmt::format("{} {}\n", counted(reply.changed, "job"), done));
  } else {
    put(fmt::format("{} of {} {}; now {}\n", reply.changed, counted(jobs->size(), "job"), done,
                    states_text(counts)));
  }
  return ExitStatus::success;
}

Result<ExitStatus> restart_command(const QueueArguments& arguments) {
  if (const auto refused = refuse_unusable(arguments.wait)) return *refused;
  const Home home = BOOTH_TRY(home_from_environment());
  RestartPlan plan;
  {
    Store store = BOOTH_TRY(open_recovered(home));
    Result<JobSelection> found = find_all(store.database(), arguments.jobs);
    if (!found) return refuse(found.error().message);
    if (found->empty()) return refuse("the spool has no job to restart");
    plan = BOOTH_TRY(plan_restart(store, *found, arguments.from));
  }
  if (!plan.refusal.empty()) return refuse(plan.refusal);
  for (const std::string& note : plan.notes) put(fmt::format("booth: {}\n", note), stderr);
  if (!plan.ticket.empty()) return submit_and_report(home, plan.ticket, arguments.wait);
  put("booth: nothing failed, so nothing is restarted; --from STEP runs steps again\n", stderr);
  if (arguments.wait.detach) return ExitStatus::success;
  return wait_and_report(home, plan.latest, arguments.wait);
}

}  // namespace booth
