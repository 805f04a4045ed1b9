// Data sets, through decks and `booth catalog`.
#include <gmock/gmock.h>

#include <csignal>

#include "tests/support/scratch_booth.h"

namespace booth {
namespace {

using testing::HasSubstr;

const Path source = BOOTH_SOURCE_DIR;

class CatalogCommand : public testing::Test {
 protected:
  CommandResult catalog(std::vector<std::string> words) const {
    words.insert(words.begin(), "catalog");
    return booth.run(std::move(words));
  }
  /// What a refusal says.
  std::string refusal(std::vector<std::string> words) const {
    const CommandResult result = catalog(std::move(words));
    EXPECT_EQ(result.status, 2) << result.out;
    return result.err;
  }
  std::string exported(const std::string& name, const std::string& file = "out.csv") const {
    const CommandResult result = catalog({"export", name, file});
    return result.status == 0 ? *read_file(booth.path() / file) : result.err;
  }
  void passes(std::string_view deck) const {
    const CommandResult result = booth.submit(deck);
    EXPECT_EQ(result.status, 0) << result.out << result.err;
  }
  std::string generations() const {
    return booth.query("select coalesce(group_concat(generation, ' '), 'none') from datasets");
  }
  /// They are removed a moment after the job's end is known.
  bool has_files(int64_t count) const {
    return eventually([&] {
      return count ==
             std::ranges::count_if(std::filesystem::directory_iterator(booth.home() / "catalog"),
                                   [](const Path& file) { return !file.has_extension(); });
    });
  }
  /// Leaves JOB00001 running, with a generation staged. It has written its initiator's id to `up`.
  void start_holder() const {
    booth.write("hold.job", R"(
job: HOLDER
steps:
  - {name: MAKE, shell: echo 1 >$DD_x, dd: {x: {dsn: G(+1)}}}
  - {name: WAIT, shell: "echo $PPID >up.part; mv up.part up; until [ -e go ]; do sleep 0.02; done"}
)");
    ASSERT_EQ(booth.run({"submit", "--detach", "hold.job"}).status, 0);
    ASSERT_TRUE(eventually([&] { return exists(booth.path() / "up"); }));
  }

