#include "runtime/devices/cpu/explain_fault.h"

#include <csignal>

namespace booth {
namespace {

Fault outside_buffer(std::string_view verb, const NamedMemory& buffer, int64_t offset) {
  const auto size = static_cast<int64_t>(buffer.memory->size());
  const std::string where = offset < 0 ? fmt::format("{} bytes before the start of", -offset)
                            : offset == size
                                ? std::string("just past the end of")
                                : fmt::format("{} bytes past the end of", offset - size);
  return {.code = "G0C4",
          .cause = fmt::format("the kernel {} {} `{}` ({} bytes)", verb, where, buffer.name, size),
          .buffer = std::string(buffer.name),
          .offset = offset};
}

Fault outside_scratch(std::string_view verb) {
  return {"G0C4", fmt::format("the kernel {} outside its shared or private arrays", verb)};
}

Fault explain_signal(const Interruption& signal, const LaunchMemory& memory) {
  if (signal.number == SIGFPE) return {"G0C9", "an integer division overflowed"};
  if (signal.number == SIGILL || signal.number == SIGTRAP) return {"G0C1", "the kernel trapped"};
  if (signal.overflowed_stack) return {"G003", "the kernel's calls nest too deeply for its stack"};
  const char* verb = signal.was_write ? "wrote" : "read";
  for (const NamedMemory& buffer : memory.buffers) {
    if (buffer.memory->is_near(signal.address)) {
      return outside_buffer(verb, buffer,
                            static_cast<int64_t>(signal.address - buffer.memory->address()));
    }
  }
  for (const GuardedMemory* scratch : memory.scratch) {
    if (scratch->is_near(signal.address)) return outside_scratch(verb);
  }
  // The processor gives no address for one that is not canonical.
  if (!signal.has_address) return {"G0C5", "the kernel used a wild pointer"};
  constexpr uintptr_t near_null = 64 << 10;
  return {"G0C5", fmt::format("the kernel {} through a {} pointer, at address {:#x}", verb,
                              signal.address < near_null ? "null" : "wild", signal.address)};
}

Fault explain_stop(const Interruption& stop) {
  Fault fault{"G0C1", "the kernel trapped"};
  if (stop.cause == StopCause::division_by_zero) fault = {"G0C9", "an integer was divided by zero"};
  if (stop.cause == StopCause::split_warp) {
    fault = {"G0D2",
             "a warp operation waits for lanes that took another path, which the CPU "
             "device cannot do; move it out of the branch"};
  }
  if (stop.cause == StopCause::abend) {
    constexpr uint32_t highest_code = 4095;
    fault = {fmt::format("U{:04}", stop.code & highest_code),
             stop.reason ? stop.reason : fmt::format("the kernel called ABEND({})", stop.code)};
  }
  if (stop.line != 0) {
    fault.file = stop.file;
    fault.line = stop.line;
  }
  if (stop.thread != unknown_thread) fault.thread = stop.thread;
  return fault;
}

}  // namespace

Fault explain_interruption(const Interruption& interruption, const LaunchMemory& memory) {
  Fault fault{"G002", "the kernel was still running at the time limit"};
  if (interruption.kind == Interruption::signal) {
    fault = explain_signal(interruption, memory);
  }
  if (interruption.kind == Interruption::stop) fault = explain_stop(interruption);
  fault.block = interruption.block;
  return fault;
}

std::optional<Fault> find_stray_write(const LaunchMemory& memory) {
  for (const NamedMemory& buffer : memory.buffers) {
    if (const std::optional<int64_t> offset = buffer.memory->damaged_padding()) {
      return outside_buffer("wrote", buffer, *offset);
    }
  }
  for (const GuardedMemory* scratch : memory.scratch) {
    if (scratch->damaged_padding()) return outside_scratch("wrote");
  }
  return std::nullopt;
}

}  // namespace booth
