#include <gmock/gmock.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>

#include "runtime/scheduler/connection.h"
#include "runtime/scheduler/protocol.h"
#include "tests/support/home_processes.h"
#include "tests/support/scratch_booth.h"

namespace booth {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

// Runs until the file `go` exists, with a grandchild that has left its session and its environment.
constexpr const char* blocker = R"(job: BLOCK
steps:
  - {name: BEFORE, shell: echo x >> before}
  - name: WAIT
    shell: |
      (setsid env -i sleep 600 > /dev/null 2>&1 & echo $! > daemon.new; mv daemon.new daemon)
      printf partial; until test -e go; do sleep 0.01; done
  - {name: TIDY, shell: echo tidied, if: always}
)";
constexpr const char* trivial = "job: T\nsteps: [{name: A, exec: [echo, hello]}]\n";

class Scheduler : public ::testing::Test {
 protected:
  Scheduler() {
    booth.write("block.job", blocker);
    booth.write("trivial.job", trivial);
    settings("cores: 1");
  }

  void settings(const std::string& text) const {
    ASSERT_TRUE(replace_file(booth.home() / "settings.yaml", text + '\n'));
  }

  /// Runs a script in the scratch folder, in which $B is booth.
  CommandResult shell(const std::string& script) const {
    return RunningCommand({"/bin/bash", "-ec", script}, booth.path(),
                          {"BOOTH_HOME=" + booth.home().string(), "B=" BOOTH_PROGRAM_DIR "/booth"})
        .wait();
  }

  /// Returns the blocker's grandchild, once the spool shows its step as running.
  pid_t await_blocker() const {
    EXPECT_TRUE(eventually([&] {
      return std::filesystem::exists(booth.path() / "daemon") &&
             booth.query("select count(*) from steps where name = 'WAIT' and state = 'running'") ==
                 "1";
    }));
    return std::stoi(*read_file(booth.path() / "daemon"));
  }
  pid_t block() const {
    EXPECT_EQ(booth.run({"submit", "--detach", "block.job"}).status, 0);
    return await_blocker();
  }

  /// All are stopped first, so that none can tidy up after another.
  void kill_all(std::string_view name) const {
    const std::vector<pid_t> victims = processes_of(booth.home(), name);
    ASSERT_FALSE(victims.empty());
    for (const pid_t victim : victims) kill(victim, SIGSTOP);
    for (const pid_t victim : victims) kill(victim, SIGKILL);
    for (const pid_t victim : victims) EXPECT_TRUE(eventually([&] { return is_gone(victim); }));
  }

  std::string steps(int job) const {
    return booth.query(fmt::format(
        "select group_concat(coalesce(abend, rc, state), ' ') from steps where job = {}", job));
  }
  std::string outcomes() const {
    return booth.query("select group_concat(coalesce(abend, outcome, state), ' ') from jobs");
  }

