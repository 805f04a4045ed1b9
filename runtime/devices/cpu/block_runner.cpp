#include "runtime/devices/cpu/block_runner.h"

#include <immintrin.h>
#include <sched.h>
#include <unistd.h>

#include <ctime>

#include "runtime/devices/cpu/core.h"

namespace booth {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr Clock::time_point never = Clock::time_point::max();

// A launch that was taken for short gets the other cores once it has run this long.
constexpr Clock::duration longest_solo = 2ms;

/// Less work than this is over before the other cores could help. Waking one takes 50 microseconds
/// or more, but in a series they are awake.
Seconds least_shared_work(Pace pace) {
  return pace == Pace::timed ? 0us : pace == Pace::series ? 12us : 100us;
}

/// Waits a moment. False if spinning should end, because another process wants this core.
bool spin_once(Pace pace) {
  if (pace == Pace::timed) {
    for (int pause = 0; pause < 16; ++pause) _mm_pause();
    return true;
  }
  const Clock::time_point before = Clock::now();
  sched_yield();
  return Clock::now() - before < 20us;
}

/// The argument block of `spread`, whose blocks are parts of some memory.
struct Chore {
  static constexpr size_t part_bytes = 64 << 10;

  const std::function<void(size_t, size_t)>* function;
  size_t bytes;

  static void run_part(const BlockContext* context, uint32_t part, uint32_t, uint32_t) {
    const Chore& chore = *reinterpret_cast<const Chore*>(context->arguments);
    const size_t first = part * part_bytes;
    (*chore.function)(first, std::min(part_bytes, chore.bytes - first));
  }
};

class Runner final : public BlockRunner {
 public:
  Runner(unsigned cores, MemoryPool& pool) : pool_(pool), cores_(cores) {
    work_.cores = &cores_;
    work_.on_alarm = [this] { on_alarm(); };
    for (size_t index = 0; index < cores; ++index) {
      cores_[index].work = &work_;
      cores_[index].index = index;
    }
    cores_[0].thread = pthread_self();
    cores_[0].signal_stack = std::make_unique_for_overwrite<std::byte[]>(Core::signal_stack_bytes);
  }

  ~Runner() override {
    closing_ = true;
    announce();
    for (const Helper& helper : helpers_) pthread_join(*helper.core->thread, nullptr);
    if (timer_) timer_delete(*timer_);
    lay_down(cores_[0]);
  }

  Status make_timer() {
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event._sigev_un._tid = gettid();
    event.sigev_signo = recall_signal;
    timer_t timer{};
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) return os_error("make a timer");
    timer_ = timer;
    return {};
  }

  Result<BlockOutcome> run(VariantInfo& variant, const Launch& launch,
                           std::optional<double>& block_seconds) override {
    const bool is_short = block_seconds && Seconds(*block_seconds * launch.grid.count()) <
                                               least_shared_work(launch.pace);
    pace_ = launch.pace;
    supply_services(variant);
    prepare(variant, launch);
    scratch_bytes_ = variant.scratch_bytes + launch.shared_bytes;
    for (size_t index = 0; index < (is_short ? 1 : work_.cores_used); ++index) {
      BOOTH_TRY(fit_scratch(cores_[index]));
    }
    const Times times = perform(is_short);
    if (const uint64_t blocks = cores_[0].blocks_taken) block_seconds = times.own.count() / blocks;

    BlockOutcome outcome{{.seconds = times.whole.count()}, work_.interruption};
    if (work_.print_bytes_left != PrintBuffer::budget_bytes) collect_prints(outcome.result);
    return outcome;
  }

  void spread(size_t bytes, const std::function<void(size_t, size_t)>& function) override {
    constexpr double bytes_per_second = 20e9;
    if (bytes < 4 * Chore::part_bytes ||
        Seconds(bytes / bytes_per_second) < least_shared_work(pace_)) {
      return function(0, bytes);
    }
    const Chore chore{&function, bytes};
    const VariantInfo variant{.run_block = Chore::run_part};
    const Launch launch{.grid = {static_cast<uint32_t>((bytes - 1) / Chore::part_bytes + 1)},
                        .arguments = std::as_bytes(std::span(&chore, 1))};
    prepare(variant, launch);
    scratch_bytes_.reset();
    perform(false);
    BOOTH_ASSERT(!work_.interruption);
  }

  void add_scratch(std::vector<const GuardedMemory*>& scratch) const override {
    for (size_t index = 0; index < work_.cores_used; ++index) {
      if (cores_[index].blocks_taken > 0) scratch.push_back(cores_[index].scratch.get());
    }
  }

  void rest() override {
    pace_ = Pace::single;
    if (alarm_.load() != never) set_alarm(never);
    for (Core& core : cores_) core.scratch.reset();
  }

 private:
  struct Helper {
    Runner* runner;
    Core* core;
    uint32_t seen;  ///< The launches announced so far.
  };

  struct Times {
    Seconds own;  ///< That the first core spent on blocks.
    Seconds whole;
  };

  /// False if the system allows no more threads.
  bool start_helper() {
    Core& core = cores_[helpers_.size() + 1];
    core.signal_stack = std::make_unique_for_overwrite<std::byte[]>(Core::signal_stack_bytes);
    helpers_.push_back({this, &core, launches_});
    const auto serve = [](void* helper) -> void* {
      static_cast<Helper*>(helper)->runner->serve(*static_cast<Helper*>(helper));
      return nullptr;
    };
    // A thread starts with the mask of the one that made it.
    const sigset_t blocked = signals_of_no_kernel();
    sigset_t usual;
    pthread_sigmask(SIG_SETMASK, &blocked, &usual);
    const bool started =
        pthread_create(&core.thread.emplace(), nullptr, serve, &helpers_.back()) == 0;
    pthread_sigmask(SIG_SETMASK, &usual, nullptr);
    if (!started) helpers_.pop_back();
    return started;
  }

