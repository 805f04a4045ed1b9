// The catalogue as the scheduler and the steps use it, with text for content.
#include "runtime/steps/job_datasets.h"

#include <gmock/gmock.h>

#include <random>

#include "spool/catalog/by_hand.h"
#include "spool/catalog/job_catalog.h"
#include "tests/support/scratch_folder.h"

namespace booth {
namespace {

using testing::Contains;
using testing::HasSubstr;
using enum DatasetStatus;
constexpr Disposition unsaid = Disposition::unsaid, keep = Disposition::keep,
                      drop = Disposition::remove;

DatasetReference dsn(std::string_view name, DatasetStatus status = shr, Disposition normal = unsaid,
                     Disposition abnormal = unsaid) {
  DatasetReference reference = *parse_dataset_name(name);
  reference.status = status;
  reference.normal = normal;
  reference.abnormal = abnormal;
  return reference;
}

class Catalog : public testing::Test {
 protected:
  /// A job, or one of its instances. `read` and `write` are a step each, and give any error's text.
  struct Run {
    Catalog& test;
    JobId id;
    std::vector<DatasetUse> uses;
    JobDatasets datasets;
    std::string prefix;
    size_t step = 0;

    void open() {
      test.commit(
          [&] { datasets = JobDatasets(test.folder(), id, *open_datasets(test.store, id, uses)); });
    }
    Run instance(size_t number) {
      Run run{test, id, uses, {}, fmt::format("CALL[N={}].", number), 10 * number};
      run.open();
      return run;
    }
    std::string step_name() const { return fmt::format("{}S{}", prefix, step); }
    void end_step() {
      test.commit([&] { *note_changes(test.store, id, step++, datasets.take_changes()); });
    }
    std::string read(const DatasetReference& reference) {
      const Result<Dataset> dataset = datasets.read(reference, step_name());
      end_step();
      return dataset ? test.text_of(*dataset) : dataset.error().message;
    }
    std::string stage(const DatasetReference& reference, std::string_view text) {
      const Result<Dataset> staged = datasets.write(
          reference, step_name(), {.type = "u8", .shape = {text.size()}}, bytes_writer(text));
      return staged ? "" : staged.error().message;
    }
    std::string write(const DatasetReference& reference, std::string_view text) {
      std::string failure = stage(reference, text);
      end_step();
      return failure;
    }
    Settlement settle(bool succeeded, bool restartable = false) {
      Settlement settlement;
      test.commit([&] { settlement = *settle_datasets(test.store, id, succeeded, restartable); });
      return settlement;
    }
    Settlement end(bool succeeded, bool restartable = false) {
      Settlement settlement = settle(succeeded, restartable);
      for (const Path& file : settlement.unwanted) std::filesystem::remove(file);
      return settlement;
    }
    /// Goes on after the first `kept` steps.
    Run restart(size_t kept) {
      Run run{test, ++test.jobs, uses, {}, "", kept};
      std::vector<size_t> steps;
      while (steps.size() < kept) steps.push_back(steps.size());
      test.commit([&] { *inherit_datasets(test.store, run.id, id, steps); });
      run.open();
      return run;
    }
    void purge() {
      test.commit([&] { *forget_datasets(test.store, id); });
      *sweep_catalog(test.store);
    }
  };

  void commit(const std::function<void()>& work) {
    *store.commit([&] { return work(), Status(); });
  }
  Path folder() const { return store.home().catalog_folder(); }

  Run start(const std::vector<DatasetReference>& references) {
    Run run{*this, ++jobs};
    for (const DatasetReference& reference : references) add_use(run.uses, reference);
    run.open();
    return run;
  }
  /// A whole job that writes one thing.
  Settlement store_one(const DatasetReference& reference, std::string_view text) {
    Run run = start({reference});
    EXPECT_EQ(run.write(reference, text), "");
    return run.end(true);
  }