  /// Sends one message as a command would, and returns the scheduler's.
  std::string ask(const std::string& message) const {
    Descriptor end(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    sockaddr_un address{.sun_family = AF_UNIX};
    (booth.home() / "run/socket").string().copy(address.sun_path, sizeof address.sun_path - 1);
    EXPECT_EQ(connect(end.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    Connection connection(std::move(end));
    connection.send(message);
    return connection.wait().value_or("");
  }

  ScratchBooth booth;
};

TEST_F(Scheduler, DetachedJobsAreHeldReleasedAndWaitedFor) {
  booth.write("m.job", "job: M\nmatrix: {I: [0, 1, 0]}\nsteps: [{name: A, shell: exit $I}]\n");
  EXPECT_EQ(booth.run({"submit", "--hold", "m.job", "trivial.job"}).out,
            "JOB00001-JOB00003\nJOB00004\n");
  EXPECT_EQ(outcomes(), "held held held held");
  EXPECT_EQ(booth.run({"release", "T"}).out, "1 job released\n");
  EXPECT_EQ(booth.run({"wait", "4"}).status, 0);
  EXPECT_EQ(booth.run({"cancel", "3"}).out, "1 job cancelled\n");
  kill_all("booth");
  EXPECT_EQ(booth.run({"release", "last"}).status, 0);
  EXPECT_EQ(booth.run({"wait", "JOB00001-JOB00002"}).status, 8);
  EXPECT_EQ(booth.run({"wait", "M"}).status, 12);
  EXPECT_EQ(outcomes(), "ok failed S222 ok");
  EXPECT_THAT(booth.run({"hold", "1"}).err,
              HasSubstr("only a job that has not started can be held (1 ended)"));
}

TEST_F(Scheduler, PlainWaitTellsOfEveryJobThatNoneHasWaitedFor) {
  booth.write("bad.job", "job: BAD\nsteps: [{name: A, shell: exit 1}]\n");
  booth.run({"submit", "--detach", "bad.job"});
  EXPECT_TRUE(eventually([&] { return outcomes() == "failed"; }));
  booth.run({"submit", "--detach", "trivial.job"});
  EXPECT_EQ(booth.run({"wait"}).status, 8);
  EXPECT_EQ(booth.run({"wait"}).status, 0);
}

TEST_F(Scheduler, DeckErrorReplacesLastNightsJunit) {
  booth.run({"submit", "trivial.job", "--junit", "out.xml"});
  EXPECT_EQ(booth.submit("job: <J>\nstep: []", {"--junit", "out.xml"}).status, 16);
  EXPECT_THAT(shell("xmllint --xpath 'string(//error)' out.xml").out,
              HasSubstr("did you mean steps?"));
}

TEST_F(Scheduler, AttemptsAreCountedAcrossInitiatorsAndACrash) {
  settings("cores: 2\nidle: 10m");
  // The first attempt kills its initiator, and the second at once the scheduler.
  booth.write("twice.job", R"(job: TWICE
steps:
  - name: A
    retry: 1
    shell: |
      echo x >> ran
      if test $(wc -l < ran) = 1; then kill -9 $PPID; else kill -9 $(cut -d' ' -f4 /proc/$PPID/stat); fi
      sleep 60
)");
  for (int round = 0; round < 5; ++round) {
    booth.write("ran", "");
    booth.run({"submit", "trivial.job", "trivial.job"});
    EXPECT_EQ(booth.run({"submit", "twice.job"}).status, 12);
    EXPECT_EQ(*read_file(booth.path() / "ran"), "x\nx\n");
  }
}

TEST_F(Scheduler, HigherPriorityStartsFirstAndStatusSaysWhyAJobWaits) {
  settings("cores: 1\nclasses: {Z: 0}");
  block();
  booth.write(
      "p.job",
      "job: P\nmatrix: [{P: 1, C: A}, {P: 15, C: Z}, {P: 9, C: B}, {P: 1, C: B}, {P: 14, C: "
      "A}]\npriority: $P\nclass: $C\nsteps: [{name: A, shell: echo -n $P$C. >> order}]\n");
  booth.run({"submit", "--detach", "p.job"});
  EXPECT_THAT(booth.run({"status", "2"}).out, HasSubstr("for a free core"));
  EXPECT_THAT(booth.run({"status", "3"}).out,
              HasSubstr("for an initiator of class Z, which has none in the settings"));
  booth.write("go", "");
  EXPECT_EQ(booth.run({"wait", "2", "4-6"}).status, 0);
  settings("cores: 1");
  EXPECT_EQ(booth.run({"wait"}).status, 0);
  EXPECT_EQ(*read_file(booth.path() / "order"), "14A.9B.1A.1B.15Z.");
}

TEST_F(Scheduler, MistakeInTheSettingsRefusesASubmissionAndLeavesNothing) {
  settings("corse: 2");
  const CommandResult result = booth.run({"submit", "trivial.job"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, AllOf(HasSubstr("settings.yaml:1:1"), HasSubstr("did you mean cores?")));
  EXPECT_EQ(shell("ls home/run | grep -c submission").out, "0\n");
}

TEST_F(Scheduler, CancelEndsTheWholeTreeRunsNothingMoreAndStillWritesJunit) {
  RunningCommand command =
      booth.start({"submit", "block.job", "trivial.job", "--junit", "out.xml"});
  const pid_t daemon = await_blocker();
  kill(command.process(), SIGINT);
  EXPECT_EQ(command.wait().status, 12);
  EXPECT_TRUE(is_gone(daemon));
  EXPECT_EQ(steps(1), "0 S222 flushed");
  EXPECT_EQ(outcomes(), "S222 S222");
  EXPECT_THAT(*read_file(booth.path() / "out.xml"), HasSubstr("S222"));
}

class Killed : public Scheduler, public ::testing::WithParamInterface<const char*> {};

TEST_P(Killed, NextCommandCarriesOn) {
  const pid_t daemon = block();
  booth.run({"submit", "--detach", "trivial.job"});
  kill_all(GetParam());
  EXPECT_EQ(booth.run({"wait", "1-2"}).status, 12);
  EXPECT_TRUE(is_gone(daemon));
  EXPECT_EQ(steps(1), "0 S2F3 0");
  EXPECT_EQ(outcomes(), "S2F3 ok");
  booth.write("go", "");
  EXPECT_EQ(booth.run({"restart", "1"}).status, 0);
  EXPECT_EQ(*read_file(booth.path() / "before"), "x\n");
}

INSTANTIATE_TEST_SUITE_P(ByName, Killed,
                         ::testing::Values("booth-scheduler", "booth-initiator", "booth"));

TEST_F(Scheduler, ItsDeathAloneEndsGrandchildrenAndAReaderThenSeesS2F3) {
  const pid_t daemon = block();
  kill_all("booth-scheduler");
  EXPECT_TRUE(eventually([&] { return is_gone(daemon); }));
  EXPECT_EQ(booth.query("select abend from steps where name = 'WAIT'"), "S2F3");
}

TEST_F(Scheduler, WaitingSubmitOutlivesItAndIsNotEnteredTwice) {
  block();
  RunningCommand command = booth.start({"submit", "trivial.job"});
  EXPECT_TRUE(eventually([&] { return outcomes() == "running queued"; }));
  kill_all("booth-scheduler");
  EXPECT_EQ(command.wait().status, 0);
  EXPECT_EQ(outcomes(), "S2F3 ok");
}

TEST_F(Scheduler, JobThatMayHaveStartedBeforeARebootIsNotRunAgain) {
  block();
  booth.write("guarded.job",
              "job: G\nsteps: [{name: A, shell: 'true', if: has(hip), retry: 1}, {name: B, shell: "
              "'true'}]");
  booth.run({"submit", "--detach", "guarded.job", "trivial.job"});
  kill_all("booth");
  // As a power cut would leave it: claimed in another boot, with no journal to say more.
  ASSERT_EQ(shell("sqlite3 home/spool.db 'update job set claim = 1 where id <= 2'").status, 0);
  booth.run({"wait", "1-3"});
  EXPECT_EQ(outcomes(), "S2F3 S2F3 ok");
  EXPECT_EQ(steps(2), "skipped S2F3");
}

TEST_F(Scheduler, JobsWhoseFileIsLostEndWithTheReason) {
  block();
  kill_all("booth");
  shell("rm home/run/*.submission");
  const CommandResult result = booth.run({"wait"});
  EXPECT_EQ(result.status, 12);
  EXPECT_THAT(result.out, HasSubstr("which cannot go on: cannot read"));
}

TEST_F(Scheduler, IsGoneWhenIdleAndHoldsNoPipeOfItsStarter) {
  settings("idle: 10m");
  // Each `cat` would wait for as long as the scheduler held its pipe.
  EXPECT_EQ(shell("{ $B submit --detach trivial.job 2>&1 9>&1 | cat; } 7>&1 | cat").out,
            "JOB00001\n");
  const pid_t scheduler = processes_of(booth.home(), "booth-scheduler").at(0);
  EXPECT_EQ(getsid(scheduler), scheduler);
  settings("idle: 10ms");
  EXPECT_TRUE(eventually([&] { return processes_of(booth.home()).empty(); }));
  EXPECT_EQ(shell("ls home/run | xargs").out, "cores.lock reserve scheduler.lock\n");
}

TEST_F(Scheduler, HomeMayBeLongerThanASocketAddress) {
  const std::string home = fmt::format("$PWD/{0}/{0}", std::string(200, 'h'));
  EXPECT_THAT(
      shell(fmt::format("export BOOTH_HOME={}; $B submit -q trivial.job; $B spool --raw --class A",
                        home))
          .out,
      "hello\n");
}

TEST_F(Scheduler, ManyClientsRacingOverAStaleSocketShareOneScheduler) {
  settings("cores: 2\nidle: 10m");
  booth.run({"submit", "trivial.job"});
  kill_all("booth");
  const CommandResult result = shell(R"(for i in $(seq 32); do
      (for j in 1 2; do $B submit -q trivial.job && $B query 'select count(*) from steps' && $B status || echo failed >&2; done > /dev/null) &
    done; wait)");
  EXPECT_EQ(result.err, "");
  EXPECT_EQ(booth.query("select count(*), sum(outcome = 'ok') from jobs"), "65,65");
  EXPECT_EQ(processes_of(booth.home(), "booth-scheduler").size(), 1);
}

TEST_F(Scheduler, NothingIsAcknowledgedIntoADeletedSpool) {
  const pid_t daemon = block();
  RunningCommand waiting = booth.start({"submit", "trivial.job"});
  EXPECT_TRUE(eventually([&] { return outcomes() == "running queued"; }));
  shell("rm home/spool.db*");
  const CommandResult result = waiting.wait();
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("was removed while jobs ran"));
  EXPECT_TRUE(eventually([&] { return is_gone(daemon); }));
  EXPECT_EQ(booth.run({"submit", "trivial.job"}).status, 0);
  std::filesystem::remove_all(booth.home());
  EXPECT_EQ(booth.run({"submit", "--detach", "trivial.job"}).out, "JOB00001\n");
  EXPECT_EQ(booth.run({"wait"}).status, 0);
}

TEST_F(Scheduler, DrainsForAnotherBuildWhichThenRunsTheQueue) {
  settings("cores: 2");
  block();
  booth.write("whose.job", "job: W\nsteps: [{name: A, shell: readlink /proc/$PPID/exe}]\n");
  ASSERT_EQ(shell("mkdir new; cp $B new/booth; new/booth submit --detach whose.job").status, 0);
  EXPECT_THAT(booth.run({"status", "2"}).out,
              HasSubstr("so that another build of booth can take over"));
  booth.write("go", "");
  EXPECT_EQ(booth.run({"wait", "1-2"}).status, 0);
  EXPECT_EQ(booth.output("A"), (booth.path() / "new/booth").string() + '\n');
}

TEST_F(Scheduler, RefusesAnOlderReleaseAndDrainsForANewerOne) {
  settings("idle: 10m");
  booth.run({"submit", "trivial.job"});
  EXPECT_THAT(ask(encode(Greeting{protocol_version - 1})), HasSubstr("a newer booth"));
  EXPECT_EQ(ask(encode(Greeting{protocol_version + 1, "/bin/true"})).substr(0, 1),
            encode(Answer::draining));
  EXPECT_TRUE(eventually([&] { return processes_of(booth.home()).empty(); }));
}

TEST_F(Scheduler, OnNfsItKeepsARollbackJournalAndOneOwningHost) {
  const std::string on_nfs = "export LD_PRELOAD=" BOOTH_PROGRAM_DIR "/libas_if_on_nfs.so; ";
  EXPECT_EQ(
      shell(
          on_nfs +
          R"(for i in $(seq 8); do ($B submit -q trivial.job && $B status > /dev/null) & done; wait
      $B query --csv 'select count(*) from records where step is not null'
      sqlite3 home/spool.db 'pragma busy_timeout = 9000; pragma journal_mode')")
          .out,
      "count(*)\n8\n9000\ndelete\n");
  kill_all("booth");
  const CommandResult refused =
      shell(on_nfs + "printf elsewhere > home/run/scheduler.lock; $B submit trivial.job");
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("belongs to a scheduler on elsewhere"));
  // A local folder may well have come from another host, as in a container.
  EXPECT_EQ(booth.run({"submit", "trivial.job"}).status, 0);
}

TEST_F(Scheduler, TimedLaunchesOfDifferentSubmissionsNeverOverlap) {
  settings("cores: 4");
  booth.write("k.cu", "__global__ void k(volatile int* x) { while (*x < 3000000) *x = *x + 1; }");
  booth.write("timed.job", R"(job: TIMED
matrix: {I: [1, 2, 3]}
steps: [{name: C, compile: k.cu}, {name: GO, run: k, grid: 1, block: 1, repeat: 9,
        args: {x: {values: [0]}}}]
)");
  ASSERT_EQ(shell("for i in 1 2 3; do $B submit -d timed.job; done; $B wait").status, 0);
  // Launches that overlapped would add up to more than the time that passed.
  EXPECT_EQ(booth.query(R"(select count(*), sum(seconds) < 86400 *
      (select julianday(max(ended)) - julianday(min(started)) from jobs) as apart from launches)"),
            "81,1");
}

TEST_F(Scheduler, JobHasItsSubmittersEnvironmentUmaskAndLimitsWhichNothingShows) {
  settings("cores: 1\nidle: 10m");
  booth.write("env.job",
              "job: E\nsteps: [{name: A, shell: 'echo ${#SECRET} $(umask) $(ulimit -n) $(nice) "
              "${FIRST-unset}'}]\n");
  const CommandResult result = shell(R"(
    (ulimit -Sn 100; FIRST=1 $B submit -q trivial.job)
    (umask 027; ulimit -n 200; SECRET=swordfish nice -n $((19 - $(nice))) $B submit --hold env.job > /dev/null)
    stat -c %a $(grep -rl swordfish home)
    $B release last > /dev/null; $B wait -q last; $B spool --raw --class A
    $B spool --all > shown; $B status --json >> shown
    grep -rl swordfish home shown || true)");
  EXPECT_EQ(result.out, "600\n9 0027 200 19 unset\n");
}

TEST_F(Scheduler, AnotherUserCanNeitherReadNorSubmit) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can act as another user";
  settings("idle: 10m");
  // The worst case: a home that others may enter, made under a careless umask.
  ASSERT_EQ(shell("umask 0; chmod 777 . home; cp $B copy; $B submit trivial.job").status, 0);
  const std::string nobody = "setpriv --reuid 65534 --regid 65534 --clear-groups ";
  EXPECT_EQ(
      shell(nobody + "find home -mindepth 1 -readable ! -name settings.yaml 2> /dev/null || true")
          .out,
      "");
  for (const char* command : {"submit trivial.job", "spool", "cancel 1"}) {
    const CommandResult result = shell(nobody + "./copy " + command);
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr("belongs to another user"));
  }
  // Even with the modes opened up, the scheduler hangs up on a stranger.
  EXPECT_EQ(
      shell(
          "chmod 777 home/run home/run/socket; " + nobody +
          R"(/usr/bin/python3 -c 'import socket; s = socket.socket(socket.AF_UNIX); s.connect("home/run/socket"); print(s.recv(1))')")
          .out,
      "b''\n");
  EXPECT_EQ(outcomes(), "ok");
}

