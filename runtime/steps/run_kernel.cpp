#include <algorithm>
#include <cstring>

#include "runtime/data/poison.h"
#include "runtime/devices/cpu_device.h"
#include "runtime/steps/dump.h"
#include "spool/base/text.h"

namespace booth {
namespace {

/// A buffer argument while it is on the device.
struct Resident {
  BoundBuffer& bound;
  BufferUse use;
  std::optional<DeviceBuffer> memory;
  ScalarType type;
  Shape shape;
  bool wanted = false;  ///< Whether its result is saved, or used by a later step.
  std::shared_ptr<Buffer> after;

  bool has_marks() const { return bound.before && !bound.before->unwritten.empty(); }
};

uint64_t count_unwritten(const Buffer& buffer) {
  uint64_t count = 0;
  for (uint64_t index = 0; index < buffer.count(); ++index) count += is_unwritten(buffer, index);
  return count;
}

/// One `run` step from its uploads to its results. Once the step has abended, what is left of it
/// does nothing.
class KernelRun {
 public:
  KernelRun(const RunStep& action, const Step& step, const Signature& kernel, Binding binding,
            Workspace& work, StepReport& report)
      : action_(action),
        step_(step),
        kernel_(kernel),
        binding_(std::move(binding)),
        work_(work),
        device_(*work.facilities.device),
        report_(report) {}
  KernelRun(const KernelRun&) = delete;
  KernelRun& operator=(const KernelRun&) = delete;

  ~KernelRun() {
    if (abended()) return;  // A faulted device is not to be trusted, and the job is over.
    for (Resident& buffer : buffers_) release(buffer);
  }

  Status perform(const LoadedKernel& loaded) {
    handle_ = *loaded.handle;
    BOOTH_TRY(place_buffers(loaded.uses));
    if (!abended()) BOOTH_TRY(while_launching(action_.repeat > 0, &KernelRun::launch_timed));
    if (!abended()) BOOTH_TRY(download_results());
    if (!abended()) BOOTH_TRY(keep_results());
    if (!abended()) summarise(report_.launches->seconds);
    return {};
  }

 private:
  bool abended() const { return !report_.end.abend.empty(); }

  bool is_kept(const BoundBuffer& bound, bool before) const {
    return std::ranges::count(action_.kept, BufferName{step_.name, bound.name, before}) > 0;
  }
  bool is_wanted(const BoundBuffer& bound) const {
    return !bound.save.empty() || is_kept(bound, false);
  }

  void release(Resident& buffer) {
    if (buffer.memory) device_.release(*buffer.memory);
    buffer.memory.reset();
  }

  Status place_buffers(std::span<const BufferUse> uses) {
    may_launch_again_ = std::ranges::any_of(binding_.buffers, [&](const auto& bound) {
      return is_wanted(bound) && !bound.before->unwritten.empty();
    });
    for (BoundBuffer& bound : binding_.buffers) {
      const Buffer& before = *bound.before;
      const Result<DeviceBuffer> memory = device_.allocate(bound.name, before.bytes().size());
      if (!memory) {
        report_fault({.code = "G003", .cause = memory.error().message, .buffer = bound.name},
                     kernel_, binding_, work_, report_);
        return {};
      }
      const BufferUse use = uses[bound.parameter];
      buffers_.push_back({bound, use, *memory, before.type(), before.shape(), is_wanted(bound)});
      BOOTH_TRY(device_.upload(*memory, before.bytes()));
      std::memcpy(&binding_.block[kernel_.parameters[bound.parameter].offset], &memory->address,
                  sizeof memory->address);
      if (is_kept(bound, true)) work_.buffers[{step_.name, bound.name, true}] = bound.before;
      const bool uploaded_again = (action_.repeat > 0 && use.reads && use.writes) ||
                                  (may_launch_again_ && (use.writes || !before.unwritten.empty()));
      if (!uploaded_again) bound.before.reset();
    }
    return {};
  }

  Status while_launching(bool alone, Status (KernelRun::*launches)()) {
    work_.clock.start_launches(alone);
    Status status = (this->*launches)();
    if (!abended()) work_.clock.end_launches(alone);
    return status;
  }

  /// Keeps what the kernel printed if `counts`, or if it faulted. Returns its seconds.
  Result<double> launch(bool counts) {
    const LaunchShape& shape = binding_.shape;
    const LaunchResult result =
        BOOTH_TRY(device_.launch(handle_, {shape.grid, shape.axes, shape.shared_bytes,
                                           binding_.block, work_.clock.deadline()}));
    if (counts || result.fault) {
      report_.outputs.clear();
      for (const PrintRecord& record : result.printed) report_.print(record.text, record.tag);
      if (result.dropped_records > 0) {
        warn(fmt::format("BTH0525W the print buffer was full: {} dropped",
                         counted(result.dropped_records, "record")));
      }
    }
    if (result.fault) report_fault(*result.fault, kernel_, binding_, work_, report_);
    return result.seconds;
  }

  void warn(const std::string& warning) {
    report_.print_message(warning);
    report_.end_with(rc_warning, warning);
  }

