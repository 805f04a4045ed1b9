#include "spool/base/processes.h"

#include <gtest/gtest.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <functional>
#include <thread>

#include "spool/base/files.h"
#include "spool/base/memory_budget.h"

namespace booth {
namespace {

/// A marked child and its descendants. All hold a pipe, whose end shows that they are gone.
class Family {
 public:
  /// Returns once `ready` has been called, in any of them. Whoever returns from `life` sleeps.
  explicit Family(const std::function<void(const Family&)>& life) {
    int ends[2];
    EXPECT_EQ(pipe(ends), 0);
    reading_ = Descriptor(ends[0]);
    writing_ = Descriptor(ends[1]);
    first_ = fork();
    if (first_ == 0) {
      take_mark(mark);
      life(*this);
      sleep(60);
      _exit(0);
    }
    writing_ = {};
    char byte = 0;
    EXPECT_EQ(read(reading_.get(), &byte, 1), 1);
  }
  ~Family() { waitpid(first_, nullptr, 0); }

  void ready() const { std::ignore = write_all(writing_.get(), "!", "a pipe"); }

  bool is_gone() const {
    pollfd end{reading_.get(), POLLIN};
    return poll(&end, 1, 0) == 1 && (end.revents & POLLHUP) != 0;
  }

  const uint64_t mark = new_mark();

 private:
  Descriptor reading_, writing_;
  pid_t first_ = 0;
};

TEST(Marks, FindAnOrphanInAnotherSessionAndSpareStrangers) {
  const Family strangers([](const Family& family) { family.ready(); });
  const Family marked([](const Family& family) {
    const pid_t parent = getpid();
    if (fork() != 0) _exit(0);
    setsid();
    while (getppid() == parent) std::this_thread::yield();
    family.ready();
  });
  EXPECT_EQ(end_marked_processes(marked.mark), 1);
  EXPECT_TRUE(marked.is_gone());
  EXPECT_EQ(end_marked_processes(marked.mark), 0);
  EXPECT_FALSE(strangers.is_gone());
  EXPECT_EQ(end_marked_processes(strangers.mark), 1);
}

TEST(Marks, FindADescendantThatHasLostTheMark) {
  const Family marked([](const Family& family) {
    if (fork() != 0) return;
    drop_mark();
    if (fork() == 0) family.ready();
  });
  EXPECT_EQ(end_marked_processes(marked.mark), 3);
  EXPECT_TRUE(marked.is_gone());
}

TEST(Marks, AreKeptElsewhereUnderAHardLimit) {
  const Family marked([](const Family& family) {
    const rlimit few{100, 100};
    setrlimit(RLIMIT_LOCKS, &few);
    take_mark(family.mark);
    family.ready();
  });
  EXPECT_EQ(end_marked_processes(marked.mark), 1);
  EXPECT_TRUE(marked.is_gone());
}

TEST(Marks, FindProcessesThatForkMeanwhile) {
  const Family marked([](const Family& family) {
    family.ready();
    // Each generation leaves an orphan that sleeps and one that goes on.
    for (int generation = 0; generation < 200; ++generation) {
      if (fork() == 0) return;
      if (fork() != 0) _exit(0);
    }
  });
  EXPECT_GE(end_marked_processes(marked.mark), 1);
  EXPECT_TRUE(marked.is_gone());
}

TEST(Marks, FindAProcessWhoseFirstThreadHasEnded) {
  const Family marked([](const Family& family) {
    std::thread([&family, first = pthread_self()] {
      pthread_join(first, nullptr);
      family.ready();
      sleep(60);
    }).detach();
    syscall(SYS_exit, 0);
  });
  EXPECT_EQ(end_marked_processes(marked.mark), 1);
  EXPECT_TRUE(marked.is_gone());
}

TEST(Processes, ALaterOneWithTheSameIdIsNotSignalled) {
  Process process = *find_process(getpid());
  EXPECT_EQ(process.parent, getppid());
  EXPECT_TRUE(send_signal(process, 0));
  --process.started;
  EXPECT_FALSE(send_signal(process, 0));
}

TEST(MemoryBudget, CountsTheClaimsThatAreAlive) {
  set_memory_budget(3 << 20);
  Result<MemoryClaim> first = MemoryClaim::make(2 << 20);
  const Result<MemoryClaim> second = MemoryClaim::make(2 << 20);
  EXPECT_EQ(second.error().number, ENOMEM);
  EXPECT_EQ(second.error().message,
            "2.0 MiB, with the 2.0 MiB in use, is more than the `region` of 3.0 MiB");
  *first = {};
  EXPECT_TRUE(MemoryClaim::make(3 << 20));
  EXPECT_EQ(set_memory_budget(std::nullopt), 3 << 20);
  EXPECT_EQ(MemoryClaim::make(uint64_t{1} << 60).error().number, ENOMEM);
}

}  // namespace
}  // namespace booth
