#include "runtime/devices/cpu_device.h"

#include <algorithm>
#include <cstring>

#include "runtime/devices/cpu/explain_fault.h"
#include "runtime/devices/cpu/loaded_variant.h"
#include "runtime/devices/launch_limits.h"
#include "spool/base/cores.h"

namespace booth {
namespace {

// On Zen 3, a gather of eight lanes takes a fifth longer than eight loads.
bool host_gathers_slowly() { return __builtin_cpu_is("amd"); }

bool is_huge(Extent grid, Extent block) { return uint64_t{grid.x} * block.x > usual_axis_threads; }

class CpuDevice final : public Device {
 public:
  CpuDevice(Compiler& compiler, const CpuOptions& options, std::unique_ptr<BlockRunner> runner)
      : compiler_(compiler), options_(options), runner_(std::move(runner)) {}

  std::string name() const override { return "cpu"; }

  Result<DeviceBuffer> allocate(std::string name, size_t bytes) override {
    GuardedMemory memory = BOOTH_TRY(GuardedMemory::allocate(bytes));
    const auto address = reinterpret_cast<uint64_t>(memory.data());
    buffers_.emplace(address, NamedMemory{std::move(name), std::move(memory)});
    return DeviceBuffer{address, bytes};
  }

  void release(DeviceBuffer buffer) override { buffers_.erase(buffer.address); }

  Status upload(DeviceBuffer buffer, std::span<const std::byte> bytes) override {
    BOOTH_ASSERT(bytes.size() <= buffer.bytes);
    std::ranges::copy(bytes, reinterpret_cast<std::byte*>(buffer.address));
    return {};
  }

  Status download(DeviceBuffer buffer, std::span<std::byte> bytes) override {
    BOOTH_ASSERT(bytes.size() <= buffer.bytes);
    std::copy_n(reinterpret_cast<const std::byte*>(buffer.address), bytes.size(), bytes.begin());
    return {};
  }

  Result<LoadedKernel> load(const LoadModule& module, const Signature& signature,
                            Extent block) override {
    const auto known = std::ranges::find_if(kernels_, [&](const Kernel& kernel) {
      return kernel.request.module.hash == module.hash &&
             kernel.request.symbol == signature.symbol && kernel.request.block == block;
    });
    if (known != kernels_.end()) return known->loaded;
    Kernel kernel{
        signature,
        {module, signature.symbol, block, options_.instruction_set.value_or(host_instruction_set()),
         host_gathers_slowly(), options_.lanes}};
    // A block that no launch may have is refused when it is launched, as on a GPU.
    kernel.loaded.uses.resize(signature.parameters.size());
    if (!refusal_of_block(signature, block)) {
      VariantReply reply = BOOTH_TRY(compiler_.variant(kernel.request));
      kernel.loaded = {std::nullopt, std::move(reply.listing), std::move(reply.uses)};
      if (reply.shared_object.empty()) return kernel.loaded;
      kernel.usual = BOOTH_TRY(LoadedVariant::load(reply.shared_object));
    }
    kernel.loaded.handle = kernels_.size();
    return kernels_.emplace_back(std::move(kernel)).loaded;
  }

  Result<LaunchResult> launch(size_t handle, const Launch& launch) override {
    Kernel& kernel = kernels_.at(handle);
    std::optional<Fault> refusal = refusal_of_block(kernel.signature, kernel.request.block);
    if (!refusal) refusal = refusal_of_launch(launch, kernel.usual->info().shared_bytes);
    if (refusal) return LaunchResult{.fault = refusal};

    VariantInfo* variant = BOOTH_TRY(variant_for(kernel, launch.grid));
    BlockOutcome outcome = BOOTH_TRY(runner_->run(*variant, launch));
    outcome.result.fault = outcome.interruption
                               ? explain_interruption(*outcome.interruption, buffers_, *runner_)
                               : find_stray_write(buffers_, *runner_);
    return std::move(outcome.result);
  }

 private:
  struct Kernel {
    Signature signature;
    VariantRequest request;
    LoadedKernel loaded;
    std::optional<LoadedVariant> usual;
    std::optional<LoadedVariant> for_huge_grids;
  };

  Result<VariantInfo*> variant_for(Kernel& kernel, Extent grid) {
    if (!is_huge(grid, kernel.request.block)) return &kernel.usual->info();
    if (!kernel.for_huge_grids) {
      VariantRequest request = kernel.request;
      request.huge_grid = true;
      const VariantReply reply = BOOTH_TRY(compiler_.variant(request));
      if (reply.shared_object.empty()) return Error{reply.listing};
      kernel.for_huge_grids = BOOTH_TRY(LoadedVariant::load(reply.shared_object));
    }
    return &kernel.for_huge_grids->info();
  }

  Compiler& compiler_;
  CpuOptions options_;
  BufferMap buffers_;
  std::vector<Kernel> kernels_;
  std::unique_ptr<BlockRunner> runner_;
};

}  // namespace

InstructionSet host_instruction_set() {
  if (__builtin_cpu_supports("x86-64-v4")) return InstructionSet::avx512;
  return __builtin_cpu_supports("x86-64-v3") ? InstructionSet::avx2 : InstructionSet::baseline;
}

Result<std::unique_ptr<Device>> open_cpu_device(Compiler& compiler, const CpuOptions& options) {
  std::unique_ptr<BlockRunner> runner =
      BOOTH_TRY(BlockRunner::open(options.cores != 0 ? options.cores : usable_cores()));
  return std::unique_ptr<Device>(std::make_unique<CpuDevice>(compiler, options, std::move(runner)));
}

}  // namespace booth
