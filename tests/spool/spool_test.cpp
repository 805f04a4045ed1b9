#include <gmock/gmock.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <random>

#include "spool/base/text.h"
#include "spool/query/jobs.h"
#include "spool/report/formats.h"
#include "spool/store/schema.h"
#include "spool/store/store.h"
#include "tests/spool/spool_fixture.h"

namespace booth {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using namespace std::chrono_literals;
using namespace std::string_literals;

/// Random lines, some empty, some long, some not text.
std::string random_bytes(std::mt19937& random, size_t pieces) {
  const std::vector<std::string> choices = {"\n", "\n", "word ",    "é",
                                            "😀", "\r", "\xff",     "\0"s,
                                            "\"", "\\", "\xe2\x82", std::string(3000, 'x')};
  std::string bytes;
  while (pieces-- > 0) bytes += choices[random() % choices.size()];
  return bytes;
}

TEST_F(Spool, ViewsStartWithTheDocumentedColumns) {
  const std::pair<const char*, const char*> views[] = {
      {"jobs", "id,submission,name,class,state,outcome,maxcc,submitted,started,ended"},
      {"steps", "job,name,verb,state,rc,abend,seconds"},
      {"symbols", "job,step,name,value"},
      {"outputs", "job,step,dd,class,lines,bytes"},
      {"records", "job,step,dd,class,tag,line,text"},
      {"launches", "job,step,kernel,device,seconds"},
      {"validations", "job,step,elements,mismatches,max_abs,max_rel,max_ulp"},
      {"abends", "job,step,code,kernel,file,line,buffer,offset,block,thread"},
      {"snaps", "job,step,name,type,value,shape,hash"}};
  for (const auto& [view, columns] : views) {
    EXPECT_THAT(rows(fmt::format("SELECT group_concat(name) FROM pragma_table_info('{}')", view)),
                ::testing::StartsWith("\""s + columns));
  }
}

TEST_F(Spool, RecordsAreNumberedLinesWithTheirTags) {
  const JobId job = add_job();
  ASSERT_TRUE(append(job, sysprint, "", "one\n\ncafé\n"));
  ASSERT_TRUE(append(job, sysprint, "DEMO.RESULT", "four\n"));
  ASSERT_TRUE(append(job, sysprint, "", "\xff\0z\nno newline"s));
  EXPECT_EQ(rows("SELECT line, tag, typeof(text), iif(line = 5, hex(text), text) FROM records"),
            "1,,text,one\n2,,text,\"\"\n3,,text,café\n4,DEMO.RESULT,text,four\n5,,blob,FF007A\n"
            "6,,text,no newline\n");
  EXPECT_EQ(rows("SELECT * FROM outputs WHERE step = 'go'"), "1,GO,SYSPRINT,A,6,30,0,\n");
}

TEST_F(Spool, AnyBytesComeBackThroughTheViewAndRaw) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): failures must repeat.
  for (int round = 0; round < 40; ++round) {
    const JobId job = add_job();
    const std::string bytes = random_bytes(random, round == 0 ? 8000 : 1 + random() % 100);
    ASSERT_TRUE(append(job, sysprint, "", bytes));
    EXPECT_EQ(printed(job, {}, OutputForm::raw), bytes);
    std::string joined;
    ASSERT_TRUE(store.database().run("SELECT text FROM records WHERE job = ?1 ORDER BY line", {job},
                                     [&](Row row) { joined += row[0].text() + '\n'; }));
    EXPECT_EQ(chomp(joined), chomp(bytes));
    EXPECT_EQ(
        *store.database().integer("SELECT json_valid(?1)", {printed(job, {}, OutputForm::json)}),
        1);
  }
}