  Status launch_timed() {
    std::vector<double> seconds;
    for (uint64_t round = 0; round <= action_.repeat && !abended(); ++round) {
      if (round > 0 && work_.clock.has_run_out()) {
        report_.abend("S322", overrun_cause(work_.clock.limit(), false));
        break;
      }
      // A buffer that is only written ends as after one launch, and stays in the cores' caches.
      for (const Resident& buffer : buffers_) {
        if (round == 0 || !buffer.use.reads || !buffer.use.writes) continue;
        BOOTH_TRY(device_.upload(*buffer.memory, buffer.bound.before->bytes()));
      }
      const double time = BOOTH_TRY(launch(round == action_.repeat));
      const bool warm_up = round == 0 && action_.repeat > 0;
      if (!warm_up && !abended()) seconds.push_back(time);
    }
    report_.launches = {kernel_.name, device_.name(), seconds};
    return {};
  }

  void summarise(std::vector<double> seconds) {
    std::ranges::sort(seconds);
    const double median = (seconds[(seconds.size() - 1) / 2] + seconds[seconds.size() / 2]) / 2;
    std::string time = duration_text(median);
    if (seconds.size() > 1) {
      time += fmt::format(" (median of {}, best {})", seconds.size(), duration_text(seconds[0]));
    }
    std::string& summary = report_.end.summary;
    summary = fmt::format("{} on {} in {}; {}{}{}", kernel_.name, device_.name(), time,
                          launch_text(binding_.shape), summary.empty() ? "" : "; ", summary);
  }

  Result<Buffer> download(const Resident& buffer) {
    Buffer copy = BOOTH_TRY(Buffer::allocate(buffer.type, buffer.shape));
    BOOTH_TRY(device_.download(*buffer.memory, copy.bytes()));
    return copy;
  }

  static bool is_in_doubt(const Resident& buffer) {
    return buffer.wanted && buffer.has_marks() &&
           needs_second_launch(*buffer.bound.before, *buffer.after);
  }

  Status download_results() {
    for (Resident& buffer : buffers_) {
      if (buffer.wanted) buffer.after = std::make_shared<Buffer>(BOOTH_TRY(download(buffer)));
      if (!may_launch_again_) release(buffer);
    }
    if (std::ranges::none_of(buffers_, is_in_doubt)) return {};
    return while_launching(false, &KernelRun::launch_with_second_poison);
  }

  /// Tells an integer that was never written from one that was given the poison's value.
  Status launch_with_second_poison() {
    report_.system_messages += fmt::format(
        "BTH0513I {} is launched once more, to find integers that it never writes\n", kernel_.name);
    for (const Resident& buffer : buffers_) {
      if (buffer.has_marks()) {
        const Buffer poisoned = BOOTH_TRY(with_second_poison(*buffer.bound.before));
        BOOTH_TRY(device_.upload(*buffer.memory, poisoned.bytes()));
      } else if (buffer.use.writes) {
        BOOTH_TRY(device_.upload(*buffer.memory, buffer.bound.before->bytes()));
      }
    }
    BOOTH_TRY(launch(false));
    for (const Resident& buffer : buffers_) {
      if (abended() || !is_in_doubt(buffer)) continue;
      mark_unwritten(*buffer.bound.before, *buffer.after, BOOTH_TRY(download(buffer)));
    }
    return {};
  }

  Status keep_results() {
    for (const Resident& buffer : buffers_) {
      const BoundBuffer& bound = buffer.bound;
      if (is_kept(bound, false)) work_.buffers[{step_.name, bound.name}] = buffer.after;
      if (bound.save.empty()) continue;
      BOOTH_TRY(save_buffer(*buffer.after, bound.name, bound.save));
      report_.system_messages += fmt::format("BTH0514I {} saved as {}\n", bound.name, bound.save);
      if (const uint64_t unwritten = count_unwritten(*buffer.after)) {
        warn(fmt::format("BTH0527W {} was saved with {} never written", bound.name,
                         counted(unwritten, "element")));
      }
    }
    return {};
  }

  const RunStep& action_;
  const Step& step_;
  const Signature& kernel_;
  Binding binding_;
  Workspace& work_;
  Device& device_;
  StepReport& report_;
  size_t handle_ = 0;
  bool may_launch_again_ = false;  ///< For the second poison.
  std::vector<Resident> buffers_;
};

}  // namespace

Status perform(const RunStep& action, const Step& step, Workspace& work, StepReport& report) {
  const LoadModule& module = *BOOTH_TRY(module_of(action.module, work));
  const Result<const Signature*> found = find_kernel(module, action.kernel);
  if (!found) {
    report.abend("S806", "BTH0526E " + found.error().message);
    report.abend_place.kernel = action.kernel;
    return {};
  }
  const Signature& kernel = **found;
  Binding binding = BOOTH_TRY(bind_arguments(action, kernel, work));
  for (size_t index = 0; index < kernel.parameters.size(); ++index) {
    report.system_messages += fmt::format("BTH0511I {} = {}\n", kernel.parameters[index].name,
                                          binding.descriptions[index]);
  }

  if (!work.facilities.device)
    work.facilities.device = BOOTH_TRY(open_cpu_device(work.facilities.compiler));
  const LoadedKernel loaded =
      BOOTH_TRY(work.facilities.device->load(module, kernel, binding.shape.block));
  if (!loaded.handle) return Error{loaded.listing};
  report.system_messages +=
      fmt::format("BTH0512I {} loaded on {} for {}\n{}", kernel.name,
                  work.facilities.device->name(), launch_text(binding.shape), loaded.listing);
  return KernelRun(action, step, kernel, std::move(binding), work, report).perform(loaded);
}

}  // namespace booth
