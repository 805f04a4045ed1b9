#include <gmock/gmock.h>

#include <csignal>

#include "tests/support/home_processes.h"
#include "tests/support/scratch_booth.h"

namespace booth {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr const char* kernels = R"(__global__ void fine(volatile int* x) { *x = 1; }
__global__ void wild(volatile int* x) { printf("about to fall\n"); ((int*)(long)*x)[1] = 1; }
__global__ void hang(volatile int* x) { while (*x == 0) {} }
__global__ void quit(volatile int* x) { ABEND(42); }
)";

class Abends : public ::testing::Test {
 protected:
  /// Writes `test.job`: a member for each of `names`, which runs that kernel and checks its result.
  void write_deck(std::string_view names, std::string_view run_keys = "",
                  std::string_view job_keys = "") {
    booth.write("k.cu", kernels);
    booth.write("test.job", fmt::format(R"(job: RISKY
matrix: {{KERNEL: [{}]}}
{}
steps:
  - {{name: COMP, compile: k.cu}}
  - {{name: GO, run: $KERNEL, grid: 1, block: 1, args: {{x: {{values: [0]}}}}, {}}}
  - {{name: CHECK, validate: GO.x, expect: 1}}
)",
                                        names, job_keys, run_keys));
  }

  CommandResult submit() const { return booth.run({"submit", "test.job"}); }
  std::string outcomes() const {
    return booth.query("select group_concat(coalesce(abend, outcome, state), ' ') from jobs");
  }

  /// Waits until the first job is in its `run` step, and returns the one initiator.
  pid_t wait_for_hang() const {
    EXPECT_TRUE(eventually([&] {
      return booth.query("select state from steps where job = 1 and name = 'GO'") == "running";
    }));
    return processes_of(booth.home(), "booth-initiator").at(0);
  }

  ScratchBooth booth;
};

TEST_F(Abends, FaultCostsOnlyItsOwnJob) {
  write_deck("wild, fine, quit, fien, fine");
  const CommandResult result = submit();
  EXPECT_EQ(result.status, 12);
  EXPECT_EQ(outcomes(), "G0C5 ok U0042 S806 ok");
  EXPECT_EQ(booth.query("select state, rc, abend from steps where job = 1"),
            "ended,0,\nabended,,G0C5\nflushed,,");
  EXPECT_EQ(booth.query("select job, step, code, kernel from abends order by job"),
            "1,GO,G0C5,wild\n3,GO,U0042,quit\n4,GO,S806,fien");
  EXPECT_THAT(result.out, AllOf(HasSubstr("RISKY[KERNEL=wild]: step GO failed with ABEND G0C5"),
                                HasSubstr("did you mean fine?"), HasSubstr(": 2 ok, 3 abend\n")));
  EXPECT_EQ(booth.output("GO"), "about to fall\n");
  EXPECT_THAT(booth.run({"spool", "1", "--class", "D"}).out,
              AllOf(HasSubstr("GO.SYSUDUMP class D ---\nABEND G0C5: "),
                    HasSubstr("launch    grid 1, block 1, on cpu\n"), HasSubstr("x = i32[1]\n")));
}

TEST_F(Abends, KernelPastItsTimeIsG002) {
  write_deck("hang, fine", "time: 2s");
  const CommandResult result = submit();
  EXPECT_EQ(result.status, 12);
  EXPECT_EQ(outcomes(), "G002 ok");
  EXPECT_THAT(result.out, HasSubstr("still running at the step's time limit of 2.00 s"));
}

TEST_F(Abends, CompilePastTheJobsTimeIsS322) {
  const CommandResult result = booth.submit(R"(job: HASTY
time: 1ms
steps:
  - {name: COMP, compile: {lang: cuda, source: '__global__ void k() {}'}, time: 10m}
)");
  EXPECT_EQ(result.status, 12);
  EXPECT_EQ(booth.query("select state, abend from steps"), "abended,S322");
  EXPECT_THAT(result.out, HasSubstr("the job's time limit of 1.00 ms"));
}

TEST_F(Abends, KilledInitiatorCostsOnlyItsOwnJob) {
  write_deck("hang, fine, fine");
  booth.write("home/settings.yaml", "cores: 1");
  RunningCommand command = booth.start({"submit", "test.job"});
  kill(wait_for_hang(), SIGKILL);
  EXPECT_EQ(command.wait().status, 12);
  EXPECT_EQ(outcomes(), "S2F3 ok ok");
}

class Interrupted : public Abends, public ::testing::WithParamInterface<int> {
 protected:
  Interrupted() {
    write_deck("hang, hang");
    booth.write("home/settings.yaml", "cores: 1");
  }
};

TEST_P(Interrupted, EndsEveryJobAndProcess) {
  RunningCommand command = booth.start({"submit", "test.job"});
  const pid_t initiator = wait_for_hang();
  EXPECT_THAT(booth.run({"status"}).out,
              AllOf(HasSubstr("running"), HasSubstr("waiting for a free core")));
  kill(command.process(), GetParam());
  EXPECT_EQ(command.wait().status, 12);
  EXPECT_TRUE(eventually([&] { return is_gone(initiator); }));
  EXPECT_EQ(booth.query("select distinct state, outcome, abend from jobs"), "ended,abend,S222");
  EXPECT_EQ(booth.query("select state, abend from steps where job = 1"),
            "ended,\nabended,S222\nflushed,");
  EXPECT_EQ(booth.query("select distinct state from steps where job = (select max(id) from jobs)"),
            "flushed");
  EXPECT_THAT(booth.output("COMP"), HasSubstr("kernel hang"));
  EXPECT_EQ(booth.query("pragma integrity_check"), "ok");
}

INSTANTIATE_TEST_SUITE_P(BySignal, Interrupted, ::testing::Values(SIGINT, SIGTERM, SIGHUP));

}  // namespace
}  // namespace booth
