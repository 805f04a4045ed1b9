#include <gmock/gmock.h>

#include <random>
#include <set>

#include "spool/base/text.h"
#include "spool/query/purge_plan.h"
#include "spool/report/job_json.h"
#include "spool/report/junit.h"
#include "spool/store/purge.h"
#include "tests/spool/spool_fixture.h"
#include "tests/support/scratch_booth.h"

namespace booth {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using namespace std::chrono_literals;
using namespace std::string_literals;

StepRecord passed_step(std::string name, uint32_t attempts = 1) {
  return {
      std::move(name), "exec", StepState::ended, {.rc = 0, .seconds = 0.25, .attempts = attempts}};
}

StepRecord failed_step(std::string name, std::string cause, const std::string& abend = "") {
  StepEnd end{.abend = abend, .failed = true, .cause = std::move(cause), .attempts = 1};
  if (abend.empty()) end.rc = 8;
  return {std::move(name), "exec", abend.empty() ? StepState::ended : StepState::abended, end};
}

JobRecord ended_job(JobEnd end, std::vector<StepRecord> steps) {
  return {.name = "SWEEP",
          .state = JobState::ended,
          .end = std::move(end),
          .started = WallTime(1ms),
          .ended = WallTime(9ms),
          .steps = std::move(steps)};
}

JobRecord passed_job() { return ended_job({.maxcc = 0}, {passed_step("GO")}); }
JobRecord failed_job(std::string cause) {
  return ended_job({JobOutcome::failed, 8}, {failed_step("GO", std::move(cause))});
}
JobRecord skipped_job() {
  JobRecord job = ended_job({.outcome = JobOutcome::skipped, .cause = "BUILD failed"}, {});
  job.started.reset();
  return job;
}

class ManyJobs : public Spool {
 protected:
  JobSelection submit(std::vector<JobRecord> jobs, bool ended = true) {
    const SubmissionId submission = add_submission();
    for (JobRecord& job : jobs) {
      job.submission = submission;
      add_job(job);
    }
    if (ended) {
      EXPECT_TRUE(database.run("UPDATE submission SET ended = 9 WHERE id = ?1", {submission}));
    }
    return *jobs_of_submission(database, submission);
  }

  /// What xmllint finds at `path` in the JUnit report.
  std::string junit_value(const std::string& path) {
    const CommandResult result =
        RunningCommand({"/usr/bin/xmllint", "--xpath", "string(" + path + ")", junit},
                       folder.path(), {})
            .wait();
    EXPECT_EQ(result.err, "");
    return std::string(chomp(result.out));
  }

  Path junit = folder.path() / "reports" / "junit.xml";
  std::vector<JobId> forgotten;
  Purge purge{store, [this](JobId job) {
                forgotten.push_back(job);
                return Status();
              }};
};

TEST(JobSelection, AgreesWithASetOfIds) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed): failures must repeat.
  for (int round = 0; round < 300; ++round) {
    std::array<JobSelection, 2> selections;
    std::array<std::set<JobId>, 2> sets;
    for (int count = 0; count < 10; ++count) {
      const JobId first = 1 + random() % 40, last = first + random() % 6 - 1;
      selections[count % 2].add(first, last);
      for (JobId id = first; id <= last; ++id) sets[count % 2].insert(id);
    }
    for (JobId id = 0; id < 50; ++id) EXPECT_EQ(selections[0].contains(id), sets[0].contains(id));
    EXPECT_EQ(selections[0].size(), sets[0].size());
    for (const JobId id : sets[1]) sets[0].erase(id);
    EXPECT_EQ(selections[0].without(selections[1]).ids(),
              std::vector(sets[0].begin(), sets[0].end()));
  }
}

TEST_F(ManyJobs, NameLeavesOutAnotherJobBetweenItsRuns) {
  std::vector<JobRecord> jobs(1200, {.name = "SWEEP"});
  EXPECT_EQ(submit(jobs).ids(), find_jobs(database, "sweep")->ids());
  jobs[600].name = "OTHER";
  EXPECT_EQ(submit(jobs).without({1801, 1801}).ids(), find_jobs(database, "sweep")->ids());
}

