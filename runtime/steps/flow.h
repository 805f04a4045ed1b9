#pragma once

#include "runtime/steps/step_runner.h"

namespace booth {

/// Decides which of a job's steps run, by `if`, `continue`, `retry` and their kin, and has them
/// run. It always walks from the job's first step: one that the history shows as over is only
/// taken account of. So a first run, a run after a crash and a restart are the same walk.
class Flow {
 public:
  enum class Stop : uint8_t {
    done,       ///< The strand's steps are all over.
    split,      ///< `instances` are to run side by side first.
    spoilt,     ///< A step is due that must run in another process.
    signalled,  ///< The process was told to end, and the running step is left as it is.
  };

  Flow(const Assignment& assignment, Workspace& work, JobOutput& output, StepRunner& runner);

  Stop run();
  const History& history() const { return history_; }
  std::vector<Strand> instances;

 private:
  /// Whether steps run: `halted` after a failure, `passed_over` once a call has met its
  /// expectation or its condition is false.
  struct Gate {
    bool halted = false;
    std::string passed_over;  ///< The reason, or empty.
    const ExpectedEnd* expected = nullptr;
  };
  /// What a step's or a call's `if` says.
  struct Admission {
    StepState state = StepState::running;  ///< Or skipped, or flushed.
    std::string reason;
    bool is_mistake = false;  ///< The condition could not be worked out.
  };

  void walk(StepRange steps, size_t first_call, Gate& gate);
  void run_call(size_t call, Gate& gate);
  void run_instances(size_t call, Gate& gate);
  void run_body(size_t call, const ExpectedEnd& expected, Gate& gate);
  void run_step(uint32_t index, Gate& gate);
  void try_step(uint32_t index, const Gate& gate);
  void pass_over(StepRange steps, const Admission& admission);
  void settle(Finished finished);
  Admission admit(const Control& control, const Gate& gate) const;
  static Admission unreached_in(const PastStep& loop);

  // flow_loops.cpp
  Status run_loop(uint32_t index, StepReport& report);
  void hold(Finished finished);
  void conclude_loop(PastStep& loop);

  StepRange extent_of(uint32_t index) const;
  bool is_over(StepRange steps) const;

  const Assignment& assignment_;
  const Job& job_;
  Workspace& work_;
  JobOutput& output_;
  StepRunner& runner_;
  History history_;
  Outcomes so_far_;
  double seconds_used_ = 0;
  std::optional<Stop> stop_;
  bool suspects_next_ = false;         ///< The next step that is due may have run unseen.
  std::map<uint32_t, Finished> held_;  ///< A loop's steps are told of once, when it ends.
  std::vector<DatasetChange> changes_;
};

}  // namespace booth
