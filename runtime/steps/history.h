#pragma once

#include <map>

#include "spool/store/records.h"

// What has become of a job's steps: all that another process needs to go on with the job.
namespace booth {

/// Why a step or a job stopped short.
struct Stoppage {
  std::string code;
  std::string cause;
  std::optional<double> seconds;  ///< How long the step had run, if that is known.
  BOOTH_FIELDS(code, cause, seconds)
};

/// A file that a step read, as it was then.
struct Fingerprint {
  std::string path;
  std::string digest;
  BOOTH_FIELDS(path, digest)
};

/// Where a step's buffers, module and text lie: in the file `stint` of the job's kept folder.
struct KeptResults {
  uint64_t stint = 0;  ///< 0 if there was no room for them.
  uint64_t offset = 0;
  BOOTH_FIELDS(stint, offset)
};

/// The spool stores this encoded, so a change to it needs a new `format` and a reader of the old.
struct Remains {
  uint8_t format = 1;
  bool was_expected = false;   ///< Its code or abend is the one that the deck asked for.
  uint64_t lines = 0;          ///< That it printed.
  double earlier_seconds = 0;  ///< Of the attempts before its last.
  std::string route_failure;   ///< Why a route's file could not be written, by the step's end.
  std::optional<KeptResults> results;
  std::vector<Fingerprint> inputs;
  BOOTH_FIELDS(format, was_expected, lines, earlier_seconds, route_failure, results, inputs)
};

struct PastStep {
  uint32_t index = 0;
  StepState state = StepState::pending;  ///< Also that of a step that is to be tried again.
  StepEnd end;
  Remains remains;
  BOOTH_FIELDS(index, state, end, remains)

  bool is_over() const { return state != StepState::pending && state != StepState::running; }
  bool ran() const { return state == StepState::ended || state == StepState::abended; }
  /// An abend counts as 12.
  int code() const { return end.rc.value_or(end.abend.empty() ? 0 : 12); }
};

/// By index. A step that is absent is pending.
using History = std::map<uint32_t, PastStep>;

/// What an outcome counts as for an exit status and for `after`. A job that was skipped because one
/// before it failed has a MAXCC, and counts as failed.
inline JobOutcome weight_of(JobOutcome outcome, std::optional<int64_t> maxcc) {
  return outcome == JobOutcome::skipped && maxcc > 0 ? JobOutcome::failed : outcome;
}

/// The outcome of a job whose steps are all over. `end` holds any failure that is no step's.
JobEnd conclude_job(const History& history, JobEnd end);

}  // namespace booth