  ScratchBooth booth;
};

TEST_F(CatalogCommand, OnlyGoodNightsBecomeTheBaseline) {
  const std::string deck = source / "jobs/baseline.job";
  for (int night = 0; night < 3; ++night) EXPECT_EQ(booth.run({"submit", deck}).status, 0);
  EXPECT_EQ(booth.query("select group_concat(state, ' ') from steps where name = 'BASE.CHECK'"),
            "skipped ended ended");
  EXPECT_EQ(booth.run({"submit", deck, "--set", "A=2.6"}).status, 8);
  EXPECT_THAT(booth.output("BASE.CHECK"), HasSubstr("SAXPY.OUT(0) = SAXPY.OUT.G0003V00"));
  EXPECT_EQ(generations(), "1 2 3");

  EXPECT_EQ(catalog({"limit", "saxpy.out", "2"}).out,
            "SAXPY.OUT.G0001V00 rolled off\nSAXPY.OUT keeps 2 generations\n");
  EXPECT_EQ(booth.run({"purge", "--all"}).status, 0);
  EXPECT_EQ(
      booth.query("select type, shape, job, job_name, step from datasets where generation = 3"),
      "f32,[1000],3,BASELINE,BASE.STORE");
  EXPECT_EQ(booth.run({"submit", deck}).status, 0);
  EXPECT_EQ(generations(), "2 3 4");
  EXPECT_TRUE(has_files(3));
}

TEST_F(CatalogCommand, TheManualsDeckRuns) {
  const std::string page = *read_file(source / "docs/catalog.md");
  const size_t start = page.find("job: ");
  for (int night = 0; night < 2; ++night) {
    passes(page.substr(start, page.find("```", start) - start));
  }
  EXPECT_EQ(booth.query("select job, mismatches from validations"), "2,0");
}

TEST_F(CatalogCommand, KernelsReadAndWriteDataSetsOfAnyTypeButNoPoison) {
  passes(R"(
job: MAKE
steps:
  - name: COMP
    compile: {lang: cuda, source: "__global__ void add(int* x, void* y) { x[threadIdx.x] += 1; }"}
  - {name: LKED, link: COMP, dsn: LIB.ADD}
  - name: GO
    run: add
    grid: 1
    block: 2
    args: {x: {values: [5, 7], dsn: X, disp: new},
           y: {shape: [2, 2], type: bf16, init: iota, dsn: Y, disp: mod}}
  - {name: ROWS, copy: GO.y, to: {dsn: Y, disp: mod}}
  - {name: FILE, copy: GO.x, to: {path: x.csv}}
)");
  EXPECT_EQ(*read_file(booth.path() / "x.csv"), "x\n6\n8\n");
  EXPECT_EQ(
      booth.query(
          "select name || ' ' || type || replace(coalesce(shape, ''), ',', 'x') from datasets"),
      "LIB.ADD module\nX i32[2]\nY bf16[4x2]");
  const std::string use =
      "job: USE\nsteps:\n  - {name: GO, run: add, module: {dsn: LIB.ADD}, grid: 1, block: 2, "
      "args: ";
  passes(use +
         "{x: {dsn: X, disp: old}, y: {dsn: Y}}}\n  - {name: SAME, validate: GO.y, expect: i % 4}");
  EXPECT_EQ(exported("X"), "value\n7\n9\n");
  EXPECT_EQ(booth.submit(use + "{x: {shape: 3, dsn: X, disp: old}, y: {dsn: Y}}}").status, 8);
  EXPECT_THAT(booth.output("GO"), HasSubstr("BTH0905E x cannot go to X: it has"));
  EXPECT_EQ(exported("X"), "value\n7\n9\n");
  EXPECT_EQ(catalog({"export", "LIB.ADD", "add.saved"}).status, 0);
  EXPECT_THAT(catalog({"import", "LIB.COPY", "add.saved"}).out, HasSubstr("catalogued: module"));
}

TEST_F(CatalogCommand, EachIterationOfALoopSeesTheLastAndOnlyTheLastTakesRoom) {
  booth.write("zero.csv", "x\n0\n");
  catalog({"import", "X", "zero.csv", "--type", "i32"});
  passes(R"(
job: LOOP
steps:
  - {name: COMP, compile: {lang: cuda, source: "__global__ void add(int* x) { ++*x; }"}}
  - name: L
    loop: 100
    steps:
      - {name: GO, run: add, grid: 1, block: 1, args: {x: {dsn: X, disp: old}}}
      - {name: LOG, copy: GO.x, to: {dsn: HISTORY, disp: mod}}
  - {name: READ, exec: ["true"], dd: {all: {dsn: HISTORY}}}
  - {name: CHECK, validate: READ.all, expect: {shape: 100, expr: i + 1}}
  - name: ROOM
    shell: find "$BOOTH_HOME/catalog" -name '1-*' -empty | wc -l
)");
  EXPECT_EQ(exported("X"), "value\n100\n");
  EXPECT_EQ(booth.output("ROOM"), "99\n");
}

TEST_F(CatalogCommand, MembersAndInstancesLoseNoUpdate) {
  booth.write("zero.txt", "0\n");
  catalog({"import", "COUNT", "zero.txt"});
  passes(R"(
job: MANY
matrix: {N: {range: [1, 20]}}
steps:
  - name: ADD
    shell: read n <$DD_count; echo $((n + 1)) | tee $DD_count $DD_log >$DD_g
    dd: {count: {dsn: COUNT, disp: old}, log: {dsn: LOG, disp: mod}, g: {dsn: G(+1), limit: 15}}
)");
  std::string lines;
  for (int number = 1; number <= 20; ++number) lines += fmt::format("{}\n", number);
  EXPECT_EQ(exported("COUNT", "n") + exported("G(-14)", "n") + exported("LOG", "n"),
            "20\n6\n" + lines);
  booth.write("add.proc", R"(
proc: ADD
params: {N: ~}
steps: [{name: ADD, shell: echo $N | tee $DD_log >$DD_g, dd: {log: {dsn: SIDE, disp: mod}, g: {dsn: H(+1)}}}]
)");
  passes("job: SIDE\nsteps: [{name: CALL, proc: add, matrix: {N: {range: [1, 20]}}}]");
  EXPECT_EQ(exported("H.G0007V00", "n") + exported("H(0)", "n") + exported("SIDE", "n"),
            "7\n20\n" + lines);
}

TEST_F(CatalogCommand, ACancelledJobHoldsItsNamesAndThenChangesNothing) {
  start_holder();
  booth.write("a.txt", "a");
  EXPECT_THAT(refusal({"import", "G(+1)", "a.txt"}), HasSubstr("G is held by JOB00001 HOLDER"));
  booth.run({"cancel", "1"});
  EXPECT_EQ(booth.run({"wait", "1"}).status, 12);
  EXPECT_EQ(generations(), "none");
  EXPECT_EQ(catalog({"import", "G(+1)", "a.txt"}).status, 0);
  booth.run({"purge", "--all"});
  EXPECT_TRUE(has_files(1));
}

TEST_F(CatalogCommand, ARestartAfterTheSchedulersDeathStoresWhatWasStaged) {
  start_holder();
  const std::string status =
      *read_file(fmt::format("/proc/{}/status", std::stoi(*read_file(booth.path() / "up"))));
  kill(std::stoi(status.substr(status.find("PPid:") + 5)), SIGKILL);
  EXPECT_EQ(booth.run({"wait", "1"}).status, 12);
  EXPECT_EQ(generations(), "none");
  booth.write("go", "2\n");
  EXPECT_EQ(catalog({"import", "G(+1)", "go"}).status, 0);
  const CommandResult restarted = booth.run({"restart", "1"});
  EXPECT_EQ(restarted.status, 0) << restarted.out << restarted.err;
  EXPECT_THAT(booth.output("", "JESMSGLG"), HasSubstr("BTH0924W G.G0001V00 has been taken"));
  EXPECT_EQ(exported("G(-1)", "n") + exported("G(0)", "n"), "2\n1\n");
}

TEST_F(CatalogCommand, FilesGoInAndComeOutTheSame) {
  const std::string table = "x;y\r\n1;0,5\r\n2;0,25\r\n";
  booth.write("t.csv", table);
  EXPECT_EQ(catalog({"import", "t.csv", "table"}).out,
            "TABLE catalogued: file (.csv) of 20 bytes\n");
  EXPECT_EQ(catalog({"import", "Y(+1)", "t.csv", "--column", "y", "--type", "f16"}).out,
            "Y.G0001V00 catalogued: f16[2]\n");
  EXPECT_EQ(exported("TABLE"), table);
  EXPECT_EQ(catalog({"export", "TABLE", "-"}).out, table);
  EXPECT_EQ(exported("y(0)", "y.bin"), std::string("\x00\x38\x00\x34", 4));
  EXPECT_EQ(catalog({"export", "y.npy", "TABLE", "--column", "y"}).status, 0);
  EXPECT_EQ(catalog({"import", "Y(+1)", "y.npy"}).out, "Y.G0002V00 catalogued: f64[2]\n");
  EXPECT_THAT(catalog({"show", "Y(0)"}).out, HasSubstr("values   0.5, 0.25\n"));
  EXPECT_THAT(catalog({"show", "Y"}).out, HasSubstr("(-1)  Y.G0001V00  f16[2]"));
  EXPECT_THAT(catalog({"t*", "--json"}).out, HasSubstr(R"({"name": "TABLE", "generation": null,)"));
  passes(R"(
job: READ
steps:
  - {name: GO, exec: ["true"], dd: {y: {dsn: TABLE, column: y}}}
  - {name: SAME, validate: GO.y, expect: {dsn: Y(-1)}}
)");
}

TEST_F(CatalogCommand, NothingIsLostWithoutBeingAskedFor) {
  booth.write("big.csv", "n\n9007199254740993\n");
  EXPECT_THAT(refusal({"import", "G(+1)", "big.csv"}), HasSubstr("give a --type"));
  catalog({"import", "G(+1)", "big.csv", "--type", "i64"});
  EXPECT_EQ(refusal({"import", "G(0)", "big.csv", "--raw"}),
            "booth: G.G0001V00 exists, as i64[1] from an import; --replace replaces it\n");
  EXPECT_THAT(refusal({"import", "G", "big.csv", "--raw", "--replace"}),
              HasSubstr("is a generation group"));
  EXPECT_THAT(refusal({"delete", "G"}), HasSubstr("--all deletes the whole of it"));
  EXPECT_THAT(refusal({"delete", "G(0)", "--all"}), HasSubstr("with no generation"));
  EXPECT_THAT(refusal({"delet", "G"}), HasSubstr("did you mean delete?"));
  EXPECT_THAT(refusal({"export", "G(0)", "big.csv", "--type", "i8"}), HasSubstr("cannot convert"));
  EXPECT_EQ(*read_file(booth.path() / "big.csv"), "n\n9007199254740993\n");
  EXPECT_EQ(exported("G(0)"), "value\n9007199254740993\n");
  EXPECT_EQ(catalog({"delete", "--all", "G"}).out, "G.G0001V00 deleted\nThe group G is gone\n");
  EXPECT_TRUE(has_files(0));
}

}  // namespace
}  // namespace booth
