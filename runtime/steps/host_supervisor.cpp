#include "runtime/steps/host_supervisor.h"

#include <poll.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

#include "runtime/steps/host_output.h"
#include "runtime/steps/host_spawn.h"
#include "runtime/steps/host_tree.h"
#include "spool/base/text.h"

namespace booth {
namespace {

using Clock = StepClock::Clock;
using Cause = ProgramEnd::Cause;
using namespace std::chrono_literals;

constexpr auto check_period = 20ms;  // Of the gate and the region.
// For this long after the start, or after a little output, only the program's end wakes us. A short
// program then costs one wake-up, and a chatty one does not cost one for each line.
constexpr auto nap = 2ms;
constexpr size_t little_output = 4096;
// For what is left when the program exits, such as the `tee` of `exec > >(tee log)`.
constexpr auto grace_with_pipes = 500ms;
constexpr auto grace_without_pipes = 10ms;
constexpr auto time_to_tidy_up = 1s;

/// Notes SIGTERM while it lives. Blocking it would leave it to kill us through another thread.
class CancelWatch {
 public:
  CancelWatch() {
    has_come = false;
    struct sigaction noting{};
    noting.sa_handler = [](int) { has_come = true; };
    sigaction(SIGTERM, &noting, &before_);
  }
  CancelWatch(const CancelWatch&) = delete;
  CancelWatch& operator=(const CancelWatch&) = delete;
  ~CancelWatch() { sigaction(SIGTERM, &before_, nullptr); }

  static inline std::atomic<bool> has_come = false;

 private:
  struct sigaction before_{};
};

std::string names_of(const std::vector<Process>& processes) {
  constexpr size_t most_shown = 5;
  std::string names;
  for (size_t at = 0; at < std::min(processes.size(), most_shown); ++at) {
    const Process& process = processes[at];
    names += fmt::format("{}{} ({})", at == 0 ? "" : ", ",
                         is_text(process.name) ? process.name : "?", process.id);
  }
  if (processes.size() <= most_shown) return names;
  return fmt::format("{} and {} more", names, processes.size() - most_shown);
}

class Supervisor {
 public:
  Supervisor(std::optional<uint64_t> region_bytes, Workspace& work, std::string& notes)
      : region_bytes_(region_bytes),
        clock_(work.clock),
        notes_(notes),
        out_("SYSPRINT", work),
        err_("SYSTERM", work) {}

  Result<ProgramEnd> run(const HostCommand& command) {
    BOOTH_TRY(start(command));
    follow_program();
    if (!tree_.is_empty() && end_.cause == Cause::itself) await_stragglers();
    if (!tree_.is_empty()) end_tree();
    drain();
    if (region_bytes_) check_memory(tree_.peak_bytes());
    if (pauses_ != 0) {
      notes_ += fmt::format("BTH0821I the program was paused {} for timed launches, {} in all\n",
                            counted(pauses_, "time"), duration_text(paused_.count()));
    }
    if (end_.cause == Cause::itself) end_.status = tree_.status().value();
    end_.out = std::move(out_.tail());
    end_.err = std::move(err_.tail());
    return std::move(end_);
  }

 private:
  Status start(const HostCommand& command) {
    if (region_bytes_) forget_own_peak();
    const Descriptor out = BOOTH_TRY(out_.open()), err = BOOTH_TRY(err_.open());
    SpawnedProgram program = BOOTH_TRY(spawn_program(command, out.get(), err.get()));
    tree_.plant(program.id);
    ended_ = std::move(program.ended);
    end_.refusal = std::move(program.refusal);
    if (!end_.refusal.empty()) stop_for(Cause::not_started);
    return {};
  }

  /// The first cause stands.
  void stop_for(Cause cause) {
    if (end_.cause == Cause::itself) end_.cause = cause;
  }

  void follow_program() {
    Clock::time_point check_due = Clock::now() + check_period;
    while (end_.cause == Cause::itself) {
      attend(std::min(check_due, clock_.deadline()));
      if (CancelWatch::has_come) return stop_for(Cause::cancel);
      if (tree_.status()) return;
      if (clock_.has_run_out()) return stop_for(Cause::time);
      if (Clock::now() < check_due) continue;
      if (region_bytes_) measure_memory();
      if (clock_.is_in_the_way() && end_.cause == Cause::itself) give_way();
      check_due = Clock::now() + check_period;
    }
  }

  /// Waits for output or the program's end, at most until `limit`, and takes in what has come.
  void attend(Clock::time_point limit) {
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(limit - Clock::now());
    if (std::exchange(naps_, false)) {
      pollfd end{ended_.get(), POLLIN};
      poll(&end, 1, std::clamp(wait, 0ms, nap).count());
    } else {
      const size_t bytes = receive(std::max(wait, 0ms));
      naps_ = bytes != 0 && bytes < little_output;
    }
    tree_.reap();
    if (tree_.status()) ended_ = {};
  }

