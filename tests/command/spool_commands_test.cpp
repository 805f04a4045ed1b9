#include <gmock/gmock.h>

#include <csignal>

#include "tests/support/scratch_booth.h"

namespace booth {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class SpoolCommands : public ::testing::Test {
 protected:
  /// A bash script, in which `booth` is the built command.
  RunningCommand start_script(const std::string& script, std::vector<std::string> before = {}) {
    before.insert(before.end(), {"/bin/bash", "-c", "PATH=$0:$PATH\n" + script, BOOTH_PROGRAM_DIR});
    return {before, booth.path(), {"BOOTH_HOME=" + booth.home().string()}};
  }
  CommandResult run_script(const std::string& script) { return start_script(script).wait(); }

  int submit_shell(const std::string& name, const std::string& script,
                   std::vector<std::string> options = {}) {
    return booth
        .submit(fmt::format("job: {}\nsteps: [{{name: GO, shell: '{}'}}]\n", name, script),
                std::move(options))
        .status;
  }

  bool holds(const char* file, std::string_view text) {
    const Result<std::string> bytes = read_file(booth.path() / file);
    return bytes && bytes->find(text) != bytes->npos;
  }

  ScratchBooth booth;
};

TEST_F(SpoolCommands, FollowPrintsLinesAsTheyComeAndEndsWithTheJobs) {
  ASSERT_EQ(submit_shell("SLOW",
                         "seq 3; until [ -e one ]; do sleep 0.01; done; echo 44 >&2; echo no >&2; "
                         "until [ -e two ]; do sleep 0.01; done; echo 55",
                         {"--detach"}),
            0);
  ASSERT_TRUE(eventually([&] { return booth.output("GO") == "1\n2\n3\n"; }));
  RunningCommand follower =
      start_script("exec booth spool -f --step go --grep '^[0-9]' --tail 1 >seen");
  ASSERT_TRUE(eventually([&] { return holds("seen", "3\n"); }));
  EXPECT_EQ(run_script("booth spool --follow --raw --step GO | head -1").out, "1\n");
  booth.write("one", "");
  ASSERT_TRUE(eventually([&] { return holds("seen", "44\n"); }));
  booth.write("two", "");
  EXPECT_EQ(follower.wait().status, 0);
  EXPECT_EQ(*read_file(booth.path() / "seen"), R"(--- JOB00001 SLOW GO.SYSPRINT class A ---
3

--- JOB00001 SLOW GO.SYSTERM class A ---
44

--- JOB00001 SLOW GO.SYSPRINT class A ---
55
)");
}

TEST_F(SpoolCommands, ReaderThatLeavesOrStallsDisturbsNothing) {
  ASSERT_EQ(submit_shell("LONG", "seq 300000"), 0);
  const CommandResult cut =
      run_script("trap '' PIPE; booth spool --raw --step GO | head -1; echo ${PIPESTATUS[0]}");
  EXPECT_EQ(cut.out + cut.err, fmt::format("1\n{}\n", 128 + SIGPIPE));

  // The log can be cut to nothing only while no reader holds a snapshot.
  RunningCommand stalled = start_script(R"(
      stall() { read -r; touch $1; until [ -e go -o ! -e home ]; do sleep 0.01; done; tail -n +2 | cksum; }
      booth query --csv "select text from records where step = 'GO'" | { stall query; } >query.sum &
      booth spool --step GO | stall spool >spool.sum
      wait; seq 2 300000 | cksum | cat - query.sum spool.sum | uniq | wc -l)");
  ASSERT_TRUE(eventually([&] { return holds("query", "") && holds("spool", ""); }));
  EXPECT_EQ(submit_shell("MORE", "seq 1000"), 0);
  EXPECT_TRUE(eventually([&] {
    return booth.run({"purge", "--older-than", "1w"}).status == 0 &&
           read_file(booth.home() / "spool.db-wal")->empty();
  }));
  booth.write("go", "");
  EXPECT_EQ(stalled.wait().out, "1\n");
}

TEST_F(SpoolCommands, StatusWritesJunit) {
  ASSERT_EQ(submit_shell("BAD", "echo \"<out>\"; exit 3"), 8);
  EXPECT_EQ(booth.run({"status", "--junit", "new/junit.xml"}).status, 0);
  EXPECT_TRUE(holds("new/junit.xml", "<failure type=\"RC 3\""));
  EXPECT_TRUE(holds("new/junit.xml", "&lt;out&gt;"));
}

TEST_F(SpoolCommands, PurgeTakesTheOldestThatHaveEnded) {
  ASSERT_EQ(submit_shell("HELD", "true", {"--hold", "--detach"}), 0);
  for (const char* name : {"OLD", "NEWER", "NEWEST"}) {
    ASSERT_EQ(submit_shell(name, "seq 300000"), 0);
  }
  EXPECT_EQ(booth.run({"purge"}).status, 2);
  EXPECT_EQ(booth.run({"purge", "OLD", "NOSUCH"}).status, 2);
  EXPECT_EQ(booth.run({"purge", "--keep-size", "lots"}).status, 2);
  EXPECT_THAT(booth.run({"purge", "--before", "1h"}).out, StartsWith("Purged no jobs "));
  EXPECT_THAT(booth.run({"purge", "--max-size", "5M", "--dry-run"}).out,
              StartsWith("Would purge 1 job (JOB00002) and free about 1.9 MiB"));
  EXPECT_THAT(booth.run({"purge", "--keep-size", "5M"}).out,
              StartsWith("Purged 1 job (JOB00002) "));
  EXPECT_LT(std::filesystem::file_size(booth.home() / "spool.db"), 5 << 20);

  const CommandResult named = booth.run({"purge", "held", "4"});
  EXPECT_EQ(named.status, 2);
  EXPECT_THAT(named.out, HasSubstr("Left 1 job (JOB00001): the submission has not ended"));
  EXPECT_THAT(
      booth.run({"purge", "--all", "--json"}).out,
      StartsWith("{\"dry_run\": false, \"purged\": 1, \"ids\": [\n{\"first\": 3, \"last\": 3}"));
  EXPECT_EQ(booth.run({"cancel", "held"}).status, 0);
  EXPECT_EQ(submit_shell("NEXT", "true"), 0);
  EXPECT_EQ(booth.query("select id from jobs"), "1\n5");
}

TEST_F(SpoolCommands, SpoolOnAFullDiskOpensAndCanBePurged) {
  std::filesystem::create_directory(booth.home());
  booth.write("test.job", "job: LONG\nsteps: [{name: GO, shell: seq 500000}]\n");
  const CommandResult result = start_script(R"(
      mount -t tmpfs -o size=40m tmpfs home || exit
      echo mounted
      booth submit -q test.job
      # In a copy, no scheduler keeps the files of the write-ahead log.
      mkdir -p home/copy/run && cp home/spool.db* home/copy && cp home/run/reserve home/copy/run
      export BOOTH_HOME=$PWD/home/copy
      booth status >/dev/null && { cat /dev/zero >home/filler; booth status; } && booth purge --all &&
        head -c 3000000 /dev/zero >home/more && booth query --csv 'pragma integrity_check')",
                                            {"/usr/bin/unshare", "--map-root-user", "--mount"})
                                   .wait();
  if (!result.out.starts_with("mounted")) {
    GTEST_SKIP() << "cannot mount a small disk: " << result.err;
  }
  EXPECT_THAT(result.out, HasSubstr("JOB00001 LONG  ok")) << result.err;
  EXPECT_THAT(result.out, HasSubstr("Purged 1 job")) << result.err;
  EXPECT_THAT(result.out, ::testing::EndsWith("\nok\n")) << result.err;
}

}  // namespace
}  // namespace booth
