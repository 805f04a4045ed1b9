#include "runtime/steps/loop_run.h"

#include "spool/base/text.h"

namespace booth {

LoopRun::LoopRun(const LoopStep& action, const Step& step, Workspace& work)
    : action_(action), step_(step), work_(work), outer_(std::exchange(work.loop, this)) {}

LoopRun::~LoopRun() { work_.loop = outer_; }

Result<bool> LoopRun::next() {
  const DataContext context = work_.data_context();
  if (iterations_ == 0) {
    count_ = BOOTH_TRY(evaluate_count(action_.count, "`loop`", context));
  } else if (action_.until) {
    met_until_ = BOOTH_TRY(evaluate(*action_.until, context)) != 0;
  }
  if (met_until_ || iterations_ == count_) return false;
  for (const Carry& carry : action_.carries) {
    if (iterations_ == 0) break;
    const auto found = work_.buffers.find(carry.from);
    if (found == work_.buffers.end()) {
      return error("BTH0595E step {} left no buffer {} for {} to carry", carry.from.step,
                   carry.from.argument, step_.name);
    }
    carried_[carry.into] = found->second;
  }
  ++iterations_;
  return true;
}

uint64_t LoopRun::iterations() const { return iterations_; }

Status LoopRun::finish(StepReport& report) {
  report.end.summary = counted(iterations_, "iteration");
  return {};
}

Result<SharedBuffer> carried_into(const BufferName& name, const Workspace& work) {
  for (const LoopRun* loop = work.loop; loop != nullptr; loop = loop->outer_) {
    const auto found = loop->carried_.find(name);
    if (found != loop->carried_.end()) return found->second;
  }
  return SharedBuffer();
}

}  // namespace booth
