#include <gmock/gmock.h>

#include "tests/support/scratch_booth.h"

namespace booth {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kernels =
    R"(__global__ void twice(const int* x, int* y) { y[threadIdx.x] = 2 * x[threadIdx.x]; }
__global__ void quit(int code) { ABEND(code); }
)";
constexpr const char* compile_and_double = R"(
  - {name: COMP, compile: k.cu}
  - {name: GO, run: twice, grid: 1, block: 4, args: {x: {values: [1, 2, 3, 4]}, y: {shape: 4}}})";
constexpr const char* check_doubled = "\n  - {name: CHECK, validate: GO.y, expect: [2, 4, 6, 8]";

class Flow : public ::testing::Test {
 protected:
  Flow() {
    booth.write("k.cu", kernels);
    booth.write("home/settings.yaml", "cores: 2\n");
  }

  CommandResult submit(const std::string& steps, std::string_view job_keys = "") const {
    return booth.submit(fmt::format("job: J\n{}\nsteps:{}\n", job_keys, steps));
  }

  /// Such as "A=3! B=0 C=flushed", of the latest job; a failure has the mark.
  std::string steps() const {
    return booth.query(
        R"(select group_concat(name || '=' || coalesce(abend, rc, state) || iif(failed, '!', ''), ' ')
                          from steps where job = (select max(id) from jobs))");
  }
  std::string outcome() const {
    return booth.query("select outcome, maxcc from jobs order by id desc limit 1");
  }
  std::string file(const char* name) const { return *read_file(booth.path() / name); }

  ScratchBooth booth;
};

TEST_F(Flow, FailureFlushesAllButStepsWhoseConditionNamesAnOutcome) {
  EXPECT_EQ(submit(R"(
  - {name: A, shell: exit 3}
  - {name: B, shell: 'true'}
  - {name: C, shell: 'true', if: N == 1}
  - {name: D, shell: 'true', if: failed and A.rc == 3}
  - {name: E, shell: 'true', if: abend}
  - {name: F, shell: 'true', if: B.rc == 0}
  - {name: G, shell: 'true', if: always}
  - {name: H, shell: 'true'})",
                   "set: {N: 1}")
                .status,
            8);
  EXPECT_EQ(steps(), "A=3! B=flushed C=flushed D=0 E=skipped F=skipped G=0 H=flushed");
  EXPECT_EQ(outcome(), "failed,3");
}

TEST_F(Flow, ContinueGoesOnButTheJobFailsAndMaxrcExcuses) {
  EXPECT_EQ(
      submit(
          "\n  - {name: A, shell: exit 1, continue: true}\n  - {name: B, shell: exit 2, maxrc: 2}")
          .status,
      8);
  EXPECT_EQ(steps(), "A=1! B=2");
}

TEST_F(Flow, JobWhoseStepsAreAllSkippedHasNotPassed) {
  const CommandResult result = submit("\n  - {name: A, shell: touch ran, if: has(cuda)}");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, AllOf(HasSubstr("1 skipped"), Not(HasSubstr(" ok"))));
  EXPECT_EQ(submit("\n  - {name: A, shell: touch ran}", "typrun: scan").status, 0);
  EXPECT_EQ(booth.query("select outcome from jobs"), "skipped\nskipped");
  EXPECT_THAT(booth.output("", "JESJCL"), HasSubstr("touch ran"));
  EXPECT_FALSE(std::filesystem::exists(booth.path() / "ran"));
}

TEST_F(Flow, AskingForAGenerationOfAPlainDataSetIsAnErrorAndNoSkip) {
  ASSERT_EQ(booth.run({"catalog", "import", "PLAIN", "k.cu"}).status, 0);
  submit(
      "\n  - {name: NONE, shell: 'true', if: exists(OTHER(0))}\n  - {name: A, shell: 'true', if: "
      "exists(PLAIN(0))}");
  EXPECT_EQ(steps(), "NONE=skipped A=12!");
}