  std::string text_of(const Dataset& dataset) const {
    std::string text;
    for (const Piece& piece : dataset.pieces) text += *read_file(folder() / piece.file);
    return text;
  }
  /// Such as "A=one B.G0001V00=two".
  std::string contents() {
    std::string all;
    Database& database = store.database();
    *database.run(
        "SELECT name, coalesce(generation, 0) FROM datasets ORDER BY 1, 2", {}, [&](Row row) {
          all += fmt::format("{}{}={}", all.empty() ? "" : " ",
                             dataset_label(row[0].bytes(), row[1].integer()),
                             text_of(**read_dataset(database, row[0].text(), row[1].integer())));
        });
    return all;
  }
  int64_t files() const {
    return std::ranges::count_if(std::filesystem::directory_iterator(folder()),
                                 [](const Path& file) { return file.extension() != ".lock"; });
  }

  ScratchFolder scratch;
  Store store = *Store::open({scratch.path()});
  JobId jobs = 0;
};

TEST(DatasetName, TakesEverySpellingOfAGeneration) {
  for (const auto& [given, text] : {std::pair("a.b", "A.B"),
                                    {"a(0)", "A(0)"},
                                    {"A( -2 )", "A(-2)"},
                                    {"A(+1)", "A(+1)"},
                                    {"a.g0003v00", "A.G0003V00"}}) {
    EXPECT_EQ(parse_dataset_name(given)->text(), text);
  }
  EXPECT_EQ(parse_dataset_name("A.G12345V00")->number, 12345);
  for (const char* wrong : {"", "A(1)", "A(", "A()", "A(+)", "A(--1)", "(0)", "../A", "A B", "A..B",
                            "A.G0000V00", "A.G0001V00(0)", "A(-99999999999)"}) {
    EXPECT_FALSE(parse_dataset_name(wrong)) << wrong;
  }
}

TEST_F(Catalog, GenerationNumbersHoldForTheWholeJob) {
  store_one(dsn("G(+1)", fresh), "one");
  store_one(dsn("G(+1)", fresh), "two");
  Run run = start({dsn("G(+1)", fresh), dsn("G(-2)"), dsn("G.G0001V00")});
  EXPECT_EQ(run.read(dsn("G(+1)")),
            "BTH0901E G(+1) does not exist: no earlier step of this job has written it");
  EXPECT_EQ(run.write(dsn("G(+1)", fresh), "three"), "");
  EXPECT_THAT(run.write(dsn("G(+1)", fresh), "again"), HasSubstr("BTH0902E"));
  EXPECT_EQ(run.write(dsn("G(+2)", fresh), "four"), "");
  EXPECT_EQ(run.read(dsn("G(+1)")) + run.read(dsn("G(0)")) + run.read(dsn("G(-1)")) +
                run.read(dsn("G.G0001V00")),
            "threetwooneone");
  EXPECT_EQ(
      run.read(dsn("G(-2)")),
      "BTH0901E G(-2) does not exist: the group has 2 generations, and the latest is G.G0002V00");
  EXPECT_TRUE(*run.datasets.exists(dsn("G(-1)")));
  EXPECT_FALSE(*run.datasets.exists(dsn("G(+1)")));
  EXPECT_EQ(contents(), "G.G0001V00=one G.G0002V00=two");
  run.end(true);
  EXPECT_EQ(contents(), "G.G0001V00=one G.G0002V00=two G.G0003V00=three G.G0004V00=four");
}

TEST_F(Catalog, AStatusMustFitWhatThereIs) {
  store_one(dsn("PLAIN", fresh), "p");
  store_one(dsn("G(+1)", fresh), "g");
  Run run = start({dsn("PLAIN", old), dsn("G(0)", old), dsn("PLAN", old), dsn("BOTH", fresh)});
  EXPECT_EQ(run.write(dsn("PLAIN", fresh), "x"),
            "BTH0902E PLAIN is to be new, but JOB00001 has written it; `disp: old` replaces it, "
            "and `disp: mod` adds to it");
  EXPECT_EQ(run.write(dsn("PLAN", old), "x"),
            "BTH0901E PLAN does not exist: the catalogue has no PLAN; did you mean PLAIN?");
  EXPECT_THAT(run.write(dsn("PLAN(0)", mod), "x"), HasSubstr("BTH0901E"));
  EXPECT_THAT(run.write(dsn("PLAIN(+1)", fresh), "x"), HasSubstr("BTH0903E PLAIN is a plain"));
  EXPECT_THAT(run.read(dsn("G")), HasSubstr("BTH0903E G is a generation group"));
  EXPECT_EQ(run.write(dsn("BOTH(+1)", fresh), "x"), "");
  EXPECT_THAT(run.write(dsn("BOTH", fresh), "x"), HasSubstr("BTH0903E"));
  EXPECT_EQ(run.datasets
                .write(dsn("PLAIN", mod), "S", {.type = "f32", .shape = {1}}, bytes_writer("abcd"))
                .error()
                .message,
            "BTH0904E `mod` cannot add f32[1] to PLAIN, which holds u8[1]");
  run.end(false);
  EXPECT_EQ(files(), 2);
}

TEST_F(Catalog, DispositionsApplyWhenTheJobEnds) {
  for (const bool succeeded : {false, true}) {
    const std::string p = succeeded ? "Y." : "N.";
    for (const char* name : {"OLD", "MOD", "READ", "LOST"}) store_one(dsn(p + name, fresh), "a");
    const auto writes = {dsn(p + "OLD", old), dsn(p + "MOD", mod), dsn(p + "G(+1)", fresh),
                         dsn(p + "TEMP", fresh, drop), dsn(p + "DEBUG", fresh, drop, keep)};
    std::vector<DatasetReference> all = writes;
    all.insert(all.end(), {dsn(p + "READ", shr, drop), dsn(p + "LOST", shr, keep, drop)});
    Run run = start(all);
    for (const DatasetReference& reference : writes) EXPECT_EQ(run.write(reference, "b"), "");
    EXPECT_EQ(run.read(dsn(p + "READ", shr, drop)) + run.read(dsn(p + "LOST", shr, keep, drop)) +
                  run.read(dsn(p + "MOD")) + run.read(dsn(p + "TEMP")),
              "aaabb");
    run.end(succeeded);
  }
  EXPECT_EQ(contents(),
            "N.DEBUG=b N.MOD=a N.OLD=a N.READ=a Y.G.G0001V00=b Y.LOST=a Y.MOD=ab Y.OLD=b");
  EXPECT_EQ(files(), 9);
  EXPECT_FALSE(*read_group(store.database(), "N.G"));
}

TEST_F(Catalog, TheLimitRollsOffTheOldestAndNumbersAreNotReused) {
  DatasetReference limited = dsn("G(+1)", fresh);
  limited.limit = 2;
  store_one(limited, "1");
  store_one(dsn("G(+1)", fresh), "2");
  EXPECT_THAT(store_one(dsn("G(+1)", fresh), "3").messages,
              Contains("BTH0922I G.G0001V00 rolled off: the group keeps 2 generations"));
  *delete_dataset(store, dsn("G(0)"));
  store_one(dsn("G(+1)", fresh), "4");
  EXPECT_EQ(contents(), "G.G0002V00=2 G.G0004V00=4");
  EXPECT_EQ(files(), 2);
}

TEST_F(Catalog, InstancesAddInTheirOwnOrderAndSeeNothingOfEachOther) {
  Run job = start({dsn("G(+1)", fresh), dsn("LOG", mod)});
  for (const size_t number : {2, 1, 3}) {
    Run run = job.instance(number);
    const std::string text = std::to_string(number);
    EXPECT_EQ(run.write(dsn("G(+1)", fresh), text) + run.write(dsn("LOG", mod), text) +
                  run.write(dsn("G(+1)", mod), "+"),
              "");
    EXPECT_EQ(run.read(dsn("LOG")), text);
    EXPECT_EQ(run.read(dsn("G(+1)")), text + "+");
  }
  job.step = 99;
  job.open();
  EXPECT_EQ(job.read(dsn("LOG")), "123");
  EXPECT_THAT(job.read(dsn("G(+1)")), HasSubstr("BTH0908E G(+1) is more than one generation"));
  EXPECT_EQ(job.end(true).failure, "");
  EXPECT_EQ(contents(), "G.G0001V00=1+ G.G0002V00=2+ G.G0003V00=3+ LOG=123");
}

TEST_F(Catalog, InstancesThatWouldUndoEachOtherFailTheJob) {
  store_one(dsn("A", fresh), "a");
  Run job = start({dsn("A", old), dsn("B", mod)});
  for (const size_t number : {1, 2}) {
    Run run = job.instance(number);
    EXPECT_EQ(run.write(dsn("A", old), "x") + run.write(dsn("B", mod), "x"), "");
  }
  EXPECT_THAT(job.end(true).failure,
              HasSubstr("BTH0908E steps CALL[N=1].S10 and CALL[N=2].S20 both write A"));
  EXPECT_EQ(contents(), "A=a");
  EXPECT_EQ(files(), 1);
}

TEST_F(Catalog, ManyAppendsKeepTheirOrderInFewFiles) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): failures must repeat.
  std::string expected;
  for (int job = 0; job < 10; ++job) {
    Run run = start({dsn("LOG", mod)});
    std::string added;
    for (int step = 0; step < 15; ++step) {
      const std::string text(1 + random() % 9, 'a' + random() % 26);
      EXPECT_EQ(run.write(dsn("LOG", mod), text), "");
      added += text;
    }
    const bool succeeded = job % 4 != 3;
    run.end(succeeded);
    if (succeeded) expected += added;
  }
  EXPECT_EQ(contents(), "LOG=" + expected);
  EXPECT_EQ(find_dataset(store.database(), dsn("LOG"))->description(),
            fmt::format("u8[{}]", expected.size()));
  EXPECT_LE(files(), 20);
}