TEST(JobReport, ShowsStepsThenCausesThenTotals) {
  const JobRecord job{
      .id = 42,
      .name = "ERF",
      .member = "N=3",
      .state = JobState::ended,
      .end = JobEnd{.outcome = JobOutcome::failed, .maxcc = 8},
      .started = WallTime(1ms),
      .ended = WallTime(25ms),
      .steps = {
          {"GO", "run", StepState::ended, {.rc = 0, .seconds = 0.0205, .summary = "ran"}},
          {"CHECK",
           "validate",
           StepState::ended,
           {.rc = 8, .failed = true, .seconds = 9e-6, .summary = "bad", .cause = "row 7\nof 9"}},
          {"MORE", "run", StepState::flushed}}};
  EXPECT_EQ(jobs_report({&job, 1}, {}), R"(JOB00042 ERF[N=3]  failed
  STEP   VERB      RESULT      TIME
  GO     run       RC 0     20.5 ms  ran
  CHECK  validate  RC 8     9.00 us  bad
  MORE   run       flushed

JOB00042 ERF[N=3]: step CHECK failed with RC 8
  row 7
  of 9

1 job in 25 ms: 1 failed
For the full output: booth spool JOB00042
To go on from the failed step: booth restart JOB00042
)");
  EXPECT_THAT(failures_report({}, {}), IsEmpty());
}

