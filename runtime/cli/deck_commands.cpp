#include <sys/signalfd.h>

#include <algorithm>
#include <csignal>

#include "runtime/cli/commands.h"
#include "runtime/cli/live_display.h"
#include "runtime/cli/terminal.h"
#include "spool/base/cores.h"
#include "spool/base/text.h"
#include "spool/query/jobs.h"
#include "spool/report/formats.h"
#include "spool/report/job_json.h"

namespace booth {
namespace {

Decks read_decks(const DeckArguments& arguments) {
  DeckOptions options{.device = arguments.device,
                      .installed_procedures = program_folder().parent_path() / "share/booth/procs"};
  std::error_code missing;
  const Path real = std::filesystem::canonical(options.installed_procedures, missing);
  if (!missing) options.installed_procedures = real;
  for (const std::string& setting : arguments.settings) {
    const size_t equals = setting.find('=');
    options.overrides.push_back({setting.substr(0, equals), setting.substr(equals + 1)});
  }
  return Decks::read({arguments.decks.begin(), arguments.decks.end()}, options);
}

std::string diagnostic_json(const Diagnostic& diagnostic) {
  return JsonObject()
      .add("file", Value::unless_empty(diagnostic.file))
      .add("line", diagnostic.line)
      .add("column", diagnostic.column)
      .add("code", diagnostic.code)
      .add("message", diagnostic.message)
      .add("text", diagnostic.text)
      .add("hint", Value::unless_empty(diagnostic.hint))
      .text();
}

void put_json(std::string_view jobs, const Decks& decks) {
  put(JsonObject()
          .add_json("jobs", jobs)
          .add_json("errors", json_array(decks.diagnostics(), diagnostic_json))
          .text() +
      '\n');
}

ExitStatus report_deck_errors(const Decks& decks, bool json) {
  for (const Diagnostic& diagnostic : decks.diagnostics()) put(render(diagnostic), stderr);
  put(counted(decks.diagnostics().size(), "deck error") + "; nothing was run\n", stderr);
  if (json) put_json("[]", decks);
  return ExitStatus::deck_error;
}

/// Turns the signals that cancel a submission into a descriptor.
Result<Descriptor> watch_cancel_signals() {
  std::signal(SIGCHLD, SIG_DFL);  // If it came to us ignored, no initiator would have a status.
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

Result<SubmissionId> run_watched(Store& store, const Home& home, const Decks& decks, bool quiet) {
  const auto compiler =
      BOOTH_TRY(Compiler::open(program_folder() / "booth-cc", home.cache_folder()));
  const Descriptor cancel = BOOTH_TRY(watch_cancel_signals());
  SubmissionControls controls{.initiators = usable_cores(), .cancel = cancel.get()};
  LiveDisplay display;
  if (!quiet && is_live_terminal(stderr)) {
    controls.on_progress = [&](const Progress& progress) { display.draw(progress); };
    controls.on_job_end = [&](const JobRecord& job) { display.job_ended(job); };
  }
  return run_submission(store, *compiler, decks, controls);
}

ExitStatus exit_status_of(std::span<const JobRecord> jobs) {
  ExitStatus status = ExitStatus::success;
  for (const JobRecord& job : jobs) {
    if (job.end->outcome == JobOutcome::abend) return ExitStatus::abend;
    if (job.end->outcome != JobOutcome::ok) status = ExitStatus::step_failed;
  }
  return status;
}

}  // namespace

Result<ExitStatus> submit_command(const DeckArguments& arguments) {
  const Decks decks = read_decks(arguments);
  if (!decks.diagnostics().empty()) return report_deck_errors(decks, arguments.json);
  const Home home = BOOTH_TRY(home_from_environment());
  Store store = BOOTH_TRY(open_recovered(home));
  const SubmissionId submission = BOOTH_TRY(run_watched(store, home, decks, arguments.quiet));

  const JobSelection ids = BOOTH_TRY(jobs_of_submission(store.database(), submission));
  const std::vector<JobRecord> jobs = BOOTH_TRY(read_jobs(store.database(), ids));
  if (arguments.json) {
    put_json(json_array(jobs, job_json), decks);
  } else if (arguments.quiet) {
    put(failures_report(jobs, style_of(stderr)), stderr);
  } else {
    put(jobs_report(jobs, fitted_style_of(stdout)));
  }
  return exit_status_of(jobs);
}

Result<ExitStatus> scan_command(const DeckArguments& arguments) {
  const Decks decks = read_decks(arguments);
  if (!decks.diagnostics().empty()) return report_deck_errors(decks, arguments.json);
  JsonArray array;
  std::string jobs;
  for (size_t index = 0; index < decks.member_count(); ++index) {
    if (arguments.json) {
      jobs += array.element(deck_json(decks.member(index)));
    } else if (!arguments.quiet) {
      put((index > 0 ? "---\n" : "") + deck_text(decks.member(index)));
    }
  }
  if (arguments.json) put_json(jobs.append(array.end()), decks);
  return ExitStatus::success;
}

}  // namespace booth
