#pragma once

#include "runtime/steps/loop_buffers.h"

namespace booth {

class PreparedRun;

/// The data side of a `loop` step: its count, `until`, `carry`, and the buffers that stay on the
/// device. It is `work.loop` while it lives. Whoever owns it runs the loop's steps after each
/// `next` that is true, and never takes their buffers out of the workspace meanwhile.
class LoopRun {
 public:
  /// `step` is one of `work.job`.
  LoopRun(const LoopStep& action, const Step& step, Workspace& work);
  LoopRun(const LoopRun&) = delete;
  LoopRun& operator=(const LoopRun&) = delete;
  ~LoopRun();

  /// Prepares another iteration, unless the count is reached or `until` holds.
  Result<bool> next();
  uint64_t iterations() const { return iterations_; }

  /// Leaves the last values that later steps use in `work.buffers`, and sums up in the report. Not
  /// to be called after a kernel's fault.
  Status finish(StepReport& report);

  // The rest is for the loop's steps.

  LoopBuffers& buffers() const;
  bool is_outermost() const { return outer_ == nullptr; }

  /// What `carry` gives the buffer `name` in place of its description; null if nothing does. With
  /// `once`, the step promises not to ask again in this iteration.
  Result<SharedContents> carried(const BufferName& name, bool once);

  /// What a `run` step has worked out in earlier iterations, of this loop or those around it.
  std::unique_ptr<PreparedRun>& prepared(const Step& step);

 private:
  struct Nest;

  Result<bool> is_over();

  const LoopStep& action_;
  const Step& step_;
  Workspace& work_;
  LoopRun* outer_;
  std::shared_ptr<Nest> nest_;  ///< The outermost loop's.
  DataContext context_;
  LoopBuffers::Slots slots_;
  LoopInputs until_inputs_;
  std::vector<SharedContents> carried_;  ///< One for each carry.
  uint64_t count_ = 0;
  uint64_t iterations_ = 0;
  bool met_until_ = false;
  bool ran_out_ = false;  ///< The count ended it.
};

/// LoopRun::carried on the host, for a step that may be in no loop.
Result<SharedBuffer> carried_into(const BufferName& name, const Workspace& work);

}  // namespace booth
