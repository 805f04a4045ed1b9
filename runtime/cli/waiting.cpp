#include "runtime/cli/waiting.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "runtime/cli/live_display.h"
#include "runtime/cli/terminal.h"
#include "runtime/scheduler/run_folder.h"
#include "spool/report/job_json.h"
#include "spool/report/junit.h"

namespace booth {
namespace {

/// Turns the signals that cancel a submission into a descriptor.
Result<Descriptor> watch_cancel_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  struct sigaction hang_up{};
  sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);  // As under nohup.
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  Descriptor descriptor(signalfd(-1, &signals, SFD_CLOEXEC));
  if (!descriptor) return os_error("watch for Ctrl-C");
  return descriptor;
}

Result<Reply> ask_watched(const Home& home, const Request& request, const WaitArguments& arguments,
                          int cancel) {
  AskControls controls{.cancel = cancel, .on_delay = [](std::string_view why) {
                         put(fmt::format("booth: waiting: {}\n", why), stderr);
                       }};
  LiveDisplay display(cancel >= 0);
  if (!arguments.quiet && is_live_terminal(stderr)) {
    controls.on_progress = [&](const Progress& progress) { display.draw(progress); };
  }
  Result<Reply> reply = ask_scheduler(home, request, controls);
  // The first failure is the one to tell of.
  if (!reply && !arguments.junit.empty()) {
    std::ignore = write_junit_error(reply.error().message, arguments.junit);
  }
  return reply;
}

ExitStatus exit_status_of(JobOutcome outcome) {
  switch (outcome) {
    case JobOutcome::failed: return ExitStatus::step_failed;
    case JobOutcome::abend: return ExitStatus::abend;
    case JobOutcome::error: return ExitStatus::deck_error;
    case JobOutcome::ok:
    case JobOutcome::skipped: break;
  }
  return ExitStatus::success;
}

void put_out(std::string_view text) { put(text); }

Status put_json(Database& database, const JobSelection& jobs, const WaitReason& reason = {}) {
  put("{\"jobs\": ");
  BOOTH_TRY(write_jobs_json(database, jobs, reason, put_out));
  put(", \"errors\": []}\n");
  return {};
}

Status report_from_spool(const Home& home, const JobSelection& jobs,
                         const WaitArguments& arguments) {
  Store store = BOOTH_TRY(Store::open(home));
  Database& database = store.database();
  // First, since a terminal that has hung up ends the process at its next line.
  Status junit = arguments.junit.empty() ? Status() : write_junit(store, jobs, arguments.junit);
  if (arguments.json) {
    BOOTH_TRY(put_json(database, jobs));
  } else if (arguments.quiet) {
    put(BOOTH_TRY(failures_report(database, jobs, style_of(stderr))), stderr);
  } else {
    put(BOOTH_TRY(jobs_report(database, jobs, fitted_style_of(stdout))));
  }
  return junit;
}

Result<ExitStatus> report(const Home& home, const Reply& reply, const WaitArguments& arguments) {
  if (reply.records.empty() || arguments.json || !arguments.junit.empty()) {
    BOOTH_TRY(report_from_spool(home, reply.jobs.selection(), arguments));
  } else if (arguments.quiet) {
    put(failures_report(reply.records, style_of(stderr)), stderr);
  } else {
    put(jobs_report(reply.records, fitted_style_of(stdout)));
  }
  ExitStatus status = ExitStatus::success;
  for (const JobOutcome outcome : reply.outcomes) {
    status = std::max(status, exit_status_of(outcome));
  }
  return status;
}

/// A line for each job of the decks, which for a matrix is the range of its members.
Status report_detached(const Home& home, const JobSelection& jobs, bool json) {
  if (jobs.size() == 1 && !json) {
    put(job_label(jobs.ranges()[0].first) + '\n');
    return {};
  }
  Store store = BOOTH_TRY(Store::open(home));
  if (json) return put_json(store.database(), jobs, wait_reasons(home, jobs));
  std::string name;
  std::optional<JobRange> range;
  const auto put_range = [&] {
    if (range) {
      put(job_label(range->first) + (range->size() > 1 ? "-" + job_label(range->last) : "") + '\n');
    }
  };
  for (const JobRange& whole : jobs.ranges()) {
    BOOTH_TRY(
        store.database().run("SELECT id, iif(member IS NULL, NULL, name) FROM job WHERE id BETWEEN "
                             "?1 AND ?2 ORDER BY id",
                             {whole.first, whole.last}, [&](Row row) {
                               if (row[1].is_null() || row[1].bytes() != name) {
                                 put_range();
                                 range = {row[0].integer()};
                                 name = row[1].bytes();
                               }
                               range->last = row[0].integer();
                             }));
  }
  put_range();
  return {};
}

}  // namespace

std::optional<ExitStatus> refuse_unusable(const WaitArguments& arguments) {
  const Status status = arguments.junit.empty() ? Status() : check_junit_path(arguments.junit);
  return status ? std::nullopt : std::optional(refuse(status.error().message));
}

Result<ExitStatus> submit_and_report(const Home& home, const std::string& ticket,
                                     const WaitArguments& arguments) {
  const Descriptor cancel = arguments.detach ? Descriptor() : BOOTH_TRY(watch_cancel_signals());
  const Request request{
      .kind = Request::Kind::submit, .ticket = ticket, .waits = !arguments.detach};
  const Result<Reply> reply = ask_watched(home, request, arguments, cancel.get());
  if (!reply && reply.error().number == ECANCELED) {
    unlink(RunFolder(home).submission_file(ticket).c_str());
  }
  BOOTH_TRY(reply);
  if (!arguments.detach) return report(home, *reply, arguments);
  BOOTH_TRY(report_detached(home, reply->jobs.selection(), arguments.json));
  return ExitStatus::success;
}

Result<ExitStatus> wait_and_report(const Home& home, const JobSelection& jobs,
                                   const WaitArguments& arguments) {
  const Request request{.kind = Request::Kind::wait, .jobs = JobIds::of(jobs), .waits = true};
  return report(home, BOOTH_TRY(ask_watched(home, request, arguments, -1)), arguments);
}

}  // namespace booth