TEST(JobReport, TellsExpectedFlakyAndSkippedFromPassedAndFailed) {
  std::vector<JobRecord> jobs = {
      ended_job({.maxcc = 0},
                {passed_step("GO", 2),
                 {"TRAP", "run", StepState::abended, {.abend = "G0C4", .attempts = 1}},
                 {"GREP", "exec", StepState::ended, {.rc = 1, .attempts = 1}}}),
      skipped_job(),
      {.id = 7, .name = "LATER", .state = JobState::held, .end = {}}};
  jobs[0].restart_of = 5;
  jobs[0].priority = 12;
  EXPECT_THAT(jobs_report(jobs, {}),
              ::testing::StartsWith(R"(JOB00000 SWEEP  ok (flaky) (restart of JOB00005, priority 12)
  STEP  VERB  RESULT                     TIME
  GO    exec  RC 0 (flaky, attempt 2)  250 ms
  TRAP  run   ABEND G0C4 (expected)
  GREP  exec  RC 1 (allowed)

JOB00000 SWEEP  skipped (BUILD failed)

JOB00007 LATER  held (until `booth release JOB00007`)

3 jobs in )"));
  EXPECT_THAT(jobs_report(jobs, {}), ::testing::EndsWith(": 1 ok (1 flaky), 1 skipped, 1 held\n"));
  EXPECT_THAT(failures_report(jobs, {}), IsEmpty());
}

TEST(JobReport, OfThousandsOfStepsShowsThoseThatMatter) {
  JobRecord job = ended_job({JobOutcome::failed, 8}, std::vector(3000, passed_step("FINE")));
  job.steps[2500] = failed_step("BAD", "\x1b[2J\tgone\r\n");
  const std::string report = jobs_report({&job, 1}, {});
  EXPECT_THAT(report, HasSubstr("  BAD   exec  RC 8\n  2999 steps not listed: 2999 RC 0\n"));
  EXPECT_THAT(report, HasSubstr("  \\x1b[2J\tgone\n"));
  EXPECT_THAT(report, Not(HasSubstr("FINE")));
}

TEST_F(ManyJobs, ReportsFromTheSpoolAreThoseOfTheRecords) {
  for (const size_t count : {3, 30, 900}) {
    std::vector<JobRecord> jobs(count, passed_job());
    for (size_t index = 0; index < count; index += 10) {
      jobs[index] = failed_job(index % 20 == 0 ? "the same" : fmt::format("cause {}", index));
      jobs[index + 1].steps[0].end.attempts = 2;
      jobs[index + 2] = skipped_job();
    }
    const JobSelection selection = submit(jobs);
    jobs = *read_jobs(database, selection);
    EXPECT_EQ(*jobs_report(database, selection, {}), jobs_report(jobs, {}));
    EXPECT_EQ(*failures_report(database, selection, {}), failures_report(jobs, {}));
    std::string json;
    ASSERT_TRUE(
        write_jobs_json(database, selection, {}, [&](std::string_view text) { json += text; }));
    EXPECT_EQ(json, json_array(jobs, job_json));
    EXPECT_EQ(*database.integer("SELECT sum(value ->> 'flaky') FROM json_each(?1)", {json}),
              (count + 9) / 10);
  }
  const std::string report = *jobs_report(database, *find_jobs(database, "last"), {});
  EXPECT_THAT(report, HasSubstr("90 jobs skipped\n  BUILD failed\n"));
  EXPECT_THAT(
      report,
      HasSubstr("  the same\n  and 44 more failures alike: JOB00054, JOB00074, JOB00094, ...\n"));
  EXPECT_THAT(report, HasSubstr("900 jobs in 9 ms: 720 ok (90 flaky), 90 failed, 90 skipped\n"));
}

TEST(JobReport, OfManyFailuresIsBoundedAndKeepsTheOddOneOut) {
  std::vector<JobRecord> jobs;
  while (jobs.size() < 1000) {
    jobs.push_back(failed_job(std::to_string(jobs.size())));
    jobs.back().id = std::ssize(jobs);
  }
  jobs.back().steps = {failed_step("GO", "a wild pointer", "G0C5")};
  const std::string report = jobs_report(jobs, {});
  EXPECT_THAT(report, HasSubstr("and 800 more jobs that failed or were flaky\n"));
  EXPECT_THAT(report,
              HasSubstr("a wild pointer\n\n799 more failures with RC 8, of other causes\n"));
}

TEST_F(ManyJobs, ThatWaitAreGroupedByReason) {
  std::vector<JobRecord> jobs(500, {.name = "SWEEP"});
  jobs[0] = passed_job();
  jobs[1].state = JobState::running;
  jobs.insert(jobs.end(), 2, {.name = "SUM"});
  jobs.insert(jobs.end(), 3, {.name = "LATER", .state = JobState::held});
  std::vector<JobId> asked;
  const std::string report = *jobs_report(database, submit(jobs, false), {}, [&](JobId job) {
    asked.push_back(job);
    return job > 500 ? "for SWEEP" : "for a free core";
  });
  EXPECT_THAT(asked, ElementsAre(3, 501));
  EXPECT_THAT(report, HasSubstr(R"(
3 jobs held, from JOB00503 LATER (until `booth release LATER`)
2 jobs queued, from JOB00501 SUM (waiting for SWEEP)
498 jobs queued, from JOB00003 SWEEP (waiting for a free core)
)"));
  EXPECT_THAT(report, HasSubstr(": 1 ok, 1 running, 500 queued, 3 held\n"));
}

TEST_F(ManyJobs, JunitTellsEachOutcomeAndKeepsAnyBytesAsText) {
  if (!std::filesystem::exists("/usr/bin/xmllint")) GTEST_SKIP() << "xmllint is not installed";
  std::vector<JobRecord> jobs = {failed_job("first ]]> <line>\nsecond"),
                                 ended_job({JobOutcome::abend, 12, "S222", "cancelled"},
                                           {passed_step("C[X=1.5].GO", 3),
                                            failed_step("C[X=2].GO", "wrong"),
                                            passed_step("C[X=3].GO"),
                                            {"C[X=3].CHECK", "validate", StepState::flushed}}),
                                 skipped_job(), passed_job()};
  jobs[0].member = "S=\"'`&\n\t\r\x01\xff\uFFFF";
  jobs[1].name = "CALLS";
  const JobSelection selection = submit(jobs);
  ASSERT_TRUE(append(1, sysprint, "", "early\n" + std::string(100'000, 'x') + "\0\x1b]]>é\n"s));
  ASSERT_TRUE(append(1, {"GO", "SYSTERM", "A"}, "", "oops\n"));
  ASSERT_TRUE(write_junit(store, selection, junit));

  EXPECT_EQ(junit_value("concat(/*/@tests, /*/@failures, /*/@errors, count(//testsuite), "
                        "count(//testcase), count(//failure), count(//error), count(//skipped))"),
            "72127212");
  EXPECT_EQ(junit_value("//testcase/@name"), "SWEEP[S=\"'`&\n\t\r\\x01\\xff\\uffff]");
  EXPECT_EQ(junit_value("//failure/@message"), "step GO failed with RC 8: first ]]> <line>");
  EXPECT_THAT(junit_value("//system-out"), ::testing::EndsWith("x\\x00\\x1b]]>é\n"));
  EXPECT_LT(junit_value("//system-out").size(), 9000);
  EXPECT_EQ(junit_value("//system-err"), "--- GO.SYSTERM ---\noops\n");
  EXPECT_EQ(junit_value("//testcase[@name='CALLS']/error/@message"), "ABEND S222: cancelled");
  EXPECT_EQ(junit_value("//testcase[flakyFailure]/@name"), "CALLS C[X=1.5]");
  EXPECT_EQ(junit_value("//testcase[@name='CALLS C[X=3]']/skipped/@message"),
            "step C[X=3].CHECK is flushed");
  EXPECT_EQ(junit_value("//testsuite[@name='SWEEP']//skipped/@message"), "BUILD failed");
}

TEST_F(ManyJobs, JunitThatFailsLeavesTheEarlierFile) {
  const JobSelection selection = submit({failed_job("")});
  ASSERT_TRUE(append(1, sysprint, "", "lost\n"));
  ASSERT_TRUE(database.script("DELETE FROM chunk"));
  folder.write("reports/junit.xml", "earlier");
  EXPECT_TRUE(check_junit_path(junit));
  EXPECT_FALSE(write_junit(store, selection, junit));
  EXPECT_EQ(*read_file(junit), "earlier");
  EXPECT_EQ(bytes_at(junit.parent_path()), 7);
  EXPECT_FALSE(check_junit_path(junit.parent_path()));
  EXPECT_FALSE(check_junit_path(junit / "below"));
}

TEST_F(ManyJobs, PurgeKnowsEveryTableOfJobs) {
  std::set<std::string> tables;
  ASSERT_TRUE(database.run(R"sql(
      SELECT t.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c
       WHERE t.type = 'table' AND c.name = 'job' AND t.name <> 'output' AND t.name NOT LIKE 'dataset%')sql",
                           {}, [&](Row row) { tables.insert(row[0].text()); }));
  EXPECT_EQ(tables, std::set<std::string>(job_tables().begin(), job_tables().end()));
}

TEST_F(ManyJobs, PurgeLeavesNothingAndTheNextFinishesOneThatWasKilled) {
  const JobSelection jobs = submit(std::vector(100, passed_job()));
  ASSERT_TRUE(database.script(
      "INSERT INTO deck VALUES (4, 'hash', x''); UPDATE submission SET deck_id = 4"));
  ASSERT_TRUE(append(2, sysprint, "", std::string(5'000'000, '\n')));
  ASSERT_TRUE(append(3, sysprint, "", "three\n"));
  for (const char* file : {"overflow/2-abc", "kept/2/GO.x", "kept/3/GO.x", "kept/101/GO.x"}) {
    folder.write("home"s + '/' + file, "data");
  }
  EXPECT_THAT(purge.remove({2, 2})->ids(), ElementsAre(2));
  EXPECT_EQ(rows("SELECT job, text FROM records"), "3,three\n");
  EXPECT_EQ(find_jobs(database, "last")->ids(), jobs.without({2, 2}).ids());

  ASSERT_TRUE(Purge(store, {}).tidy());
  EXPECT_LT(bytes_at(home.spool_file()) + bytes_at(home.folder / "spool.db-wal"), 400'000);
  EXPECT_EQ(job_files(home).size(), 2);
  EXPECT_EQ(rows("SELECT id FROM deck"), "4\n");

  EXPECT_EQ(purge.remove(jobs.without({2, 2}))->size(), 99);
  ASSERT_TRUE(purge.tidy());
  EXPECT_EQ(forgotten.size(), 100);
  for (const char* table : {"job", "step", "output", "chunk", "submission", "deck"}) {
    EXPECT_EQ(rows("SELECT count(*) FROM "s + table), "0\n") << table;
  }
  EXPECT_EQ(job_files(home).size(), 1);
  EXPECT_EQ(rows("PRAGMA integrity_check"), "ok\n");
  EXPECT_EQ(add_job(), 101);
}

TEST_F(ManyJobs, PurgeLeavesAJobThatIsBeingRestarted) {
  const JobSelection jobs = submit({passed_job(), failed_job("")});
  submit({{.name = "SWEEP", .restart_of = 2}}, false);
  EXPECT_THAT(purge.remove(jobs)->ids(), ElementsAre(1));
}

TEST_F(ManyJobs, FollowerMissesNothingWhenTheLatestChunksArePurged) {
  const JobSelection followed = submit({{.name = "SLOW"}}, false);
  const JobSelection other = submit({passed_job()});
  ASSERT_TRUE(append(1, sysprint, "", "one\n"));
  ASSERT_TRUE(append(2, sysprint, "", "other\n"));
  ChunkId seen = *latest_chunk(database);
  ASSERT_TRUE(purge.remove(other));
  ASSERT_TRUE(append(1, sysprint, "", "two\nthree\n"));
  ASSERT_TRUE(append(1, sysprint, "", "four\n"));
  EXPECT_EQ(*lines_until(database, find_outputs(database, 1, {})->at(0), seen), 1);
  const std::vector<OutputGain> gains = *gains_after(database, seen, followed, {});
  ASSERT_EQ(gains.size(), 2);
  EXPECT_EQ(gains[0].first_line, 2);
  EXPECT_EQ(gains[0].output.lines, 3);
  EXPECT_THAT(*gains_after(database, seen, followed, {}), IsEmpty());
}

TEST(Size, TakesTheUsualSpellings) {
  for (const char* text :
       {"1536M", "1.5G", "1.5g", "1.5GB", "1.5 GiB", "1610612736", "1610612736B"}) {
    EXPECT_EQ(*parse_size(text), 1610612736) << text;
  }
  for (const char* text : {"", "G", "-1G", "1X", "1GG", "1iB", "inf", "nan", "1e30"}) {
    EXPECT_FALSE(parse_size(text)) << text;
  }
}

}  // namespace
}  // namespace booth