TEST_F(Scheduler, InitiatorIsReusedUnlessAKernelCouldHaveHarmedIt) {
  booth.write("k.cu", R"(__global__ void tame(long* x) { x[threadIdx.x] = 1; }
__global__ void wild(long* x) { if (*x != 0) *(int*)*x = 1; })");
  ASSERT_EQ(booth
                .submit(R"(job: REUSE
matrix: {K: [tame, tame, wild, tame]}
steps:
  - {name: COMP, compile: k.cu}
  - {name: GO, run: $K, grid: 1, block: 1, args: {x: {values: [0]}}}
  - {name: WHO, shell: echo $PPID}
)")
                .status,
            0);
  EXPECT_EQ(
      booth.query(
          "select group_concat(job, ' ') from records where step = 'WHO' group by text order by 1"),
      "1 2 3\n4");
}

TEST_F(Scheduler, ManyFailuresUnderFewDescriptorsDoNotDisturbIt) {
  settings("cores: 4\nidle: 10m");
  booth.write("k.cu", "__global__ void k(int i, int* x) { if (i % 50 == 0) ABEND(1); *x = 1; }");
  booth.write("many.job", R"(job: MANY
matrix: {I: {range: [1, 5000]}}
steps:
  - {name: COMP, compile: k.cu}
  - {name: GO, run: k, grid: 1, block: 1, args: {i: $I, x: {shape: 1}}}
  - {name: CHECK, validate: GO.x, expect: 2}
)");
  ASSERT_EQ(shell("ulimit -n 256; $B submit trivial.job").status, 0);
  const std::vector<pid_t> scheduler = processes_of(booth.home(), "booth-scheduler");
  EXPECT_EQ(shell("ulimit -n 256; $B submit many.job").status, 12);
  EXPECT_EQ(booth.query("select outcome, count(*) from jobs where name = 'MANY' group by 1"),
            "abend,100\nfailed,4900");
  EXPECT_EQ(processes_of(booth.home(), "booth-scheduler"), scheduler);
}

