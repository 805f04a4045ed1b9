#pragma once

#include <map>
#include <memory>

#include "compiler/module/compiler.h"
#include "runtime/devices/device.h"
#include "runtime/steps/step_clock.h"

namespace booth {

using SharedBuffer = std::shared_ptr<const Buffer>;

/// What a job's steps work with, and what they leave for later ones.
struct Workspace {
  const Job& job;
  Compiler& compiler;
  StepClock& clock;
  std::unique_ptr<Device> device;  ///< Opened by the first `run`.
  std::map<std::string, LoadModule> modules;
  std::map<BufferName, SharedBuffer> buffers;
  std::map<std::string, std::string> sysprints;

  DataContext data_context() const {
    return {.seed = job.seed, .earlier = [this](const BufferName& name) {
              const auto found = buffers.find(name);
              return found == buffers.end() ? nullptr : found->second.get();
            }};
  }
};

// One for each verb. Each fills in the report, whose return code starts as 0. An Error is RC 12.
Status perform(const CompileStep& action, const Step& step, Workspace& work, StepReport& report);
Status perform(const LinkStep& action, const Step& step, Workspace& work, StepReport& report);
Status perform(const RunStep& action, const Step& step, Workspace& work, StepReport& report);
Status perform(const ValidateStep& action, const Step& step, Workspace& work, StepReport& report);

/// The module that an earlier step made. A deck's `maxrc` may have let that step fail.
Result<const LoadModule*> module_of(const std::string& step, const Workspace& work);

}  // namespace booth