TEST_F(Spool, ViewSplitsTextWhateverItsBackslashes) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): failures must repeat.
  const std::vector<std::string> pieces = {"\\", "n", "\n", "\"", "u005c", ",", "\x1b", "\r", "😀"};
  for (int round = 0; round < 200; ++round) {
    std::string text = round == 0 ? "\n" : "";
    for (int count = round % 30; count >= 0 && round > 0; --count) {
      text += pieces[random() % pieces.size()];
    }
    const JobId job = add_job();
    ASSERT_TRUE(append(job, sysprint, "", text));
    std::vector<std::string> expected, lines;
    for (const std::string_view line : lines_of(text)) expected.emplace_back(chomp(line));
    ASSERT_TRUE(database.run("SELECT text FROM records WHERE job = ?1 AND typeof(text) = 'text'",
                             {job}, [&](Row row) { lines.push_back(row[0].text()); }));
    EXPECT_EQ(lines, expected);
  }
}

TEST_F(Spool, SmallOutputCostsTwoInsertsAndShortLinesNoMoreThanTheirBytes) {
  OutputWriter writer(add_job(), sysprint, false);
  const int64_t before = **database.integer("SELECT total_changes()");
  for (int line = 0; line < 100; ++line) ASSERT_TRUE(writer.append(store, "", "y\n"));
  ASSERT_TRUE(writer.flush(store));
  ASSERT_TRUE(writer.flush(store));
  EXPECT_EQ(*database.integer("SELECT total_changes()"), before + 2);
  EXPECT_EQ(rows("SELECT length(spans) + length(data) FROM chunk"), "200\n");
}

TEST_F(Spool, OutputPastTheThresholdGoesToAFileAndARepeatedCommitIsHarmless) {
  const JobId job = add_job();
  const std::string piece(size_t{1} << 20, 'x');
  const std::string rest = "one\n\xff two\nthree";
  const auto write = [&](int pieces, std::string_view last) -> Status {
    OutputWriter writer(job, sysprint, true);
    while (pieces-- > 0) BOOTH_TRY(writer.append(store, "", piece));
    BOOTH_TRY(writer.append(store, "TAG", last));
    return writer.flush(store);
  };
  ASSERT_TRUE(store.commit([&] { return write(65, ""); }));
  EXPECT_FALSE(store.commit([&]() -> Status {
    BOOTH_TRY(write(2, "never committed\n"));
    return error("no");
  }));
  ASSERT_TRUE(store.commit([&]() -> Status {
    BOOTH_TRY(write(0, rest));
    return sync_overflow(store);
  }));
  EXPECT_EQ(rows("SELECT lines, overflow_bytes FROM outputs"),
            fmt::format("68,{}\n", piece.size() + rest.size()));
  EXPECT_EQ(rows("SELECT max(first_line) FROM chunk WHERE length(data) > 0"), "64\n");
  const Path file = home.overflow_folder() / chomp(rows("SELECT overflow_file FROM outputs"));
  EXPECT_TRUE(*read_file(file) == piece + rest);
  EXPECT_TRUE(printed(job, {.tail = 5}, OutputForm::raw) == piece + piece + rest);
  EXPECT_EQ(printed(job, {*LinePattern::compile("^(one|three)$"), 2}, OutputForm::text),
            "--- JOB00001 FIRST GO.SYSPRINT class A ---\nTAG: one\nTAG: three\n");

  std::filesystem::resize_file(file, 10);
  const OutputRecord output = find_outputs(database, job, {})->at(0);
  EXPECT_THAT(read_lines(store, output, {.tail = 1}, [](const OutputLines&) {}).error().message,
              HasSubstr("the file ends early"));
  std::filesystem::remove(file);
  std::filesystem::create_directory(file);
  EXPECT_EQ(write(1, "").error().number, EISDIR);
}