TEST_F(Scheduler, FullDiskGivesSB37AndASpoolThatStillOpens) {
  if (shell("unshare -rm mount -t tmpfs none home").status != 0) {
    GTEST_SKIP() << "a small file system cannot be mounted here";
  }
  booth.write("loud.job", "job: LOUD\nsteps: [{name: A, exec: ['yes', 'some words']}]\n");
  booth.write("hog.job",
              "job: HOG\nsteps: [{name: A, shell: 'cat /dev/zero > home/hog || seq 100000'}]\n");
  booth.write("script", R"(mount -t tmpfs -o size=16m none home
    for deck in loud hog; do
      $B submit -q $deck.job; echo $?
      $B query --csv "select abend from jobs where name = '$deck'"; $B query --csv 'pragma integrity_check'
      $B purge --all > /dev/null; echo $?; rm -f home/hog
    done
    $B submit -q trivial.job; echo $?; rm -r home/*)");
  const CommandResult result = shell("unshare -rm bash script");
  const std::string each = "12\nabend\nSB37\nintegrity_check\nok\n0\n";
  EXPECT_EQ(result.out, each + each + "0\n") << result.err;
}

TEST_F(Scheduler, LimitOnFileSizeIsAFullDiskToo) {
  booth.write("loud.job", "job: LOUD\nsteps: [{name: A, exec: ['yes', 'some words']}]\n");
  // Root's scheduler would lift the limit, so it is denied that right.
  const std::string confined = geteuid() == 0 ? "setpriv --bounding-set -sys_resource " : "";
  EXPECT_EQ(shell("ulimit -f 8192; " + confined + "$B submit loud.job").status, 12);
  EXPECT_EQ(outcomes(), "SB37");
}

TEST_F(Scheduler, SymbolsReachAShellStepJunitAndCsvAsText) {
  const std::string text = "a`touch bad`$(touch bad)\"'<&>,\nb";
  booth.write("s.job",
              "job: S\nmatrix: {V: [x]}\nsteps: [{name: A, shell: 'printf %s \"$V\"; exit 1'}]\n");
  EXPECT_EQ(booth.run({"submit", "s.job", "--set", "V=" + text, "--junit", "out.xml"}).status, 8);
  EXPECT_EQ(booth.output("A"), text);
  EXPECT_FALSE(std::filesystem::exists(booth.path() / "bad"));
  const std::string python = "/usr/bin/python3 -c 'import csv, sys, xml.etree.ElementTree as x; ";
  EXPECT_THAT(shell(python + R"(print(x.parse("out.xml").find(".//testcase").get("name"))')").out,
              HasSubstr(text));
  EXPECT_EQ(shell("$B query --csv 'select value from symbols' | " + python +
                  "print(list(csv.reader(sys.stdin))[1][0])'")
                .out,
            text + '\n');
}

TEST_F(Scheduler, StoppedReaderBlocksNoJob) {
  booth.run({"submit", "trivial.job"});
  EXPECT_EQ(
      shell(
          R"(coproc sqlite3 home/spool.db; echo 'begin; select count(*) from jobs;' >&${COPROC[1]}; read -r <&${COPROC[0]}
    timeout 60 $B submit -q trivial.job)")
          .status,
      0);
}

}  // namespace
}  // namespace booth