  size_t receive(std::chrono::milliseconds wait) {
    std::array<pollfd, 3> events{
        {{out_.descriptor(), POLLIN}, {err_.descriptor(), POLLIN}, {ended_.get(), POLLIN}}};
    if (poll(events.data(), events.size(), wait.count()) <= 0) return 0;
    size_t bytes = out_.receive(events[0].revents);
    bytes += err_.receive(events[1].revents);
    if (out_.is_refused() || err_.is_refused()) stop_for(Cause::output);
    return bytes;
  }

  bool has_writers() const { return out_.descriptor() >= 0 || err_.descriptor() >= 0; }

  void measure_memory() {
    const std::vector<Process> processes = tree_.living();
    uint64_t sum = 0;
    for (const Process& process : processes) {
      check_memory(process.resident_bytes);
      sum += process.resident_bytes;
    }
    if (sum > *region_bytes_) sum = proportional_bytes(processes);
    // It must hold twice running: between vfork and exec, a child shows all its parent's memory.
    check_memory(std::min(sum, std::exchange(last_sum_, sum)));
  }

  void check_memory(uint64_t bytes) {
    if (bytes <= *region_bytes_) return;
    end_.bytes = std::max(end_.bytes, bytes);
    stop_for(Cause::region);
  }

  void give_way() {
    const Clock::time_point arrived = Clock::now();
    const std::vector<Process> paused = tree_.pause();
    if (!CancelWatch::has_come) clock_.give_way();
    ProgramTree::resume(paused);
    ++pauses_;
    paused_ += Clock::now() - arrived;
  }

  void await_stragglers() {
    const Clock::time_point last = Clock::now() + grace_with_pipes;
    Clock::time_point limit = last;
    while (!tree_.is_empty() && Clock::now() < limit && !CancelWatch::has_come) {
      if (!has_writers() && limit == last) limit = Clock::now() + grace_without_pipes;
      attend(Clock::now() + nap);
    }
    if (tree_.is_empty()) return;
    const std::vector<Process> left = tree_.living();
    if (left.empty()) return;
    notes_ += fmt::format("BTH0820W what the program left running was ended: {}\n", names_of(left));
  }

  void end_tree() {
    // Paused, so that all get the signal, but not what their handlers start.
    const std::vector<Process> paused = tree_.pause();
    for (const Process& process : paused) send_signal(process, SIGTERM);
    ProgramTree::resume(paused);
    const Clock::time_point limit = Clock::now() + time_to_tidy_up;
    while (!tree_.is_empty() && Clock::now() < limit && !is_running_away()) {
      attend(Clock::now() + nap);
    }
    if (tree_.is_empty()) return;
    tree_.kill();
    if (const std::vector<Process> left = tree_.living(); !left.empty()) {
      notes_ += fmt::format("BTH0822W these could not be killed: {}\n", names_of(left));
    }
  }

  /// A tree that goes on growing is not tidying up, and may fill the machine within the second.
  bool is_running_away() const {
    if (end_.cause != Cause::region) return false;
    return std::ranges::any_of(tree_.living(), [&](const Process& process) {
      return process.resident_bytes > end_.bytes + end_.bytes / 4;
    });
  }

  void drain() {
    // Bounded, as a process outside the tree may have been handed a pipe, and write without end.
    constexpr int most_reads = 64;
    for (int reads = 0; reads < most_reads && has_writers() && receive(0ms) != 0;) ++reads;
    out_.finish();
    err_.finish();
    if (out_.is_refused() || err_.is_refused()) stop_for(Cause::output);
  }

  std::optional<uint64_t> region_bytes_;
  StepClock& clock_;
  std::string& notes_;
  ProgramOutput out_, err_;
  ProgramTree tree_;
  Descriptor ended_;
  ProgramEnd end_;
  bool naps_ = true;
  uint64_t last_sum_ = 0;
  uint64_t pauses_ = 0;
  std::chrono::duration<double> paused_{};
};

}  // namespace

Result<ProgramEnd> supervise(const HostCommand& command, std::optional<uint64_t> region_bytes,
                             Workspace& work, std::string& notes) {
  Result<ProgramEnd> end = [&] {
    const CancelWatch watch;
    work.clock.start_program();
    return Supervisor(region_bytes, work, notes).run(command);
  }();
  if (!CancelWatch::has_come) return end;
  if (!end) end = ProgramEnd{};
  end->cause = Cause::cancel;
  return end;
}

}  // namespace booth
