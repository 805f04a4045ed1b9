#include "runtime/devices/cpu/block_runner.h"

#include <immintrin.h>
#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <ctime>
#include <deque>
#include <thread>

#include "compiler/module/print_format.h"
#include "runtime/devices/cpu/print_buffer.h"

namespace booth {
namespace {

using Clock = std::chrono::steady_clock;

// Tells a core to leave the kernel. Ignored by default, so a late one harms nobody.
constexpr int recall_signal = SIGURG;
constexpr size_t signal_stack_bytes = 64 << 10;

struct Core;

// One launch, as every core sees it.
struct Work {
  const VariantInfo* variant = nullptr;
  const Launch* launch = nullptr;
  std::deque<Core>* cores = nullptr;
  size_t cores_used = 0;
  std::atomic<int64_t> print_bytes_left = 0;
  std::atomic<bool> ending = false;
  std::optional<Interruption> interruption;
  alignas(64) std::atomic<uint64_t> next_block = 0;
};

struct alignas(64) Core {
  Work* work = nullptr;
  std::optional<pthread_t> thread;
  std::optional<GuardedMemory> scratch;
  std::vector<std::byte> signal_stack;
  PrintBuffer printed;
  sigjmp_buf way_out{};
  volatile uint64_t block = 0;
  std::atomic<bool> in_kernel = false;
  // Printing allocates, so a recall must wait until it is over.
  volatile bool printing = false;
};

// Signal handlers and a variant's callbacks have no other way to find their core.
thread_local Core* this_core = nullptr;

void recall_others(const Core& core) {
  for (const Core& other : *core.work->cores) {
    if (&other != &core && other.in_kernel) pthread_kill(*other.thread, recall_signal);
  }
}

[[noreturn]] void interrupt(Core& core, Interruption interruption) {
  Work& work = *core.work;
  core.in_kernel = false;
  if (!work.ending.exchange(true)) {
    interruption.block = core.block;
    work.interruption = interruption;
    recall_others(core);
  }
  siglongjmp(core.way_out, 1);
}

void on_fault(int number, siginfo_t* details, void* machine) {
  if (!this_core || !this_core->in_kernel) {
    // Not a kernel's doing: die of it as usual.
    std::signal(number, SIG_DFL);
    raise(number);
    return;
  }
  const greg_t* registers = static_cast<ucontext_t*>(machine)->uc_mcontext.gregs;
  const auto address = reinterpret_cast<uintptr_t>(details->si_addr);
  constexpr uintptr_t stack_reach = 64 << 10;
  constexpr greg_t page_fault_write = 2;
  interrupt(*this_core,
            {.number = number,
             .address = address,
             .has_address = details->si_code != SI_KERNEL,
             .was_write = (registers[REG_ERR] & page_fault_write) != 0,
             .overflowed_stack = address - registers[REG_RSP] + stack_reach < 2 * stack_reach});
}

bool is_late(const Launch& launch) { return launch.deadline && Clock::now() >= *launch.deadline; }

void leave_if_recalled(Core& core) {
  if (core.work->ending || is_late(*core.work->launch)) {
    interrupt(core, {.kind = Interruption::deadline});
  }
}

// The alarm goes to the first core, which may have finished its share, so it passes the word on.
void on_recall(int, siginfo_t* details, void*) {
  if (!this_core) return;
  if (details->si_code == SI_TIMER) recall_others(*this_core);
  if (this_core->in_kernel && !this_core->printing) leave_if_recalled(*this_core);
}

void print(const char* tag, const char* format, const std::byte* arguments, uint32_t bytes,
           uint32_t thread) {
  Core& core = *this_core;
  core.printing = true;
  core.printed.add(core.block, thread, {tag ? tag : "", format_print(format, {arguments, bytes})},
                   core.work->print_bytes_left);
  core.printing = false;
  leave_if_recalled(core);
}

void stop(StopCause cause, uint32_t code, const char* reason, const char* file, uint32_t line,
          uint32_t thread) {
  interrupt(*this_core, {.kind = Interruption::stop,
                         .cause = cause,
                         .code = code,
                         .reason = reason,
                         .file = file,
                         .line = line,
                         .thread = thread});
}

void handle_signals() {
  struct sigaction action{};
  // Not deferred, because the handlers leave by a jump that does not restore the signal mask.
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  action.sa_sigaction = on_fault;
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}) {
    sigaction(number, &action, nullptr);
  }
  action.sa_sigaction = on_recall;
  sigaction(recall_signal, &action, nullptr);
}

void become(Core& core) {
  this_core = &core;
  core.signal_stack.resize(signal_stack_bytes);
  const stack_t stack{.ss_sp = core.signal_stack.data(), .ss_size = signal_stack_bytes};
  sigaltstack(&stack, nullptr);
}

// Takes blocks in order, in runs that shrink towards the end, so that cores finish together.
void take_blocks(Core& core) {
  Work& work = *core.work;
  const Extent grid = work.launch->grid;
  const uint64_t total = grid.count();
  const uint64_t shares = 4 * work.cores_used;
  const BlockContext context{work.launch->arguments.data(),
                             core.scratch->data(),
                             {grid.x, grid.y, grid.z},
                             work.launch->axes};
  const auto run_block = work.variant->run_block;
  uint64_t first = work.next_block.load(std::memory_order_relaxed);
  while (first < total) {
    const uint64_t end = first + 1 + (total - first - 1) / shares;
    if (!work.next_block.compare_exchange_weak(first, end, std::memory_order_relaxed)) continue;
    uint32_t x = first % grid.x;
    uint32_t y = first / grid.x % grid.y;
    uint32_t z = first / grid.x / grid.y;
    for (; first < end; ++first) {
      core.block = first;
      run_block(&context, x, y, z);
      if (++x < grid.x) continue;
      x = 0;
      if (++y < grid.y) continue;
      y = 0;
      ++z;
    }
  }
}

