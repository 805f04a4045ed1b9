#pragma once

#include <set>

#include "runtime/steps/fingerprints.h"
#include "runtime/steps/job_output.h"
#include "runtime/steps/kept_results.h"

namespace booth {

/// A step's last attempt, and what the spool is still to get of it.
struct Finished {
  PastStep step;
  std::string system_messages;
  std::optional<ValidationRecord> validation;
  std::optional<AbendRecord> abend;
  std::vector<std::string> inputs;
};

/// Runs one attempt at a step within its limits, and tells the scheduler. What runs when, and what
/// a result means, is for the caller to say.
class StepRunner {
 public:
  StepRunner(Workspace& work, JobOutput& output, ResultKeeper& keeper, Fingerprints& fingerprints,
             const Assignment& assignment, const Tell& tell);

  /// `perform` stands for the verb of a `loop`. Output has gone to the spool when it returns.
  using Perform = std::function<Status(StepReport&)>;
  StepReport attempt(uint32_t index, uint32_t number, const Perform& perform = {});

  /// Tells how a step ended, once its results are kept.
  void publish(Finished finished, std::vector<DatasetChange> changes = {});

  /// For a step that ended in another process. Its results are read back before any step runs.
  void recall(const PastStep& step);

  /// Frees the buffers that no step after this one uses.
  void release_after(const Step& step);

  /// Whether a kernel has faulted, so that no more steps may run in this process.
  bool is_spoilt() const { return spoilt_; }
  void spoil() { spoilt_ = true; }

 private:
  bool may_be_used(const Step& step, const std::set<std::string_view>& modules) const;
  void load_recalled(uint32_t next);
  void forget_results(const Step& step);
  void perform_within_limits(const Step& step, const Perform& perform, StepReport& report);
  bool print(const Step& step, std::string_view dd, std::string_view tag, std::string_view text);
  void send_launches(size_t at_least);

  Workspace& work_;
  JobOutput& output_;
  ResultKeeper& keeper_;
  Fingerprints& fingerprints_;
  uint64_t stint_;
  size_t end_;  ///< Of the strand's steps.
  const Tell& tell_;
  std::set<BufferName> validated_texts_;
  std::vector<std::pair<uint32_t, KeptResults>> recalled_;
  std::set<BufferName> released_;  ///< Since the first of `recalled_`.
  std::map<uint32_t, LaunchRecord> launches_;
  bool spoilt_ = false;
};

}  // namespace booth