TEST_F(Catalog, NoDeathLeavesAFileBehind) {
  store_one(dsn("A", fresh), "a");
  Run run = start({dsn("A", old), dsn("B", fresh)});
  run.stage(dsn("A", old), "tried");
  run.datasets.discard_changes();
  EXPECT_EQ(run.read(dsn("A")), "a");
  run.write(dsn("A", old), "b");
  run.stage(dsn("B", fresh), "never noted");
  EXPECT_EQ(run.settle(true).unwanted.size(), 3);  // And the scheduler dies before removing them.
  scratch.write("catalog/0-1", "half an import");
  *sweep_catalog(store);
  EXPECT_EQ(contents(), "A=b");
  EXPECT_EQ(files(), 1);
  EXPECT_EQ(*store.database().integer("SELECT count(*) FROM dataset_litter"), 0);
}

TEST_F(Catalog, ARestartKeepsItsBaselineAndTakesTheNextFreeNumber) {
  store_one(dsn("G(+1)", fresh), "sunday");
  Run monday = start({dsn("G(0)"), dsn("G(+1)", fresh), dsn("LOG", mod)});
  monday.write(dsn("G(+1)", fresh), "monday");
  monday.write(dsn("LOG", mod), "m");
  monday.write(dsn("LOG", mod), "dropped");
  monday.end(false, true);
  store_one(dsn("G(+1)", fresh), "tuesday");
  store_one(dsn("LOG", mod), "t");
  Run again = monday.restart(2);
  monday.purge();
  EXPECT_EQ(again.read(dsn("G(0)")) + again.read(dsn("G(+1)")), "sundaymonday");
  EXPECT_THAT(again.end(true).messages,
              Contains("BTH0924W G.G0002V00 has been taken since the earlier run, so G(+1) becomes "
                       "G.G0003V00, the latest"));
  EXPECT_EQ(contents(), "G.G0001V00=sunday G.G0002V00=tuesday G.G0003V00=monday LOG=tm");
  EXPECT_EQ(files(), 5);
}