void work_on_launch(Core& core) {
  if (sigsetjmp(core.way_out, 0) == 0) {
    core.in_kernel = true;
    leave_if_recalled(core);
    take_blocks(core);
  }
  core.in_kernel = false;
  core.printing = false;
}

// Waking a sleeping core takes 50 microseconds or more, which is a whole small launch.
template <class Value>
void wait_for_change(const std::atomic<Value>& value, Value old, std::chrono::microseconds spin) {
  const Clock::time_point until = Clock::now() + spin;
  while (value == old && Clock::now() < until) {
    for (int pause = 0; pause < 16; ++pause) _mm_pause();
  }
  value.wait(old);
}

class Runner final : public BlockRunner {
 public:
  explicit Runner(unsigned cores) : cores_(cores) {
    work_.cores = &cores_;
    for (Core& core : cores_) core.work = &work_;
    cores_[0].thread = pthread_self();
  }

  ~Runner() override {
    closing_ = true;
    announce();
    for (std::thread& helper : helpers_) helper.join();
    if (timer_) timer_delete(*timer_);
    if (this_core != &cores_[0]) return;
    const stack_t none{.ss_flags = SS_DISABLE};
    sigaltstack(&none, nullptr);
    this_core = nullptr;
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

  Result<BlockOutcome> run(VariantInfo& variant, const Launch& launch) override {
    BOOTH_TRY(prepare(variant, launch, std::min<uint64_t>(cores_.size(), launch.grid.count())));
    set_alarm(launch.deadline);
    const Clock::time_point start = Clock::now();
    if (work_.cores_used > 1) {
      doors_open_ = true;
      announce();
    }
    work_on_launch(cores_[0]);
    doors_open_ = false;
    await_helpers();
    BlockOutcome outcome{.interruption = work_.interruption};
    outcome.result.seconds = std::chrono::duration<double>(Clock::now() - start).count();
    set_alarm(std::nullopt);
    std::vector<PrintBuffer*> buffers;
    buffers.reserve(cores_.size());
    for (Core& core : cores_) buffers.push_back(&core.printed);
    PrintBuffer::collect(buffers, outcome.result);
    return outcome;
  }

  std::vector<const GuardedMemory*> scratch() const override {
    std::vector<const GuardedMemory*> all;
    for (const Core& core : cores_) {
      if (core.scratch) all.push_back(&*core.scratch);
    }
    return all;
  }

 private:
  Status prepare(VariantInfo& variant, const Launch& launch, size_t cores) {
    const size_t bytes = variant.scratch_bytes + launch.shared_bytes;
    for (size_t index = 0; index < cores; ++index) {
      std::optional<GuardedMemory>& scratch = cores_[index].scratch;
      if (!scratch || scratch->size() != bytes || scratch->damaged_padding()) {
        scratch = BOOTH_TRY(GuardedMemory::allocate(bytes, scratch_margin_bytes));
      }
    }
    if (this_core != &cores_[0]) become(cores_[0]);
    while (helpers_.size() + 1 < cores) {
      const size_t index = helpers_.size() + 1;
      cores_[index].thread =
          helpers_.emplace_back([this, index, seen = launches_.load()] { serve(index, seen); })
              .native_handle();
    }
    variant.print = print;
    variant.stop = stop;
    variant.reset();
    work_.cores_used = cores;
    work_.variant = &variant;
    work_.launch = &launch;
    work_.print_bytes_left = PrintBuffer::budget_bytes;
    work_.interruption.reset();
    work_.next_block = 0;
    work_.ending = false;
    return {};
  }

  void announce() {
    ++launches_;
    launches_.notify_all();
  }

  // A helper that wakes after the last block has been taken stays out, and is not waited for.
  void serve(size_t index, uint32_t seen) {
    Core& core = cores_[index];
    become(core);
    while (true) {
      wait_for_change(launches_, seen, std::chrono::microseconds(500));
      seen = launches_;
      if (closing_) return;
      ++busy_helpers_;
      if (doors_open_ && index < work_.cores_used) work_on_launch(core);
      --busy_helpers_;
      busy_helpers_.notify_one();
    }
  }

  void await_helpers() {
    for (uint32_t busy = busy_helpers_; busy != 0; busy = busy_helpers_) {
      wait_for_change(busy_helpers_, busy, std::chrono::microseconds(2000));
    }
  }

  void set_alarm(std::optional<Clock::time_point> deadline) {
    const auto when =
        std::chrono::nanoseconds(deadline.value_or(Clock::time_point()).time_since_epoch());
    const itimerspec alarm{
        .it_value = {when.count() / std::nano::den, when.count() % std::nano::den}};
    timer_settime(*timer_, TIMER_ABSTIME, &alarm, nullptr);
  }

  Work work_;
  std::deque<Core> cores_;
  std::vector<std::thread> helpers_;
  std::optional<timer_t> timer_;
  std::atomic<uint32_t> launches_ = 0;
  std::atomic<uint32_t> busy_helpers_ = 0;
  std::atomic<bool> doors_open_ = false;
  std::atomic<bool> closing_ = false;
};

}  // namespace

Result<std::unique_ptr<BlockRunner>> BlockRunner::open(unsigned cores) {
  handle_signals();
  auto runner = std::make_unique<Runner>(cores);
  BOOTH_TRY(runner->make_timer());
  return std::unique_ptr<BlockRunner>(std::move(runner));
}

}  // namespace booth
