#include "runtime/scheduler/ledger.h"

#include <algorithm>
#include <ctime>

#include "spool/base/text.h"
#include "spool/query/jobs.h"
#include "spool/report/job_report.h"

namespace booth {
namespace {

std::string local_time_text(WallTime time) {
  const int64_t milliseconds = time.time_since_epoch().count();
  const std::time_t seconds = milliseconds / 1000;
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%F %T", localtime_r(&seconds, &parts));
  return fmt::format("{}.{:03}", text.data(), milliseconds % 1000);
}

/// An abend counts as 12.
void add_step_codes(const JobRecord& job, JobEnd& end) {
  for (const StepRecord& step : job.steps) {
    if (step.end.rc) end.maxcc = std::max(end.maxcc.value_or(0), *step.end.rc);
    if (step.end.failed) end.outcome = JobOutcome::failed;
    if (!step.end.abend.empty()) end.abend = step.end.abend;
  }
  if (end.abend.empty() && end.cause.empty()) return;
  end.outcome = end.abend.empty() ? JobOutcome::failed : JobOutcome::abend;
  end.maxcc = rc_error;
}

}  // namespace

Result<JobId> enter_job(Store& store, SubmissionId submission, const Job& job) {
  JobRecord record{.submission = submission,
                   .name = job.name,
                   .member = job.member,
                   .deck = job.file,
                   .job_class = "A",
                   .msgclass = {job.msgclass}};
  std::vector<SymbolRecord> symbols;
  symbols.reserve(job.symbols.size());
  for (const Symbol& symbol : job.symbols) symbols.push_back({"", symbol.name, symbol.value});
  for (const Step& step : job.steps) {
    record.steps.push_back({step.name, std::string(step.verb())});
    for (const Symbol& symbol : step.symbols) {
      symbols.push_back({step.name, symbol.name, symbol.value});
    }
  }
  return store.add_job(record, symbols);
}

Result<Ledger> Ledger::open(Store& store, JobId id, const Job* job, RouteFiles* files) {
  return Ledger(store, BOOTH_TRY(read_job(store.database(), id)), job, files);
}

Status Ledger::dispatch(WallTime time) {
  record_.state = BOOTH_TRY(apply_event(*store_, record_.id, JobEvent::dispatch, time));
  record_.started = time;
  // What an earlier run left in a file must not pass for this run's output.
  for (const Route& route : job_->routes) write_file(route, "");
  return log(time, fmt::format("BTH0501I {} started with seed {}, from {}",
                               job_title(record_.name, record_.member), job_->seed, record_.deck));
}

std::optional<size_t> Ledger::current_step() const {
  for (size_t index = 0; index < record_.steps.size(); ++index) {
    const StepRecord& step = record_.steps[index];
    if (step.end.failed) break;
    if (step.state == StepState::pending || step.state == StepState::running) return index;
  }
  return std::nullopt;
}

Result<bool> Ledger::add(const Message& message, WallTime time) {
  const std::optional<size_t> index = current_step();
  if (!index) return false;
  StepState& state = record_.steps[*index].state;
  if (const auto* started = std::get_if<JobStarted>(&message)) {
    BOOTH_TRY(write("", {"JESJCL", "", started->expanded_deck}, record_.msgclass));
  } else if (const auto* report = std::get_if<StepReport>(&message)) {
    if (state != StepState::running) return false;
    BOOTH_TRY(end_step(*index, *report, time));
  } else {
    state = StepState::running;
    step_started_ = time;
    BOOTH_TRY(store_->start_step(record_.id, *index));
  }
  return true;
}

Status Ledger::end_step(size_t index, const StepReport& report, WallTime time) {
  StepRecord& step = record_.steps[index];
  step.end = report.end;
  step.state = step.end.abend.empty() ? StepState::ended : StepState::abended;
  const JobId id = record_.id;
  BOOTH_TRY(store_->end_step(id, index, step.end));
  if (report.launches) BOOTH_TRY(store_->add_launches(id, step.name, *report.launches));
  if (report.validation) BOOTH_TRY(store_->add_validation(id, step.name, *report.validation));
  if (step.state == StepState::abended) {
    BOOTH_TRY(store_->add_abend(id, step.name, step.end.abend, report.abend_place));
  }
  for (const OutputPiece& piece : report.outputs) {
    BOOTH_TRY(write(step.name, piece, {piece.dd == "SYSUDUMP" ? 'D' : job_->steps[index].sysout}));
  }

  const std::string result = step_result(step);
  const std::string messages = fmt::format(
      "BTH0510I step {} ({}) started\n{}BTH0519I step {} ended with {}: {}\n", step.name, step.verb,
      report.system_messages, step.name, result, step.end.summary);
  BOOTH_TRY(write("", {"JESYSMSG", "", messages}, record_.msgclass));
  return log(time, fmt::format("BTH0502I step {} ended with {}{}", step.name, result,
                               step.end.seconds ? " in " + duration_text(*step.end.seconds) : ""));
}

Status Ledger::interrupt(const Interruption& interruption, JobEnd& end, WallTime time) {
  const std::optional<size_t> index = current_step();
  if (!index) return {};
  if (record_.steps[*index].state == StepState::running) {
    StepReport report;
    report.abend(interruption.code, interruption.cause);
    if (step_started_) {
      report.end.seconds = std::chrono::duration<double>(time - *step_started_).count();
    }
    return end_step(*index, report, time);
  }
  end.abend = interruption.code;
  end.cause = interruption.cause;
  return store_->add_abend(record_.id, "", interruption.code, {});
}

Status Ledger::stop(JobEvent event, const Interruption& interruption, WallTime time) {
  record_.state = BOOTH_TRY(apply_event(*store_, record_.id, event, time));
  if (record_.state != JobState::ended) return {};
  record_.ended = time;
  JobEnd& end = record_.end.emplace(JobEnd{.cause = route_failure_});
  BOOTH_TRY(interrupt(interruption, end, time));
  add_step_codes(record_, end);

  for (StepRecord& step : record_.steps) {
    if (step.state != StepState::pending) continue;
    step.state = StepState::flushed;
    if (record_.started) BOOTH_TRY(log(time, fmt::format("BTH0503I step {} flushed", step.name)));
  }
  if (!end.cause.empty()) BOOTH_TRY(log(time, end.cause));
  BOOTH_TRY(log(
      time, fmt::format("BTH0509I {} ended: {} {}", job_title(record_.name, record_.member),
                        name_of(end.outcome),
                        end.abend.empty() ? fmt::format("with MAXCC {}", *end.maxcc) : end.abend)));
  return store_->end_job(record_.id, end);
}

Status Ledger::write(std::string_view step, const OutputPiece& piece, std::string output_class) {
  if (const Route* route =
          job_ != nullptr ? find_route(job_->routes, step, piece.dd, piece.tag) : nullptr) {
    if (route->discard) return {};
    if (route->output_class) output_class = {*route->output_class};
    write_file(*route, piece.text);
  }
  return store_->append(record_.id, {std::string(step), piece.dd, std::move(output_class)},
                        piece.tag, piece.text);
}

void Ledger::write_file(const Route& route, std::string_view text) {
  if (route.path.empty()) return;
  const Status status = files_->write(route.path, text);
  if (!status) {
    route_failure_ = fmt::format("BTH0535E route `{}`: {}; the spool has the output", route.pattern,
                                 status.error().message);
  }
}

Status Ledger::log(WallTime time, std::string_view message) {
  return write("", {"JESMSGLG", "", fmt::format("{} {}\n", local_time_text(time), message)},
               record_.msgclass);
}

}  // namespace booth