TEST_F(Catalog, ARestartNeverReadsAnotherGenerationInPlaceOfOneThatIsGone) {
  store_one(dsn("G(+1)", fresh), "1");
  Run run = start({dsn("G(0)")});
  run.end(false, true);
  store_one(dsn("G(+1)", fresh), "2");
  *limit_group(store, "G", 1);
  Run again = run.restart(0);
  EXPECT_TRUE(*again.datasets.exists(dsn("G(0)")));  // Or the comparison would be skipped.
  EXPECT_THAT(again.read(dsn("G(0)")), HasSubstr("BTH0907E G.G0001V00 has been rolled off"));
}

TEST_F(Catalog, ARestartLosesNoUpdateOfAnotherJob) {
  store_one(dsn("A", fresh), "1");
  Run run = start({dsn("A", old), dsn("B", fresh), dsn("MISSING")});
  run.read(dsn("A"));
  run.write(dsn("A", old), "2");
  run.write(dsn("B", fresh), "mine");
  run.end(false, true);
  store_one(dsn("A", old), "other");
  store_one(dsn("MISSING", fresh), "supplied");
  EXPECT_THAT(run.restart(2).end(true).failure,
              HasSubstr("BTH0907E A has been written by JOB00003"));
  Run from_second = run.restart(1);
  EXPECT_THAT(from_second.write(dsn("A", old), "2"), HasSubstr("BTH0907E"));
  from_second.end(false);
  Run from_first = run.restart(0);
  EXPECT_EQ(from_first.read(dsn("A")) + from_first.read(dsn("MISSING")), "othersupplied");
  EXPECT_THAT(from_first.end(true).messages, Contains(HasSubstr("BTH0925W A has been written")));
  store_one(dsn("B", fresh), "theirs");
  EXPECT_THAT(run.restart(3).end(true).messages,
              Contains(HasSubstr("BTH0907E B has been written")));
  run.purge();
  EXPECT_EQ(contents(), "A=other B=theirs MISSING=supplied");
  EXPECT_EQ(files(), 3);
}

