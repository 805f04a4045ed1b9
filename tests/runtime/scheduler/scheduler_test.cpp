#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <random>

#include "runtime/scheduler/job_queue.h"
#include "runtime/scheduler/journal.h"
#include "runtime/scheduler/ledger.h"
#include "runtime/steps/core_gate.h"
#include "tests/support/scratch_folder.h"

namespace booth {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class Queue : public ::testing::Test {
 protected:
  /// One submission, whose jobs are 1, 2... and are called so.
  void submit(const Settings& settings, const std::vector<Needs>& jobs, unsigned width = UINT_MAX) {
    queue.set_capacity(settings, 4, 1000);
    queue.begin_submission(1, width);
    for (size_t index = 0; index < jobs.size(); ++index) {
      queue.add(std::to_string(index + 1), jobs[index], {}, JobOutcome::ok);
    }
    queue.end_submission();
  }
  std::vector<JobId> started() {
    std::vector<JobId> jobs;
    while (const std::optional<Task> task = queue.take(false)) jobs.push_back(task->job);
    return jobs;
  }
  std::vector<JobQueue::Doomed> end(JobId job, bool succeeded = true) {
    queue.free_slots({job});
    return queue.end(job, succeeded ? JobOutcome::ok : JobOutcome::failed);
  }

  JobQueue queue;
};

TEST_F(Queue, ClassAtItsLimitHoldsUpNoOther) {
  submit({.initiators = {{'A', 1}}}, {{}, {}, {.job_class = 'B'}});
  EXPECT_THAT(started(), ElementsAre(1, 3));
  EXPECT_EQ(queue.why_waiting(2), "for an initiator of class A, which has 1");
  end(1);
  EXPECT_THAT(started(), ElementsAre(2));
}

TEST_F(Queue, WideJobIsNotOvertakenAndOneWiderThanTheMachineRunsAlone) {
  submit({}, {{}, {.cores = 9}, {}});
  EXPECT_THAT(started(), ElementsAre(1));
  EXPECT_EQ(queue.why_waiting(3), "for jobs that are ahead of it in the queue");
  end(1);
  EXPECT_THAT(started(), ElementsAre(2));
}

TEST_F(Queue, RegionsShareTheMemoryInOrder) {
  submit({}, {{.memory_bytes = 600}, {.memory_bytes = 601}, {.memory_bytes = 100}, {}});
  EXPECT_THAT(started(), ElementsAre(1, 4));
  end(1);
  EXPECT_THAT(started(), ElementsAre(2, 3));
}

TEST_F(Queue, DeviceSlotsAndTheSubmittersCoresAreKept) {
  submit({.devices = {{"cpu", 1}}}, {{.devices = {"cpu"}}, {.devices = {"cpu"}}, {}, {}}, 2);
  EXPECT_THAT(started(), ElementsAre(1, 3));
  EXPECT_EQ(queue.why_waiting(2), "for a slot on the device cpu");
  EXPECT_EQ(queue.why_waiting(4), "for a free core: its submitter could use 2");
}

TEST_F(Queue, ReadersShareADataSetAndDoNotStarveAWriter) {
  const Needs reader{.datasets = {{"D", false}}}, writer{.datasets = {{"D", true}}};
  submit({}, {reader, reader, writer, reader});
  EXPECT_THAT(started(), ElementsAre(1, 2));
  end(1);
  EXPECT_THAT(started(), IsEmpty());
  EXPECT_EQ(queue.why_waiting(3), "for the data set D, which JOB00002 holds");
  end(2);
  EXPECT_THAT(started(), ElementsAre(3));
}

TEST_F(Queue, FailureDoomsOnlyJobsThatNeedSuccess) {
  submit({}, {{}, {.after = {{"1"}}}, {.after = {{"1", true}}}});
  EXPECT_THAT(started(), ElementsAre(1));
  EXPECT_EQ(queue.why_waiting(3), "for the job 1 to end");
  EXPECT_THAT(end(1, false), ElementsAre(::testing::Field(&JobQueue::Doomed::job, 2)));
  EXPECT_THAT(started(), ElementsAre(3));
}

TEST_F(Queue, ReleasedJobTakesItsOldPlace) {
  submit({.cores = 1}, {{}, {}, {}});
  queue.set_state(1, JobState::held);
  EXPECT_THAT(started(), ElementsAre(2));
  queue.set_state(1, JobState::queued);
  end(2);
  EXPECT_THAT(started(), ElementsAre(1));
}

TEST(Journal, GivesEachMessageOnceToWhicheverReaderComesAfterACrash) {
  const ScratchFolder folder;
  const Path file = folder.path() / "journal";
  Journal writer = *Journal::create(file), reader = *Journal::open(file);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): failures must repeat.
  std::vector<std::string> written, committed;
  const auto commit = [&] {
    while (const std::optional<Journal::Entry> entry = *reader.read()) {
      committed.push_back(entry->message);
    }
    reader.release();
  };
  for (int round = 0; round < 500; ++round) {
    written.emplace_back(random() % (round % 50 == 0 ? 900'000 : 9000), static_cast<char>(round));
    writer.write(round, written.back(), commit);
    if (round % 7 != 0) continue;
    // This reader dies with a message read but not committed.
    const uint64_t position = reader.position();
    ASSERT_TRUE(reader.read());
    reader = *Journal::open(file);
    reader.seek(position);
  }
  commit();
  EXPECT_TRUE(committed == written);
}

class OneJob : public ::testing::Test {
 protected:
  ScratchFolder folder;
  Store store = *Store::open({folder.path()});
  JobId job = *store.add_job(
      {.submission = *store.add_submission({}), .name = "TWO", .steps = {{"A"}, {"B"}}}, {});
  Ledger ledger = *Ledger::open(store, job);
};

TEST_F(OneJob, StateChangesOnlyByLegalEventsWhichAreLogged) {
  EXPECT_EQ(ledger.apply(JobEvent::finish, {}).error().message,
            "cannot finish JOB00001: it is queued");
  for (const JobEvent event :
       {JobEvent::hold, JobEvent::release, JobEvent::dispatch, JobEvent::cancel}) {
    ASSERT_TRUE(ledger.apply(event, {}));
  }
  EXPECT_EQ(ledger.record().state, JobState::running);
  EXPECT_FALSE(ledger.apply(JobEvent::hold, {}));
  ASSERT_TRUE(ledger.apply(JobEvent::finish, {}));
  EXPECT_FALSE(ledger.apply(JobEvent::dispatch, {}));
  EXPECT_EQ(*store.database().integer("SELECT count(*) FROM event"), 5);
}

TEST_F(OneJob, ReportOfSuccessWithAStepStillToRunIsNotBelieved) {
  EXPECT_TRUE(*ledger.add(StintBegan{}) && *ledger.add(StepBegan{0}) &&
              *ledger.add(StepEnded{{0, StepState::ended, {.rc = 0}}}));
  EXPECT_FALSE(*ledger.add(StepBegan{0})) << "a step that is over cannot begin";
  EXPECT_FALSE(*ledger.add(StepBegan{2}));
  EXPECT_FALSE(*ledger.add(StintEnded{.job_end = JobEnd()}));
  ASSERT_TRUE(ledger.cut_short(JobEvent::finish, {.abend = "S0C1", .cause = "it left"}, true));
  EXPECT_EQ(ledger.record().end->outcome, JobOutcome::abend);
  EXPECT_EQ(ledger.record().steps[1].state, StepState::flushed);
}

TEST(CoreGate, NobodyWorksBesideOneWhoHasTheCoresAlone) {
  struct Shared {
    std::atomic<int> working, overlaps, turns_alone;
  };
  auto* shared =
      new (mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))
          Shared{};
  const ScratchFolder folder;
  for (int process = 0; process < 4; ++process) {
    if (fork() != 0) continue;
    const CoreGate gate = *CoreGate::open(folder.path() / "gate");
    for (int round = 0; round < 50; ++round) {
      const bool alone = round % 3 == 1;
      alone ? gate.take_alone() : gate.share();
      ++shared->working;
      usleep(100);  // Stands for work; nothing waits on it.
      if (alone && shared->working != 1) ++shared->overlaps;
      if (alone) ++shared->turns_alone;
      --shared->working;
    }
    _exit(0);
  }
  while (wait(nullptr) > 0) {
  }
  EXPECT_EQ(shared->turns_alone, 4 * 17);
  EXPECT_EQ(shared->overlaps, 0);
  munmap(shared, sizeof(Shared));
}

}  // namespace
}  // namespace booth