TEST_F(Flow, SkippedStepsBufferIsAnError) {
  submit(R"(
  - {name: COMP, compile: k.cu}
  - {name: GO, run: twice, grid: 1, block: 1, args: {x: {values: [1]}, y: {shape: 1}}, if: has(hip)}
  - {name: CHECK, validate: GO.y, expect: 2})");
  EXPECT_EQ(steps(), "COMP=0 GO=skipped CHECK=12!");
}

TEST_F(Flow, ExpectedFaultPassesAndLaterStepsStillHaveEarlierBuffers) {
  EXPECT_EQ(submit(compile_and_double + std::string(R"(
  - {name: BAD, run: quit, grid: 1, block: 1, args: {code: 7}, expect_abend: U0007}
  - {name: SEEN, shell: exit 5, expect_rc: 5, if: BAD.abendcc == U0007})") +
                   check_doubled + "}")
                .status,
            0);
  EXPECT_EQ(steps(), "COMP=0 GO=0 BAD=U0007 SEEN=5 CHECK=0");
  EXPECT_EQ(outcome(), "ok,0");
  EXPECT_TRUE(std::filesystem::is_empty(booth.home() / "kept"));
}

TEST_F(Flow, AnyOtherOutcomeThanTheExpectedIsRc8) {
  const CommandResult result = submit(R"(
  - {name: COMP, compile: k.cu, expect_rc: 12, continue: true}
  - {name: BAD, run: quit, grid: 1, block: 1, args: {code: 7}, expect_abend: G0C4, maxrc: 12})");
  EXPECT_EQ(result.status, 8);
  EXPECT_EQ(steps(), "COMP=8! BAD=8!");
  EXPECT_THAT(result.out, HasSubstr("it ended with ABEND U0007, but ABEND G0C4 was expected"));
}

TEST_F(Flow, CallMeetsItsExpectationWithAnyOfItsSteps) {
  submit(R"(
  - {name: MET, expect_rc: 3, steps: [{name: A, shell: 'true'}, {name: B, shell: exit 3}, {name: C, shell: exit 9}]}
  - {name: UNMET, expect_rc: 3, steps: [{name: A, shell: 'true'}]}
  - {name: AFTER, shell: 'true'})");
  EXPECT_EQ(steps(), "MET.A=0 MET.B=3 MET.C=skipped UNMET.A=8! AFTER=flushed");
}

TEST_F(Flow, StepThatPassesOnARetryIsFlaky) {
  const CommandResult result =
      submit("\n  - {name: A, shell: 'echo x >> tries; test $(wc -l < tries) = 3', retry: 5}");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, HasSubstr("flaky"));
  EXPECT_EQ(booth.query("select attempts, flaky from steps"), "3,1");
}

TEST_F(Flow, FaultingKernelIsRetriedInFreshProcessesAndThenGivenUp) {
  EXPECT_EQ(
      submit(compile_and_double +
             std::string(
                 "\n  - {name: BAD, run: quit, grid: 1, block: 1, args: {code: 1}, retry: 2}") +
             check_doubled + ", if: abend}")
          .status,
      12);
  EXPECT_EQ(steps(), "COMP=0 GO=0 BAD=U0001! CHECK=0");
  EXPECT_EQ(booth.query("select attempts, flaky from steps where name = 'BAD'"), "3,0");
}

