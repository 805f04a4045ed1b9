#include "runtime/scheduler/ledger.h"

#include <algorithm>

#include "runtime/steps/job_log.h"
#include "runtime/steps/kept_results.h"
#include "spool/catalog/job_catalog.h"
#include "spool/query/jobs.h"
#include "spool/report/job_report.h"

namespace booth {
namespace {

// A call's matrix may have thousands of steps, each with its outputs.
constexpr size_t most_open_outputs = 32;
constexpr size_t most_spared_bytes = 4096;
constexpr const char* lost_output =
    "BTH0541E the spool's disk is full, so some output is lost; `booth purge` makes room";

bool is_unfinished(const StepRecord& step) {
  return step.state == StepState::pending || step.state == StepState::running;
}

}  // namespace

Result<Ledger> Ledger::open(Store& store, JobId id) {
  Ledger ledger(store, BOOTH_TRY(read_job(store.database(), id)));
  const JobRecord& record = ledger.record_;
  ledger.remains_.resize(record.steps.size());
  if (!record.started && !record.restart_of) return ledger;
  ledger.had_outputs_ = ledger.has_begun_ = record.started.has_value();
  ledger.has_kept_folder_ = true;
  ledger.is_cancelled_ = BOOTH_TRY(store.has_event(id, name_of(JobEvent::cancel)));
  const std::vector<std::string> stored = BOOTH_TRY(store.remains_of_steps(id));
  for (size_t index = 0; index < stored.size(); ++index) {
    if (stored[index].empty()) continue;
    ledger.remains_[index] = BOOTH_TRY(decode<Remains>(stored[index], "a step in the spool"));
  }
  return ledger;
}

Status Ledger::apply(JobEvent event, WallTime time) {
  const std::optional<JobState> next = state_after(record_.state, event);
  if (!next) {
    return error("cannot {} {}: it is {}", name_of(event), job_label(record_.id),
                 name_of(record_.state));
  }
  record_.state = *next;
  if (event == JobEvent::dispatch) record_.started = time;
  if (event == JobEvent::cancel) is_cancelled_ = true;
  if (*next == JobState::ended) record_.ended = time;
  job_has_changed_ = true;
  return store_->add_event(record_.id, name_of(event), time);
}

Result<bool> Ledger::add(News news) {
  if (record_.state != JobState::running && !std::holds_alternative<StintBegan>(news)) return false;
  return std::visit([&](auto& kind) { return take(kind); }, news);
}

Result<bool> Ledger::take(const StintBegan& news) {
  if (record_.state == JobState::queued) BOOTH_TRY(apply(JobEvent::dispatch, news.time));
  if (std::exchange(has_begun_, true)) has_kept_folder_ = true;
  return record_.state == JobState::running;
}

Result<bool> Ledger::take(const StepBegan& news) {
  if (news.step >= record_.steps.size() || !is_unfinished(record_.steps[news.step])) return false;
  StepRecord& step = record_.steps[news.step];
  step.state = StepState::running;
  step.end = {.attempts = news.attempt};
  began_[news.step] = news.time;
  changed_steps_.insert(news.step);
  return true;
}

Result<bool> Ledger::take(const Printed& news) {
  if (spares_disk_ && news.text.size() > most_spared_bytes) {
    has_lost_output_ = true;
    steps_cut_.insert(news.key.step);
  } else {
    BOOTH_TRY(write(news.key, news.tag, news.text));
  }
  return true;
}

Result<bool> Ledger::take(const Launched& news) {
  if (news.step >= record_.steps.size()) return false;
  BOOTH_TRY(store_->add_launches(record_.id, record_.steps[news.step].name, news.launches));
  return true;
}

Result<bool> Ledger::take(StepEnded& news) {
  const uint32_t index = news.step.index;
  if (index >= record_.steps.size() || news.step.state > StepState::flushed) return false;
  StepRecord& step = record_.steps[index];
  step.state = news.step.state;
  step.end = std::move(news.step.end);
  remains_[index] = std::move(news.step.remains);
  if (steps_cut_.erase(step.name) > 0 && news.step.ran()) {
    StepReport report{.end = step.end};
    report.abend("SB37", lost_output);
    step = {step.name, step.verb, StepState::abended, std::move(report.end)};
    remains_[index].was_expected = false;
  }
  began_.erase(index);
  changed_steps_.insert(index);
  const JobId id = record_.id;
  // Of a step that is tried again, only the log and the outputs tell.
  if (step.state == StepState::pending) return true;
  if (news.validation) BOOTH_TRY(store_->add_validation(id, step.name, *news.validation));
  if (news.abend) BOOTH_TRY(store_->add_abend(id, step.name, news.abend->code, news.abend->place));
  if (!news.changes.empty()) BOOTH_TRY(note_changes(*store_, id, index, news.changes));
  return true;
}

Result<bool> Ledger::take(StintEnded& news) {
  if (!news.job_end) return true;
  if (std::ranges::any_of(record_.steps, is_unfinished) ||
      news.job_end->outcome > JobOutcome::skipped) {
    return false;
  }
  BOOTH_TRY(apply(JobEvent::finish, news.time));
  BOOTH_TRY(end(*std::move(news.job_end), news.keeps_results));
  return true;
}

Status Ledger::cut_short(JobEvent event, JobEnd own, bool keeps_results) {
  const WallTime now = wall_time_now();
  BOOTH_TRY(apply(event, now));
  History history;
  bool is_a_steps = false;
  for (uint32_t index = 0; index < record_.steps.size(); ++index) {
    StepRecord& step = record_.steps[index];
    PastStep& past = history[index] = {index, step.state, step.end, remains_[index]};
    if (!is_unfinished(step)) continue;
    StepReport report{.end = {.attempts = step.end.attempts}};
    past.state = StepState::flushed;
    if (step.state == StepState::running) {
      is_a_steps = !own.abend.empty();
      report.abend(is_a_steps ? own.abend : "S2F3", own.cause);
      if (began_.contains(index)) {
        report.end.seconds = std::chrono::duration<double>(now - began_[index]).count();
      }
      past.state = StepState::abended;
    }
    past.end = report.end;
    StepEnded ended{past};
    if (past.ran()) {
      ended.abend = {past.end.abend};
      BOOTH_TRY(write_own("JESYSMSG", step_system_lines(step.name, step.verb, "", past)));
    }
    if (record_.started) BOOTH_TRY(log(step_end_message(step.name, past)));
    BOOTH_TRY(take(ended));
  }
  if (is_a_steps) own.cause.clear();
  if (!is_a_steps && !own.abend.empty()) {
    BOOTH_TRY(store_->add_abend(record_.id, "", own.abend, {}));
  }
  // A restart that never starts has ended steps, which are not to make it look as if it had passed.
  if (own.outcome != JobOutcome::skipped) own = conclude_job(history, std::move(own));
  BOOTH_TRY(
      write_own("JESMSGLG", job_end_lines(job_title(record_.name, record_.member), own, now)));
  has_kept_folder_ = has_kept_folder_ || has_begun_;
  return end(std::move(own), keeps_results);
}

Status Ledger::end(JobEnd end, bool keeps_results) {
  if (has_lost_output_) {
    end = {JobOutcome::abend, rc_error, "SB37", lost_output};
    BOOTH_TRY(log(end.cause));
  }
  Settlement settlement;
  if (may_have_datasets) {
    settlement = BOOTH_TRY(
        settle_datasets(*store_, record_.id, end.outcome == JobOutcome::ok, keeps_results));
  }
  for (const std::string& message : settlement.messages) BOOTH_TRY(log(message));
  if (!settlement.failure.empty()) {
    end = {JobOutcome::failed, rc_error, "", settlement.failure};
    BOOTH_TRY(write_own("JESMSGLG", job_end_lines(job_title(record_.name, record_.member),
                                                  {end.outcome, end.maxcc}, wall_time_now())));
  }
  unwanted = std::move(settlement.unwanted);
  if (has_kept_folder_ && !keeps_results) {
    unwanted.push_back(kept_folder_of(store_->home(), record_.id));
  }
  record_.end = std::move(end);
  return {};
}

Status Ledger::suspect_next_step() {
  if (record_.state == JobState::queued) BOOTH_TRY(apply(JobEvent::dispatch, wall_time_now()));
  const auto next = std::ranges::find_if(record_.steps, is_unfinished);
  if (next == record_.steps.end() || running_since({})) return {};
  next->state = StepState::running;
  next->end = {.attempts = next->end.attempts + 1};
  changed_steps_.insert(next - record_.steps.begin());
  return {};
}

Status Ledger::log(std::string_view message) { return write_own("JESMSGLG", log_line(message)); }

// The scheduler does not know the job's routes, so it follows where the output has gone so far.
Status Ledger::write_own(const char* dd, std::string_view text) {
  const auto open = std::ranges::find_if(outputs_, [&](const OutputWriter& output) {
    return output.key().step.empty() && output.key().dd == dd;
  });
  return write(open != outputs_.end() ? open->key() : OutputKey{"", dd, record_.msgclass}, "",
               text);
}

Status Ledger::write(const OutputKey& key, std::string_view tag, std::string_view text) {
  auto output = std::ranges::find_if(outputs_, [&](const OutputWriter& open) {
    return open.key().dd == key.dd && open.key().step == key.step &&
           open.key().output_class == key.output_class;
  });
  if (output != outputs_.end()) return output->append(*store_, tag, text);
  if (outputs_.size() == most_open_outputs) {
    BOOTH_TRY(flush());
    outputs_.remove_if([](const OutputWriter& open) { return !open.key().step.empty(); });
    had_outputs_ = true;
  }
  return outputs_.emplace_back(record_.id, key, had_outputs_).append(*store_, tag, text);
}

Status Ledger::flush() {
  for (OutputWriter& output : outputs_) BOOTH_TRY(output.flush(*store_));
  for (const uint32_t index : std::exchange(changed_steps_, {})) {
    const StepRecord& step = record_.steps[index];
    const std::string remains = encode(remains_[index]);
    static const std::string nothing = encode(Remains());
    BOOTH_TRY(store_->update_step(record_.id, index, step.state, step.end,
                                  remains == nothing ? std::string_view() : remains));
  }
  return std::exchange(job_has_changed_, false) ? store_->update_job(record_) : Status();
}

StepRange Ledger::range_of(const Strand& strand) const {
  return strand.call ? strand.steps : StepRange{0, static_cast<uint32_t>(record_.steps.size())};
}

std::vector<PastStep> Ledger::history(const Strand& strand) const {
  std::vector<PastStep> steps;
  for (const StepRange range : {StepRange{0, strand.matrix_start}, range_of(strand)}) {
    for (uint32_t index = range.first; index < range.end; ++index) {
      const StepRecord& step = record_.steps[index];
      if (step.state == StepState::pending && step.end.attempts == 0) continue;
      const Remains& remains = remains_[index];
      // An instance needs only the outcomes of the steps before its call, which may be thousands.
      steps.push_back(
          index >= strand.matrix_start
              ? PastStep{index, step.state, step.end, remains}
              : PastStep{index,
                         step.state,
                         {step.end.rc, step.end.abend, step.end.failed, step.end.seconds},
                         {.was_expected = remains.was_expected,
                          .lines = remains.lines,
                          .earlier_seconds = remains.earlier_seconds,
                          .results = remains.results}});
    }
  }
  return steps;
}

std::optional<WallTime> Ledger::running_since(const Strand& strand) const {
  const StepRange range = range_of(strand);
  for (uint32_t index = range.first; index < range.end; ++index) {
    if (record_.steps[index].state != StepState::running) continue;
    return began_.contains(index) ? began_.at(index) : WallTime();
  }
  return std::nullopt;
}

}  // namespace booth
