#pragma once

#include "runtime/steps/workspace.h"

namespace booth {

/// The data side of a `loop` step: its count, `until`, `carry`, and the buffers that stay on the
/// device. It is `work.loop` while it lives. Whoever owns it runs the loop's steps after each
/// `next` that is true, and never takes their buffers out of the workspace meanwhile.
class LoopRun {
 public:
  LoopRun(const LoopStep& action, const Step& step, Workspace& work);
  LoopRun(const LoopRun&) = delete;
  LoopRun& operator=(const LoopRun&) = delete;
  ~LoopRun();

  /// Prepares another iteration, unless the count is reached or `until` holds.
  Result<bool> next();
  uint64_t iterations() const;

  /// Leaves the last values that later steps use in `work.buffers`, and sums up in the report. Not
  /// to be called after a kernel's fault.
  Status finish(StepReport& report);

 private:
  friend Result<SharedBuffer> carried_into(const BufferName& name, const Workspace& work);

  const LoopStep& action_;
  const Step& step_;
  Workspace& work_;
  LoopRun* outer_;
  uint64_t count_ = 0;
  uint64_t iterations_ = 0;
  bool met_until_ = false;
  std::map<BufferName, SharedBuffer> carried_;
};

/// What a loop's `carry` gives the running step's buffer `name` in place of its description; null
/// if nothing does.
Result<SharedBuffer> carried_into(const BufferName& name, const Workspace& work);

}  // namespace booth