  void prepare(const VariantInfo& variant, const Launch& launch) {
    take_on(cores_[0]);
    const size_t wanted = std::min<uint64_t>(cores_.size(), launch.grid.count());
    while (helpers_.size() + 1 < wanted && start_helper()) {
    }
    work_.cores_used = std::min(wanted, helpers_.size() + 1);
    for (size_t index = 0; index < work_.cores_used; ++index) cores_[index].blocks_taken = 0;
    work_.variant = &variant;
    work_.launch = &launch;
    work_.print_bytes_left.store(PrintBuffer::budget_bytes, std::memory_order_relaxed);
    work_.interruption.reset();
    work_.ending.store(false, std::memory_order_relaxed);
  }

  Status fit_scratch(Core& core) {
    if (!scratch_bytes_ || (core.scratch && core.scratch->size() == *scratch_bytes_)) return {};
    core.scratch.reset();
    core.scratch = BOOTH_TRY(pool_.take(*scratch_bytes_, scratch_margin_bytes));
    return {};
  }

  Times perform(bool solo) {
    const bool has_help = work_.cores_used > 1;
    help_due_ = solo && has_help ? Clock::now() + longest_solo : never;
    deadline_ = work_.launch->deadline.value_or(never);
    renew_alarm();
    // Both help a core to the blocks that it had the last time, whose data is in its cache. In a
    // loop it wrote that data, and a small stencil is slower on two cores than on one without this.
    share_out(work_, pace_ == Pace::series && !solo ? work_.cores_used : 1);
    take_blocks(cores_[0]);
    const Clock::time_point start = Clock::now();
    if (has_help && !solo) open_doors();
    const Clock::time_point begun = Clock::now();
    work_on_launch(cores_[0]);
    const Clock::time_point done = Clock::now();
    help_due_ = never;
    const bool was_helped = doors_open_.exchange(false);
    if (was_helped) await_helpers();
    const Clock::time_point end = was_helped ? Clock::now() : done;
    deadline_ = never;
    return {done - begun, end - start};
  }

  void collect_prints(LaunchResult& result) {
    std::vector<PrintBuffer*> buffers;
    buffers.reserve(cores_.size());
    for (Core& core : cores_) buffers.push_back(&core.printed);
    PrintBuffer::collect(buffers, result);
  }

  void announce() {
    ++launches_;
    launches_.notify_all();
  }

  void open_doors() {
    doors_open_ = true;
    announce();
  }

  // A helper that wakes after the last block has been taken stays out, and is not waited for.
  void serve(Helper& helper) {
    take_on(*helper.core);
    while (true) {
      const Clock::time_point until = Clock::now() + 500us;
      while (launches_ == helper.seen && pace_ != Pace::single && Clock::now() < until &&
             spin_once(pace_)) {
      }
      launches_.wait(helper.seen);
      helper.seen = launches_;
      if (closing_) return;
      ++busy_helpers_;
      if (doors_open_ && helper.core->index < work_.cores_used && fit_scratch(*helper.core)) {
        work_on_launch(*helper.core);
      }
      --busy_helpers_;
      busy_helpers_.notify_one();
    }
  }

  void await_helpers() {
    const Clock::time_point until = Clock::now() + (pace_ == Pace::timed ? 2000us : 200us);
    while (busy_helpers_ != 0 && Clock::now() < until && spin_once(pace_)) {
    }
    for (uint32_t busy = busy_helpers_; busy != 0; busy = busy_helpers_) busy_helpers_.wait(busy);
  }

  // The alarm goes to the first core, which may have finished its share, so it passes the word on.
  void on_alarm() {
    alarm_ = never;
    const Clock::time_point now = Clock::now();
    if (now >= deadline_.load()) return recall_others(cores_[0]);
    if (now >= help_due_.load()) {
      help_due_ = never;
      open_doors();
    }
    renew_alarm();
  }

  // One that will ring too early is left, so that a series of launches makes few system calls.
  void renew_alarm() {
    const Clock::time_point due = std::min(help_due_.load(), deadline_.load());
    if (due < alarm_.load()) set_alarm(due);
  }

  void set_alarm(Clock::time_point due) {
    alarm_ = due;
    const std::chrono::nanoseconds when = due == never ? 0ns : due.time_since_epoch();
    const itimerspec alarm{
        .it_value = {when.count() / std::nano::den, when.count() % std::nano::den}};
    timer_settime(*timer_, TIMER_ABSTIME, &alarm, nullptr);
  }

  Work work_;
  MemoryPool& pool_;
  std::deque<Core> cores_;
  std::deque<Helper> helpers_;
  std::optional<size_t> scratch_bytes_;  ///< None for a chore.
  std::optional<timer_t> timer_;
  // Shared with the alarm's handler.
  std::atomic<Clock::time_point> alarm_ = never;
  std::atomic<Clock::time_point> help_due_ = never;
  std::atomic<Clock::time_point> deadline_ = never;
  // Shared with the helpers.
  alignas(64) std::atomic<uint32_t> launches_ = 0;
  std::atomic<uint32_t> busy_helpers_ = 0;
  std::atomic<Pace> pace_ = Pace::single;
  std::atomic<bool> doors_open_ = false;
  std::atomic<bool> closing_ = false;
};

}  // namespace

Result<std::unique_ptr<BlockRunner>> BlockRunner::open(unsigned cores, MemoryPool& pool) {
  handle_kernel_signals();
  auto runner = std::make_unique<Runner>(cores, pool);
  BOOTH_TRY(runner->make_timer());
  return std::unique_ptr<BlockRunner>(std::move(runner));
}

}  // namespace booth
