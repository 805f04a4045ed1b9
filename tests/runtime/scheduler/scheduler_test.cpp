#include <gmock/gmock.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <atomic>
#include <csignal>

#include "runtime/scheduler/initiator.h"
#include "runtime/steps/core_gate.h"
#include "tests/support/scratch_folder.h"

namespace booth {
namespace {

using ::testing::HasSubstr;
using Clock = Initiator::Clock;

TEST(JobState, ChangesOnlyByLegalEventsAndLogsThem) {
  const ScratchFolder folder;
  Store store = *Store::open({folder.path()});
  const JobId job = *enter_job(store, *store.add_submission({}), {.name = "FIRST"});
  EXPECT_EQ(apply_event(store, job, JobEvent::finish, {}).error().message,
            "cannot finish JOB00001: it is queued");
  EXPECT_EQ(*apply_event(store, job, JobEvent::dispatch, {}), JobState::running);
  EXPECT_FALSE(apply_event(store, job, JobEvent::dispatch, {}));
  EXPECT_EQ(*apply_event(store, job, JobEvent::cancel, {}), JobState::running);
  EXPECT_EQ(*apply_event(store, job, JobEvent::finish, {}), JobState::ended);
  for (const JobEvent event :
       {JobEvent::dispatch, JobEvent::cancel, JobEvent::finish, JobEvent::lose}) {
    EXPECT_FALSE(apply_event(store, job, event, {}));
  }
  std::string events;
  ASSERT_TRUE(store.database().run("SELECT name FROM event ORDER BY number", {},
                                   [&](Row row) { events += row[0].text() + " "; }));
  EXPECT_EQ(events, "dispatch cancel finish ");
}

TEST(JobState, QueuedJobEndsAtOnceWhenCancelledOrLost) {
  EXPECT_EQ(state_after(JobState::queued, JobEvent::cancel), JobState::ended);
  EXPECT_EQ(state_after(JobState::queued, JobEvent::lose), JobState::ended);
}

TEST(Ledger, InitiatorThatEndsEarlyNeverCountsAsSuccess) {
  const ScratchFolder folder;
  Store store = *Store::open({folder.path()});
  const Job job{.name = "TWO", .steps = {{.name = "A"}, {.name = "B"}}};
  Ledger ledger =
      *Ledger::open(store, *enter_job(store, *store.add_submission({}), job), &job, nullptr);
  ASSERT_TRUE(ledger.dispatch({}));
  const StepReport fine{.end = {.rc = 0}};
  EXPECT_FALSE(*ledger.add(fine, {})) << "a step cannot end before it starts";
  EXPECT_TRUE(*ledger.add(StepStarted{}, {}) && *ledger.add(fine, {}));
  ASSERT_TRUE(ledger.stop(JobEvent::finish, {"S0C1", "it left"}, {}));
  EXPECT_EQ(ledger.record().end->outcome, JobOutcome::abend);
  EXPECT_EQ(ledger.record().end->cause, "it left");
  EXPECT_EQ(ledger.record().steps[1].state, StepState::flushed);
}

void wait_for(Initiator& initiator, Clock::duration ahead = {}) {
  while (!initiator.has_ended()) {
    pollfd pipe{initiator.descriptor(), POLLIN};
    poll(&pipe, 1, -1);
    initiator.receive();
    initiator.enforce_deadline(Clock::now() + ahead);
  }
}

Interruption end_by_signal(int signal, bool in_kernel) {
  const auto initiator = *Initiator::start([&](const Send& send) {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    send(Watch{.in_kernel = in_kernel});
    raise(signal);
  });
  wait_for(*initiator);
  return initiator->interruption();
}

TEST(Initiator, DeathHasTheCodeOfItsSignal) {
  EXPECT_EQ(end_by_signal(SIGSEGV, false).code, "S0C4");
  EXPECT_EQ(end_by_signal(SIGILL, false).code, "S0C1");
  EXPECT_EQ(end_by_signal(SIGFPE, false).code, "S0C9");
  EXPECT_EQ(end_by_signal(SIGTERM, true).code, "S222");
  EXPECT_EQ(end_by_signal(SIGKILL, true).code, "S878");
  const Interruption in_kernel = end_by_signal(SIGABRT, true);
  EXPECT_EQ(in_kernel.code, "G0FF");
  EXPECT_EQ(in_kernel.cause, "BTH0533E the job's process died (SIGABRT) while the kernel ran");
}

TEST(Initiator, IsKilledPastItsDeadline) {
  for (const bool in_kernel : {false, true}) {
    const auto initiator = *Initiator::start([&](const Send& send) {
      send(Watch{Clock::now().time_since_epoch().count(), "the limit", in_kernel});
      pause();
    });
    wait_for(*initiator, std::chrono::minutes(1));
    EXPECT_EQ(initiator->interruption().code, in_kernel ? "G002" : "S322");
    EXPECT_THAT(initiator->interruption().cause, HasSubstr("still running at the limit"));
  }
}

TEST(Initiator, CarriesMessagesLargerThanItsPipe) {
  const std::string deck(3'000'000, 'x');
  const auto initiator = *Initiator::start([&](const Send& send) {
    send(JobStarted{deck});
    send(StepStarted{});
  });
  wait_for(*initiator);
  ASSERT_EQ(initiator->inbox.size(), 2);
  EXPECT_TRUE(std::get<JobStarted>(initiator->inbox[0].message).expanded_deck == deck);
}

TEST(CoreGate, NobodyWorksBesideOneWhoHasTheCoresAlone) {
  struct Shared {
    std::atomic<int> working, overlaps, turns_alone;
  };
  auto* shared =
      new (mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))
          Shared{};
  const ScratchFolder folder;
  const CoreGate gate = *CoreGate::open(folder.path() / "cores.lock");
  std::vector<std::unique_ptr<Initiator>> initiators(4);
  for (auto& initiator : initiators) {
    initiator = *Initiator::start([&](const Send&) {
      for (int round = 0; round < 50; ++round) {
        const bool alone = round % 3 == 1;
        alone ? gate.take_alone() : gate.share();
        ++shared->working;
        usleep(100);  // Stands for work; nothing waits on it.
        if (alone && shared->working != 1) ++shared->overlaps;
        if (alone) ++shared->turns_alone;
        --shared->working;
      }
    });
  }
  for (const auto& initiator : initiators) wait_for(*initiator);
  EXPECT_EQ(shared->turns_alone, 4 * 17);
  EXPECT_EQ(shared->overlaps, 0);
  munmap(shared, sizeof(Shared));
}

}  // namespace
}  // namespace booth