TEST_F(Catalog, WhatAFailedJobKeptIsNotStoredAgainByItsRestart) {
  const auto writes = {dsn("G(+1)", fresh, keep, keep), dsn("LOG", mod, keep, keep),
                       dsn("DEBUG", fresh, drop, keep), dsn("H(+1)", fresh, keep, drop)};
  Run run = start(writes);
  for (const DatasetReference& reference : writes) run.write(reference, "x");
  run.end(false, true);
  EXPECT_EQ(contents(), "DEBUG=x G.G0001V00=x LOG=x");
  Run again = run.restart(4);
  EXPECT_EQ(again.read(dsn("G(+1)")), "x");
  EXPECT_EQ(again.end(true).failure, "");
  EXPECT_EQ(contents(), "G.G0001V00=x H.G0001V00=x LOG=x");
  EXPECT_EQ(files(), 3);
}

TEST_F(Catalog, ARestartOfAJobThatKeptNothingCannotPassWithLess) {
  store_one(dsn("G(+1)", fresh), "1");
  Run failed = start({dsn("G(0)"), dsn("G(+1)", fresh)});
  failed.write(dsn("G(+1)", fresh), "2");
  failed.end(false);
  EXPECT_EQ(files(), 1);
  EXPECT_THAT(failed.restart(1).end(true).failure,
              HasSubstr("what step S0 wrote to G was not kept"));
  Run passed = failed.restart(0);
  passed.write(dsn("G(+1)", fresh), "2");
  passed.end(true);
  Run again = passed.restart(1);
  EXPECT_EQ(again.read(dsn("G(0)")) + again.read(dsn("G(+1)")), "12");
  again.end(true);
  EXPECT_EQ(contents(), "G.G0001V00=1 G.G0002V00=2");
}

TEST_F(Catalog, CommandsKeepOffWhatARunningJobHolds) {
  store_one(dsn("A", fresh), "a");
  Run run = start({dsn("A")});
  EXPECT_THAT(delete_dataset(store, dsn("A")).error().message, HasSubstr("A is held by JOB00002"));
  EXPECT_FALSE(import_dataset(store, dsn("A"), {.type = "file"}, bytes_writer("b"), true));
  run.end(false, true);
  EXPECT_TRUE(import_dataset(store, dsn("A"), {.type = "file"}, bytes_writer("b"), true));
  EXPECT_EQ(contents(), "A=b");
  EXPECT_EQ(files(), 1);
}

}  // namespace
}  // namespace booth