TEST_F(Flow, InstancesRunSideBySideAndOneFailingStopsNoOther) {
  // Each waits for the other, so one after the other they would run out of time.
  EXPECT_EQ(submit(compile_and_double + std::string(R"(
  - name: SIDE
    matrix: {I: [0, 1]}
    steps:
      - {name: MEET, shell: 'touch here$I; until test -e here$((1 - I)); do sleep 0.01; done; exit $I', time: 60s}
      - {name: CHECK, validate: GO.y, expect: [2, 4, 6, 8]}
  - {name: AFTER, shell: 'true'}
  - {name: TIDY, shell: 'true', if: SIDE.rc == 1})"))
                .status,
            8);
  EXPECT_EQ(steps(),
            "COMP=0 GO=0 SIDE[I=0].MEET=0 SIDE[I=0].CHECK=0 SIDE[I=1].MEET=1! "
            "SIDE[I=1].CHECK=flushed AFTER=flushed TIDY=0");
}

TEST_F(Flow, NestedInstancesEachRunOnceAndHandOnTheirBuffers) {
  EXPECT_EQ(submit(R"(
  - {name: COMP, compile: k.cu}
  - name: OUT
    matrix: {I: [1, 2, 3]}
    steps:
      - name: IN
        matrix: {J: [1, 2]}
        steps:
          - {name: GO, run: twice, grid: 1, block: 1, args: {x: {values: [$I * 10 + $J]}, y: {shape: 1}}}
          - {name: BAD, run: quit, grid: 1, block: 1, args: {code: 1}, expect_abend: U0001}
          - {name: SAY, shell: echo $I$J >> ran}
  - {name: CHECK, validate: 'OUT[I=2].IN[J=1].GO.y', expect: 42}
  - {name: SORT, shell: sort ran | xargs})")
                .status,
            0);
  EXPECT_EQ(booth.output("SORT"), "11 12 21 22 31 32\n");
}

TEST_F(Flow, LoopStopsAtAFailureAndIsRetriedWhole) {
  const std::string body =
      ", steps: [{name: A, shell: 'echo x >> ran; test $(wc -l < ran) != 2'}, {name: B, shell: "
      "echo b}]}";
  const CommandResult result = submit("\n  - {name: L, loop: 5" + body);
  EXPECT_THAT(result.out, HasSubstr("step L.A ended with RC 1 in iteration 2"));
  EXPECT_EQ(steps(), "L=1! L.A=1! L.B=0");
  booth.write("ran", "");
  EXPECT_EQ(submit("\n  - {name: L, loop: 3, retry: 1" + body).status, 0);
  EXPECT_EQ(steps(), "L=0 L.A=0 L.B=0");
  EXPECT_EQ(file("ran"), "x\nx\nx\nx\nx\n");
}

TEST_F(Flow, FaultInALoopAbendsItOnce) {
  EXPECT_EQ(submit(R"(
  - {name: COMP, compile: k.cu}
  - {name: L, loop: 3, steps: [{name: BAD, run: quit, grid: 1, block: 1, args: {code: 2}}]}
  - {name: TIDY, shell: 'true', if: abend})")
                .status,
            12);
  EXPECT_EQ(steps(), "COMP=0 L=U0002! L.BAD=U0002! TIDY=0");
  EXPECT_EQ(booth.query("select step from abends"), "L.BAD");
}

TEST_F(Flow, LoopsOwnErrorFailsItButACodeThatItsStepMayHaveDoesNot) {
  EXPECT_EQ(submit(compile_and_double + std::string(R"(
  - {name: FINE, loop: 2, steps: [{name: A, shell: exit 20, maxrc: 20}]}
  - {name: L, loop: 3, until: "GO.y[9] > 0", steps: [{name: A, shell: 'true'}]}
  - {name: AFTER, shell: 'true'})"))
                .status,
            8);
  EXPECT_EQ(steps(), "COMP=0 GO=0 FINE=20 FINE.A=20 L=12! L.A=0 AFTER=flushed");
}

TEST_F(Flow, LoopInWhichNothingRanHasNotPassed) {
  submit(R"(
  - {name: L, loop: 3, steps: [{name: A, shell: exit 1, if: has(cuda)}]}
  - {name: NONE, loop: 0, steps: [{name: A, shell: exit 1}]})");
  EXPECT_EQ(steps(), "L=skipped L.A=skipped NONE=skipped NONE.A=skipped");
  EXPECT_EQ(outcome(), "skipped,");
}

TEST_F(Flow, ExpectationOfACallHoldsAcrossItsInstances) {
  submit(R"(
  - {name: MET, expect_rc: 3, steps: [{name: S, matrix: {I: [1, 2]}, steps: [{name: A, shell: exit 3; echo $I}]}]}
  - {name: UNMET, expect_rc: 3, matrix: {I: [1, 2]}, steps: [{name: A, shell: echo $I, continue: true}]}
  - {name: AFTER, shell: 'true'})");
  EXPECT_EQ(steps(), "MET.S[I=1].A=3 MET.S[I=2].A=3 UNMET[I=1].A=8! UNMET[I=2].A=8! AFTER=flushed");
}

TEST_F(Flow, RouteFailureIsRememberedByTheNextInitiator) {
  EXPECT_EQ(submit("\n  - {name: A, shell: echo a}\n  - {name: B, shell: 'test -e once || { touch "
                   "once; kill -9 $PPID; sleep 60; }', retry: 1}",
                   "route: {A.*: {class: A, path: /dev/full}}")
                .status,
            8);
  EXPECT_EQ(steps(), "A=0 B=0");
}

TEST_F(Flow, NameMeansEveryMemberAtItsLatestRestart) {
  submit("\n  - {name: A, shell: test -e mended$I}", "matrix: {I: [1, 2]}");
  booth.write("mended2", "");
  EXPECT_EQ(booth.run({"restart", "J[I=2]"}).status, 0);
  EXPECT_EQ(booth.run({"wait", "J"}).status, 8);
  booth.write("mended1", "");
  EXPECT_EQ(booth.run({"restart", "J"}).status, 0);
  EXPECT_THAT(booth.run({"wait", "J"}).out, HasSubstr(": 2 ok"));
}

TEST_F(Flow, RestartFromALaterStepBypassesOnlyWhatStoodInItsWay) {
  submit(R"(
  - {name: L, loop: 2, expect_rc: 1, steps: [{name: A, shell: echo l >> ran; exit 1}, {name: B, shell: 'true'}]}
  - {name: SOFT, shell: exit 2, continue: true}
  - {name: HARD, shell: exit 3}
  - {name: S, matrix: {I: [1, 2]}, steps: [{name: A, shell: test -e mended$I}]})");
  const CommandResult result = booth.run({"restart", "last", "--from", "S"});
  EXPECT_THAT(result.err,
              HasSubstr("step HARD failed with RC 3 in JOB00001, and --from bypasses it"));
  booth.write("mended2", "");
  EXPECT_EQ(booth.run({"restart", "last", "--from", "S[I=2]"}).status, 8);
  EXPECT_EQ(steps(), "L=1 L.A=1 L.B=skipped SOFT=2! HARD=skipped S[I=1].A=1! S[I=2].A=0");
  booth.run({"restart", "last"});
  EXPECT_EQ(file("ran"), "l\n");
}

TEST_F(Flow, RestartLeavesOutWhatFollowsASkippedJob) {
  EXPECT_EQ(booth
                .submit(R"({job: GPU, steps: [{name: A, shell: 'true', if: has(cuda)}]}
---
{job: REPORT, after: GPU, steps: [{name: A, shell: 'true'}]}
---
{job: OTHER, steps: [{name: A, shell: test -e mended}]})")
                .status,
            8);
  EXPECT_EQ(booth.run({"wait", "REPORT"}).status, 0);
  booth.write("mended", "");
  EXPECT_EQ(booth.run({"restart", "last"}).status, 0);
  EXPECT_EQ(booth.query("select name from jobs where id > 3"), "OTHER");
}

TEST_F(Flow, OutlimKeepsSoManyLinesAndThenAbends) {
  EXPECT_EQ(submit("\n  - {name: FITS, shell: seq 3, outlim: 3}\n  - {name: LOUD, exec: ['yes']}",
                   "outlim: 5")
                .status,
            12);
  EXPECT_EQ(steps(), "FITS=0 LOUD=S722!");
  EXPECT_EQ(booth.output("LOUD"), "y\ny\n");
}

TEST_F(Flow, AfterWaitsForEveryMemberAndSkipsWhatFollowsAFailure) {
  const std::string deck = R"(job: REPORT
after: {jobs: [MAKE, USE], when: ended}
steps: [{name: A, shell: ls made*}]
---
job: MAKE
matrix: {I: [1, 2, 3]}
steps: [{name: A, shell: 'touch made$I; test $I != 2 -o -e mended'}]
---
job: USE
after: make
steps: [{name: A, shell: 'true'}]
)";
  EXPECT_EQ(booth.submit(deck).status, 8);
  EXPECT_EQ(booth.query("select group_concat(outcome, ' ') from jobs"), "ok ok failed ok skipped");
  EXPECT_EQ(booth.run({"spool", "REPORT", "--raw", "--class", "A"}).out, "made1\nmade2\nmade3\n");
  EXPECT_EQ(booth.run({"wait", "USE"}).status, 8);
  EXPECT_THAT(booth.run({"restart", "USE"}).err,
              HasSubstr("comes after make (JOB00003), which has not succeeded"));
  booth.write("mended", "");
  EXPECT_EQ(booth.run({"restart", "last"}).status, 0);
  EXPECT_EQ(booth.query("select name, restart_of, outcome from jobs where id > 5"),
            "MAKE,3,ok\nUSE,5,ok");
}

TEST_F(Flow, RestartHasEarlierBuffersAndCodesAndSaysWhatChanged) {
  EXPECT_EQ(submit(compile_and_double + std::string(R"(
  - {name: ONCE, shell: 'echo x >> ran; exit 4', maxrc: 4}
  - {name: GATE, shell: test -e open})") +
                   check_doubled + ", if: ONCE.rc == 4 and not failed}")
                .status,
            8);
  booth.write("k.cu", "broken");
  booth.write("test.job", "broken");
  EXPECT_EQ(booth.run({"restart", "J"}).status, 8);
  booth.write("open", "");
  const CommandResult result = booth.run({"restart", "1"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, AllOf(HasSubstr("JOB00001 was restarted before, as JOB00002"),
                                HasSubstr("test.job has changed"),
                                HasSubstr("k.cu has changed since step COMP read it")));
  EXPECT_EQ(steps(), "COMP=0 GO=0 ONCE=4 GATE=0 CHECK=0");
  EXPECT_THAT(booth.run({"restart", "1"}).err, HasSubstr("nothing failed"));
  EXPECT_EQ(file("ran"), "x\n");
}

TEST_F(Flow, RestartRunsOnlyTheInstancesThatFailed) {
  submit(R"(
  - name: SIDE
    matrix: {I: [1, 2, 3]}
    steps: [{name: A, shell: echo a$I >> ran}, {name: B, shell: 'echo b$I >> ran; test $I != 2 -o -e open'}]
  - {name: SORT, shell: sort ran | xargs})");
  booth.write("open", "");
  EXPECT_EQ(booth.run({"restart", "last"}).status, 0);
  EXPECT_EQ(booth.output("SORT"), "a1 a2 a3 b1 b2 b2 b3\n");
}

TEST_F(Flow, KeepSaysWhatARestartCanStartFrom) {
  const std::string deck = compile_and_double +
                           std::string("\n  - {name: GATE, shell: test -e open}") + check_doubled +
                           "}";
  submit(deck, "keep: none");
  EXPECT_TRUE(std::filesystem::is_empty(booth.home() / "kept"));
  const CommandResult refused = booth.run({"restart", "last"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("`booth restart JOB00001 --from 'COMP'` makes them again"));
  EXPECT_THAT(booth.run({"restart", "last", "--from", "CMOP"}).err,
              HasSubstr("did you mean COMP?"));
  booth.write("open", "");
  EXPECT_EQ(booth.run({"restart", "last", "--from", "comp"}).status, 0);
  submit(deck, "keep: all");
  EXPECT_EQ(booth.run({"restart", "last", "--from", "CHECK"}).status, 0);
  EXPECT_EQ(booth.query("select count(*) from launches where job = 4"), "0");
}

TEST_F(Flow, DamagedResultsAreNeverUsed) {
  submit(compile_and_double + std::string("\n  - {name: GATE, shell: test -e open}") +
         check_doubled + "}");
  const Path kept = *std::filesystem::directory_iterator(booth.home() / "kept/1");
  std::string bytes = *read_file(kept);
  bytes.back() ^= 1;
  ASSERT_TRUE(replace_file(kept, bytes));
  booth.write("open", "");
  EXPECT_EQ(booth.run({"restart", "last"}).status, 8);
  EXPECT_THAT(booth.output("", "JESMSGLG"),
              HasSubstr("the results of step GO are lost: its file is damaged"));
}

}  // namespace
}  // namespace booth