TEST_F(Spool, FullDatabaseIsReportedAsAFullDisk) {
  const JobId job = add_job();
  ASSERT_TRUE(database.script("PRAGMA max_page_count = 1"));
  EXPECT_EQ(append(job, sysprint, "", std::string(100'000, 'x')).error().number, ENOSPC);
}

TEST_F(Spool, OutputsComeInTheOrderOfTheirSteps) {
  const JobId job = add_job({.steps = {{"ONE"}, {"TWO"}}});
  for (const char* step : {"TWO", "ONE", ""}) {
    ASSERT_TRUE(append(job, {step, "X", "A"}, "", step + "."s));
  }
  EXPECT_EQ(printed(job, {}, OutputForm::raw), ".ONE.TWO.");
}

TEST(Migration, SpoolOfTheFirstReleaseKeepsEveryRow) {
  const ScratchFolder folder;
  Database old = *Database::open(folder.write("spool.db", ""), Database::Access::write);
  ASSERT_TRUE(old.script(*read_file(BOOTH_SOURCE_DIR "/tests/spool/format_1.sql")));
  std::vector<std::string> queries;
  ASSERT_TRUE(old.run(R"sql(
      SELECT 'SELECT ' || group_concat('quote("' || c.name || '")') || ' FROM ' || v.name
        FROM sqlite_master AS v, pragma_table_info(v.name) AS c
       WHERE v.type = 'view' GROUP BY v.name)sql",
                      {}, [&](Row row) { queries.push_back(row[0].text()); }));
  const auto every_row = [&](Database& database) {
    std::string text;
    for (const std::string& sql : queries) {
      EXPECT_TRUE(database.run(sql, {}, [&](Row row) { text += csv_line(row); })) << sql;
    }
    return text;
  };
  const std::string before = every_row(old);
  EXPECT_EQ(queries.size(), 9);
  EXPECT_THAT(before, HasSubstr("X'FF20726177'"));
  old = {};

  Store store = *Store::open({folder.path()});
  EXPECT_EQ(*store.database().integer("PRAGMA user_version"), spool_migrations().size());
  EXPECT_EQ(every_row(store.database()), before);
  const JobCounts counts = *count_jobs(store.database(), *find_jobs(store.database(), "old"));
  EXPECT_EQ(counts.of(JobOutcome::ok), 1);
  EXPECT_EQ(counts.of(JobOutcome::abend), 1);
}

TEST_F(Spool, TailAndGrepWorkAcrossChunks) {
  const JobId job = add_job();
  std::string text;
  for (int chunk = 0; chunk < 10; ++chunk) {
    const size_t start = text.size();
    for (int line = 1; line <= 500; ++line) text += fmt::format("line {}\n", 500 * chunk + line);
    ASSERT_TRUE(append(job, sysprint, "", text.substr(start)));
  }
  const LinePattern thousands = *LinePattern::compile("^line [1-4]0{3}$");
  EXPECT_EQ(printed(job, {.tail = 2}, OutputForm::raw), "line 4999\nline 5000\n");
  EXPECT_EQ(printed(job, {.tail = 9999}, OutputForm::raw), text);
  EXPECT_EQ(printed(job, {.tail = 0}, OutputForm::text), "");
  EXPECT_EQ(printed(job, {thousands, 2}, OutputForm::text),
            "--- JOB00001 FIRST GO.SYSPRINT class A ---\nline 3000\nline 4000\n");
  EXPECT_EQ(printed(job, {thousands, 9}, OutputForm::raw),
            "line 1000\nline 2000\nline 3000\nline 4000\n");
}

TEST_F(Spool, OneJobIsFoundThroughIndexes) {
  for (const char* view :
       {"steps", "symbols", "outputs", "records", "launches", "validations", "abends", "snaps"}) {
    const std::string plan =
        rows(fmt::format("EXPLAIN QUERY PLAN SELECT * FROM {} WHERE job = 7", view));
    EXPECT_THAT(plan, HasSubstr("SEARCH"));
    for (const std::string_view line : lines_of(plan)) {
      if (line.find("VIRTUAL TABLE") == line.npos) {
        EXPECT_THAT(std::string(line), Not(HasSubstr("SCAN"))) << view;
      }
    }
  }
}

TEST_F(Spool, JobIsAnIdANameOrLast) {
  const SubmissionId first = add_submission(WallTime(1000s));
  add_job("Blas", first);
  add_job("Erf", first);
  const SubmissionId second = add_submission(WallTime(2000s));
  add_job("Blas", second);
  add_job("Blas", second);
  add_job("Gamma", second);
  EXPECT_THAT(find_jobs(database, "2")->ids(), ElementsAre(2));
  EXPECT_THAT(find_jobs(database, "job00002")->ids(), ElementsAre(2));
  EXPECT_THAT(find_jobs(database, "BLAS")->ids(), ElementsAre(3, 4));
  EXPECT_THAT(find_jobs(database, "erf")->ids(), ElementsAre(2));
  EXPECT_THAT(find_jobs(database, "last")->ids(), ElementsAre(3, 4, 5));
  EXPECT_THAT(jobs_submitted_since(database, WallTime(1500s))->ids(), ElementsAre(3, 4, 5));
  EXPECT_EQ(find_jobs(database, "gama").error().message,
            "the spool has no job gama; did you mean Gamma?");
  EXPECT_EQ(find_jobs(database, "99").error().message, "the spool has no job 99");
  EXPECT_FALSE(find_jobs(database, "x' OR '1' = '1"));
}

TEST(Since, IsAnAgeOrADate) {
  const WallTime now(1'000'000s);
  EXPECT_EQ(*parse_since("90s", now), now - 90s);
  EXPECT_EQ(*parse_since("1.5h", now), now - 90min);
  EXPECT_EQ(*parse_since("7d", now), now - 168h);
  EXPECT_EQ(*parse_since("2026-01-15 14:30", now) - *parse_since("2026-01-15", now), 14h + 30min);
  for (const char* wrong : {"", "5", "-5m", "5 years", "2026-13-01", "nans"}) {
    EXPECT_FALSE(parse_since(wrong, now)) << wrong;
  }
}

TEST_F(Spool, QueryCannotWrite) {
  add_job();
  const std::string other = folder.path() / "other.db";
  for (const std::string& sql : std::vector<std::string>{
           "DELETE FROM job", "DELETE FROM job RETURNING id", "UPDATE jobs SET name = 'x'",
           "WITH x AS (SELECT 1) UPDATE job SET name = 'x' RETURNING 1", "DROP VIEW jobs",
           "CREATE TEMP TABLE t (x)", "SELECT 1; DELETE FROM job", "SELECT 1; SELECT 2",
           "PRAGMA user_version = 9", "PRAGMA journal_mode = DELETE", "PRAGMA wal_checkpoint",
           "VACUUM", "VACUUM INTO '" + other + "'", "ATTACH '" + other + "' AS other",
           "BEGIN EXCLUSIVE", "-- nothing"}) {
    EXPECT_EQ(rows(sql), "`query` only reads the spool: give it one SELECT") << sql;
  }
  EXPECT_THAT(rows("SELECT load_extension('x')"), HasSubstr("only reads"));
  EXPECT_FALSE(std::filesystem::exists(other));
  EXPECT_EQ(rows("SELECT name FROM jobs; -- a comment"), "FIRST\n");
  EXPECT_EQ(rows("PRAGMA integrity_check"), "ok\n");
  EXPECT_THAT(rows("SELECT * FROM jbos"), HasSubstr("no such table: jbos; the views are abends, "));
}

TEST_F(Spool, FailedCommitLeavesNothing) {
  const Status status = store.commit([&]() -> Status {
    add_job();
    return error("no");
  });
  EXPECT_EQ(status.error().message, "no");
  EXPECT_EQ(rows("SELECT count(*) FROM jobs"), "0\n");
}

TEST_F(Spool, RemovalUnderASubmissionIsNoticed) {
  ASSERT_TRUE(store.check_still_there());
  std::filesystem::remove_all(home.folder);
  EXPECT_THAT(store.check_still_there().error().message, HasSubstr("was removed"));
}

TEST_F(Spool, MigrationKeepsJobsAndIsWholeOrNotAtAll) {
  add_job();
  std::vector<std::string_view> later(spool_migrations().begin(), spool_migrations().end());
  later.emplace_back("ALTER TABLE job ADD COLUMN colour TEXT DEFAULT 'red'");
  later.emplace_back("not SQL");
  EXPECT_FALSE(migrate(store.database(), later));
  EXPECT_THAT(rows("SELECT colour FROM job"), HasSubstr("no such column"));
  later.pop_back();
  ASSERT_TRUE(migrate(store.database(), later));
  EXPECT_EQ(rows("SELECT name, colour FROM job"), "FIRST,red\n");
  EXPECT_THAT(Store::open(home).error().message, HasSubstr("was written by a newer booth"));
}

TEST(Home, AnotherProgramsDatabaseIsLeftAlone) {
  const ScratchFolder folder;
  const Path file = folder.write("spool.db", "");
  ASSERT_TRUE(Database::open(file, Database::Access::write)->script("CREATE TABLE mine (x)"));
  const std::string before = *read_file(file);
  EXPECT_THAT(Store::open({folder.path()}).error().message, HasSubstr("but not a spool"));
  EXPECT_EQ(*read_file(file), before);
}

TEST(Home, IsPrivateWhateverTheUmask) {
  const ScratchFolder folder;
  const mode_t mask = umask(0);
  const Home home{folder.path() / "state" / "booth"};
  const Store store = *Store::open(home);
  umask(mask);
  EXPECT_EQ(std::filesystem::status(home.folder).permissions(), std::filesystem::perms(0700));
  EXPECT_TRUE(std::filesystem::exists(home.folder / "spool.db-wal"));
  for (const auto& entry : std::filesystem::directory_iterator(home.folder)) {
    EXPECT_EQ(static_cast<int>(entry.status().permissions()) & 077, 0) << entry.path();
  }
}

TEST(Home, ManyProcessesCreateAndWriteItAtOnce) {
  const ScratchFolder folder;
  const Home home{folder.path() / "home"};
  const auto use = [&]() -> Status {
    for (int round = 0; round < 4; ++round) {
      Store store = BOOTH_TRY(Store::open(home));
      BOOTH_TRY(store.commit([&] { return store.end_submission(*store.add_submission({}), {}); }));
    }
    return {};
  };
  std::vector<pid_t> children(16);
  for (pid_t& child : children) {
    child = fork();
    if (child == 0) _exit(use() ? 0 : 1);
  }
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  EXPECT_EQ(*Store::open(home)->database().integer("SELECT count(*) FROM submission"), 64);
}

TEST_F(Spool, JsonTextReadsBackTheSame) {
  const std::string text = "quote \" slash \\ tab \t line \n bell \a é 😀";
  EXPECT_EQ(*store.database().integer("SELECT ?1 ->> '$' = ?2", {json_text(text), text}), 1);
  EXPECT_EQ(json_text(Blob{"a\xff\xc0\x80\xed\xa0\x80"}),
            R"("a\ufffd\ufffd\ufffd\ufffd\ufffd\ufffd")");
  EXPECT_EQ(json_text(0.1 + 0.2), "0.30000000000000004");
  EXPECT_EQ(json_text(HUGE_VAL), "null");
  EXPECT_THAT(distinct_names({"name", "id", "name", "name"}),
              ElementsAre("name", "id", "name:1", "name:2"));
}

TEST(Csv, QuotesOnlyWhatNeedsIt) {
  const std::vector<Value> row = {"plain", "a,b", "say \"hi\"", "two\nlines", "", Value(), -3, 2.5};
  EXPECT_EQ(csv_line(std::vector<Value>{" a", "b ", "c;d", "=1+`e`", "-1e3", "-1+2", "@x", -4}),
            "\" a\",\"b \",\"c;d\",'=1+`e`,-1e3,'-1+2,'@x,-4\n");
  EXPECT_EQ(csv_line(row), "plain,\"a,b\",\"say \"\"hi\"\"\",\"two\nlines\",\"\",,-3,2.5\n");
}

TEST(Table, AlignsEscapesAndFits) {
  Table table{.columns = {{"NAME"}, {"N", true}, {"NOTE"}},
              .rows = {{{"été"}, {"5"}, {"bell\a"}}, {{"x"}, {"1000"}, {"a rather long note"}}}};
  EXPECT_EQ(table.text({}),
            "NAME     N  NOTE\n"
            "été      5  bell\\x07\n"
            "x     1000  a rather long note\n");
  EXPECT_EQ(printable("\u009b2J\x1b\u00a0"), "\\xc2\\x9b2J\\x1b\u00a0");
  EXPECT_THAT(table.text({.width = 23}), ::testing::EndsWith("x     1000  a rather...\n"));
}

}  // namespace
}  // namespace booth
