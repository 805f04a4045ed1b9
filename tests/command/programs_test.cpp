#include <gmock/gmock.h>

#include <algorithm>
#include <csignal>

#include "runtime/data/npy.h"
#include "spool/base/cores.h"
#include "spool/base/processes.h"
#include "tests/support/scratch_booth.h"

namespace booth {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

class Programs : public testing::Test {
 protected:
  /// Each of the steps is a flow map without its braces, and none stops the next.
  CommandResult submit(const std::vector<std::string>& steps, const std::string& job_keys = "") {
    std::string deck = "job: TEST\n" + job_keys + "\nsteps:\n";
    for (const std::string& step : steps) deck += "  - {continue: true, name: " + step + "}\n";
    return booth.submit(deck);
  }

  /// "A 0,B S806".
  std::string outcomes() const {
    std::string text = booth.query(
        "SELECT name || ' ' || coalesce(abend, rc, state) FROM steps "
        "WHERE job = (SELECT max(id) FROM jobs) ORDER BY name");
    std::ranges::replace(text, '\n', ',');
    return text;
  }

  std::string file(const std::string& name) const {
    const Result<std::string> text = read_file(booth.path() / name);
    return text ? *text : "";
  }

  /// For a file that a script wrote a process's id to.
  bool is_running(const std::string& name) const {
    const std::optional<Process> process = find_process(std::stoi(file(name)));
    return process && !process->is_over;
  }

  void write_program(const std::string& name, std::string_view text) const {
    std::filesystem::permissions(booth.write(name, text), std::filesystem::perms::owner_all);
  }

  ScratchBooth booth;
};

TEST_F(Programs, TheDeckOfTheManualPasses) {
  const std::string page = *read_file(BOOTH_SOURCE_DIR "/docs/programs.md");
  const size_t start = page.find("job: ");
  const CommandResult result = booth.submit(page.substr(start, page.find("```", start) - start));
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_EQ(booth.output("HELLO"), "it's me\n");
  EXPECT_EQ(file("squares.csv"), "square\n0\n1\n4\n9\n");
}

TEST_F(Programs, GiveTheirOutputsTheirStatusAndTheirLastWords) {
  const CommandResult result =
      submit({R"(A, shell: 'echo one; echo wrong >&2; printf two; exit 3')",
              "B, shell: 'false | true; echo unreached'", "C, exec: [seq, 200000]",
              R"(D, shell: 'head -c 2500000 /dev/zero | tr "\0" x; echo')"});
  EXPECT_EQ(outcomes(), "A 3,B 1,C 0,D 0");
  EXPECT_THAT(booth.output("A"), testing::StartsWith("one\ntwo"));
  EXPECT_EQ(booth.output("A", "SYSTERM"), "wrong\n");
  EXPECT_THAT(result.out, HasSubstr("exit status 3: wrong"));
  std::string numbers;
  for (int number = 1; number <= 200000; ++number) numbers += std::to_string(number) + '\n';
  EXPECT_TRUE(booth.output("C") == numbers);
  EXPECT_TRUE(booth.output("D") == std::string(2500000, 'x') + '\n');
}

TEST_F(Programs, StartInTheDecksFolderWithNothingInherited) {
  booth.write("sub/a.job", R"(
job: Clean
seed: 7
steps:
  - {name: A, shell: 'cat; ls /proc/$$/fd; grep Sig[BI] /proc/self/status'}
  - {name: B, exec: [printenv, PWD, BOOTH_JOB, BOOTH_JOB_NAME, BOOTH_STEP, BOOTH_SEED]}
  - {name: C, exec: [ls]}
)");
  const auto handler = signal(SIGUSR1, SIG_IGN);
  EXPECT_EQ(booth.run({"submit", "sub/a.job"}).status, 0);
  signal(SIGUSR1, handler);
  EXPECT_EQ(booth.output("A"), "0\n1\n2\nSigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
  EXPECT_EQ(booth.output("B"), (booth.path() / "sub").string() + "\nJOB00001\nClean\nB\n7\n");
  EXPECT_EQ(booth.output("C"), "a.job\n");
}

TEST_F(Programs, KeepTheirStatusThoughTheSubmitterIgnoresItsChildren) {
  booth.write("a.job", "{job: A, steps: [{name: A, shell: exit 3}]}");
  RunningCommand command(
      {"/usr/bin/env", "--ignore-signal=CHLD", (BOOTH_PROGRAM_DIR "/booth"), "submit", "a.job"},
      booth.path(), {"BOOTH_HOME=" + booth.home().string()});
  EXPECT_EQ(command.wait().status, 8);
  EXPECT_EQ(outcomes(), "A 3");
}

TEST_F(Programs, GetSymbolsAsTextAndTheNearestVariable) {
  const std::string big = std::string(200'000, '\'') + "`touch a` $ ! \\\n\"\1";
  const std::string big_in_yaml = std::string(200'000, '\'') + R"(`touch a` $$ ! \\\n\"\x01)";
  submit({R"(A, shell: 'printf "%s\n" "$TEXT" $ONE $TWO $THREE', env: {THREE: step})",
          "B, exec: [printenv, ONE]", R"(C, shell: 'echo "$BIG"')", "D, shell: 'echo ${IFS}'",
          "E, shell: 'echo long #" + std::string(200'000, 'x') + "'"},
         R"(set: {TEXT: "`touch a` $$(touch a) '\"\n", ONE: set, TWO: set, THREE: set, IFS: x,)"
         R"( BASH_ENV: "`touch a`", BIG: ")" +
             big_in_yaml + "\"}\nenv: {TWO: job, THREE: job}");
  EXPECT_EQ(outcomes(), "A 0,B 1,C 0,D 12,E 0");
  EXPECT_EQ(booth.output("A"), "`touch a` $(touch a) '\"\n\nset\njob\nstep\n");
  EXPECT_TRUE(booth.output("C") == big + "\n");
  EXPECT_THAT(booth.output("D"), HasSubstr("BTH0811E bash keeps the name IFS for itself"));
  EXPECT_EQ(booth.output("E"), "long\n");
  EXPECT_FALSE(exists(booth.path() / "a"));
}

TEST_F(Programs, AreSoughtInTheStepsPathAndSayWhyTheyCannotStart) {
  write_program("bin/tool", "#!/bin/sh\necho found\n");
  write_program("crlf", "#!/bin/sh\r\n");
  write_program("bare", "echo\n");
  booth.write("locked", "#!/bin/sh\n");
  const CommandResult result =
      submit({"A, exec: [tool], env: {PATH: bin}", "B, exec: [tool]", "C, exec: [./crlf]",
              "D, exec: [./bare]", "E, exec: [./locked]", "F, shell: tool, env: {PATH: bin}"});
  EXPECT_EQ(outcomes(), "A 0,B S806,C S806,D S806,E S806,F 0");
  for (const char* reason : {"cannot start tool: it is not in PATH", "ends in a carriage return",
                             "has no #! line", "locked: Permission denied"}) {
    EXPECT_THAT(result.out, HasSubstr(reason));
  }
}

TEST_F(Programs, AbendByTheirSignalButNotByAnExitStatusThatLooksLikeOne) {
  write_program("die", "#!/bin/sh\nulimit -c 0\nkill -$1 $$\n");
  submit({"A, exec: [./die, SEGV]", "B, shell: ./die ILL", "C, shell: './die FPE; echo'",
          "D, shell: 'f() { ./die BUS | cat; }; f; echo'", "E, shell: exit 139",
          "F, exec: [./die, ABRT]", "G, shell: kill 0", "H, shell: './die SEGV || true'"});
  EXPECT_EQ(outcomes(), "A S0C4,B S0C1,C S0C9,D S0C4,E 139,F SEC6,G SEC6,H 0");
}

TEST_F(Programs, AtTheTimeLimitMayTidyUpButNoneEscapes) {
  write_program("hide", "#!/bin/bash\nulimit -x unlimited; trap '' TERM; echo $$ >id; sleep 60\n");
  submit({R"(A, time: 0.5s, shell: 'trap "printf tidied" TERM; (setsid env -i ./hide &); )"
          R"(sleep 60 & wait')"});
  EXPECT_EQ(outcomes(), "A S322");
  EXPECT_THAT(booth.output("A"), HasSubstr("tidied"));
  EXPECT_FALSE(is_running("id"));
}

TEST_F(Programs, LeaveNothingBehindButMayFinishTheirOutput) {
  submit({"A, shell: 'setsid sleep 60 >/dev/null 2>&1 & echo $! >id'",
          "B, shell: 'kill -0 $(cat id)'", "C, shell: 'exec > >(sort); echo b; echo a'"});
  EXPECT_EQ(outcomes(), "A 0,B 1,C 0");
  EXPECT_EQ(booth.output("C"), "a\nb\n");
  EXPECT_THAT(booth.output("", "JESYSMSG"), HasSubstr("BTH0820W what the program left running"));
}

TEST_F(Programs, AreEndedByACancelOrTooMuchOutput) {
  submit({"A, shell: 'seq 1000000; sleep 60', outlim: 1000"});
  EXPECT_EQ(outcomes(), "A S722");
  booth.write("a.job", R"({job: A, steps: [{name: A, shell:
                          'printf begun; setsid sleep 60 & echo $! >id; wait'}]})");
  RunningCommand command = booth.start({"submit", "a.job"});
  ASSERT_TRUE(eventually([&] { return file("id").ends_with('\n'); }));
  kill(command.process(), SIGINT);
  EXPECT_EQ(command.wait().status, 12);
  EXPECT_EQ(outcomes(), "A S222");
  EXPECT_THAT(booth.output("A"), HasSubstr("begun"));
  EXPECT_FALSE(is_running("id"));
}

TEST_F(Programs, ShareTheRegionAndAreJudgedByTheirPeak) {
  // Each dd keeps its block while it waits to write it.
  const std::string holder = "dd if=/dev/zero bs=20M count=1 | sleep 60";
  submit({"A, shell: '" + holder + " & " + holder + " & " + holder + "'",
          "B, exec: [dd, if=/dev/zero, of=/dev/null, bs=60M, count=1]",
          "C, exec: [dd, if=/dev/zero, of=/dev/null, bs=60M, count=1], region: 100M",
          "D, exec: ['true'], dd: {x: {shape: 1e7, init: ones}}", "E, exec: ['true']"},
         "region: 45M");
  EXPECT_EQ(outcomes(), "A S878,B S878,C 0,D S878,E 0");
}

TEST_F(Programs, AndKernelsHaveTheSameRegion) {
  const std::string run = "run: k, threads: 1, args: {x: {init: zeros, shape: ";
  submit({"A, compile: {lang: cuda, source: '__global__ void k(float* x) { *x = 1; }'}",
          "B, " + run + "1000}}", "C, " + run + "1e7}}", "D, " + run + "1e7}}, region: 1G",
          "E, " + run + "1e12}}, region: 100000G"},
         "region: 16M");
  EXPECT_EQ(outcomes(), "A 0,B 0,C S878,D 0,E S878");
}

TEST_F(Programs, StandStillForATimedLaunch) {
  if (usable_cores() < 2) GTEST_SKIP() << "with one core, jobs run one at a time";
  const CommandResult result = booth.submit(R"(
job: WAITS
steps: [{name: A, time: 60s, shell: 'touch begun; until [ -e timed ]; do sleep 0.02; done'}]
---
job: TIMES
steps:
  - {name: B, shell: 'until [ -e begun ]; do sleep 0.02; done'}
  - {name: C, compile: {lang: cuda, source: '__global__ void k() {}'}}
  - {name: D, run: k, threads: 1, repeat: 3}
  - {name: E, exec: [touch, timed]}
)");
  EXPECT_EQ(result.status, 0) << result.out;
  EXPECT_THAT(booth.run({"spool", "WAITS"}).out, HasSubstr("BTH0821I the program was paused"));
}

TEST_F(Programs, TakeAndGiveBuffersAsFiles) {
  booth.write("t.csv", "a;b\n1;2,5\n3;4,5\n");
  booth.submit(R"(
job: FILES
steps:
  - name: A
    exec: [cp, $DD_in, $DD_out]
    dd:
      in: {values: [1, 2, 3, 4], type: i16}
      out: {shape: [2, len(in) / 2], type: i16, save: out.npy}
  - {name: B, validate: A.out, expect: {expr: i + 1}}
  - name: C
    shell: cp $DD_new $DD_x; echo $DD_t; echo $DD_x >name
    dd: {x: {from: A.out}, new: {path: t.csv, column: b, save: new.tsv}, t: {path: t.csv}}
  - {name: D, validate: C.x, expect: [2.5, 4.5]}
  - {name: E, validate: C.x.before, expect: [1, 2, 3, 4]}
  - {name: F, validate: A.out, expect: [1, 2, 3, 4]}
)");
  EXPECT_EQ(outcomes(), "A 0,B 0,C 0,D 0,E 0,F 0");
  EXPECT_THAT(read_npy(booth.path() / "out.npy")->shape(), testing::ElementsAre(2, 2));
  EXPECT_EQ(file("new.tsv"), "new\n2.5\n4.5\n");
  EXPECT_EQ(booth.output("C"), (booth.path() / "t.csv").string() + "\n");
  EXPECT_THAT(file("name"), EndsWith("/x.npy\n"));
  EXPECT_FALSE(exists(Path(file("name")).parent_path()));
}

TEST_F(Programs, MustWriteTheirOutputsAsDeclared) {
  const std::string copy = "exec: [cp, $DD_in, $DD_out], dd: {in: {shape: [2, 3], init: iota}, ";
  submit({"A, shell: 'echo >$DD_a', dd: {a: {save: a.txt}, b: {}}",
          "B, " + copy + "out: {shape: [3, 2]}}", "C, " + copy + "out: {shape: 6, type: f32}}",
          "D, shell: 'echo text >$DD_out', dd: {out: {shape: 1}}",
          "E, shell: 'exit 5', dd: {out: {shape: 1}}",
          "F, shell: '[ -e tried ] || { touch tried $DD_out; exit 1; }', retry: 1, dd: {out: {}}"});
  EXPECT_EQ(outcomes(), "A 12,B 12,C 12,D 12,E 5,F 12");
  EXPECT_THAT(booth.output("A"), HasSubstr("BTH0830E the program did not write its output b,"));
  EXPECT_FALSE(exists(booth.path() / "a.txt"));
  EXPECT_THAT(booth.output("B"), HasSubstr("its `shape` is [3, 2], but the program wrote [2, 3]"));
  EXPECT_THAT(booth.output("C"), HasSubstr("its `type` is f32, but the program wrote f64"));
  EXPECT_THAT(booth.output("D"),
              HasSubstr("BTH0831E dd out: it is not a .npy file, which its `shape`"));
}

TEST_F(Programs, StoreAnyFileButCannotSpoilADataSetThatTheyRead) {
  submit(
      {"A, shell: 'echo picture >$DD_p; echo note >$DD_n', "
       "dd: {p: {save: p.png}, n: {dsn: NOTE, disp: new}, v: {values: [7], dsn: V, disp: new}}"});
  EXPECT_EQ(outcomes(), "A 0");
  EXPECT_EQ(file("p.png"), "picture\n");
  for (int round = 0; round < 2; ++round) {
    submit(
        {"A, shell: 'cat $DD_n; echo spoilt >$DD_n; : >$DD_v', dd: {n: {dsn: NOTE}, v: {dsn: V}}",
         "B, validate: A.v.before, expect: 7"});
    EXPECT_EQ(outcomes(), "A 0,B 0");
    EXPECT_EQ(booth.output("A"), "note\n");
  }
}

TEST_F(Programs, NeverGetAnElementThatWasNotWritten) {
  const std::string touch = ", shell: touch ran, dd: {v: ";
  submit(
      {("A, compile: {lang: cuda, source: '__global__ void k(int* n, float* x) "
        "{ n[0] = n[2] = x[0] = x[1] = 3; }'}"),
       "B, run: k, threads: 1, args: {n: {shape: 3}, x: {shape: 4}}", "C" + touch + "{from: B.n}}",
       "D" + touch + "{from: B.x}}", "E" + touch + "{expr: B.n + 1}}",
       "F" + touch + "{from: B.n, type: f32}}",
       "G, exec: ['true'], dd: {v: {shape: 2, expr: 'B.x[i]'}}",
       ("L, loop: 2, carry: {P.v: K.n}, steps: [{name: P, exec: ['true'], dd: {v: {values: [1]}}}, "
        "{name: K, run: k, threads: 1, args: {n: {shape: 3}, x: {shape: 2}}}]")});
  EXPECT_THAT(outcomes(), testing::StartsWith("A 0,B 0,C 12,D 12,E 12,F 12,G 0,L 12,"));
  EXPECT_FALSE(exists(booth.path() / "ran"));
  EXPECT_THAT(booth.output("C"),
              HasSubstr("BTH0814E dd v, from B.n, cannot go to the program: it has 1 element never "
                        "written, and the first is element 1"));
  EXPECT_THAT(booth.output("D"), HasSubstr("2 elements never written, and the first is element 2"));
}

TEST_F(Programs, HandOnFilesThatAreNoArrays) {
  submit({(R"(A, shell: 'printf "a,b\n1,2\n" >$DD_r; cp $DD_r $DD_t; : >$DD_e', )"
           "dd: {r: {}, t: {save: t.csv}, e: {}}"),
          ("B, shell: 'cat $DD_x $DD_e; echo ${DD_y##*/}; echo 3,4 >>$DD_x', "
           "dd: {x: {from: A.r}, y: {from: A.t}, e: {from: A.e}}"),
          "C, copy: B.x, to: {path: x.txt}", "D, copy: A.r, to: {path: r.csv}",
          "E, copy: A.t, to: {dsn: T}",
          ("L, loop: 3, carry: {P.x: P.x}, steps: [{name: P, shell: 'echo more >>$DD_x', "
           "dd: {x: {from: A.e}}}]"),
          "M, copy: L.P.x, to: {path: more.log}"});
  EXPECT_EQ(outcomes(), "A 0,B 0,C 0,D 0,E 0,L 0,L.P 0,M 0");
  EXPECT_EQ(booth.output("B"), "a,b\n1,2\ny.csv\n");
  EXPECT_EQ(file("x.txt"), "a,b\n1,2\n3,4\n");
  EXPECT_EQ(file("r.csv"), "a,b\n1,2\n");
  EXPECT_EQ(file("more.log"), "more\nmore\nmore\n");

  submit({"A, exec: [cat, $DD_t], dd: {t: {dsn: T}, b: {dsn: T, column: b}}",
          "B, validate: A.b, expect: {dsn: T, column: a}", "C, validate: A.b, expect: {dsn: T}",
          "D, copy: A.b, to: {path: b.txt}"});
  EXPECT_EQ(outcomes(), "A 0,B 8,C 12,D 12");
  EXPECT_EQ(booth.output("A"), "a,b\n1,2\n");
  EXPECT_THAT(booth.output("B"),
              testing::AllOf(HasSubstr(" T, column a"), HasSubstr("row 1, T:2")));
  EXPECT_THAT(booth.output("C"), HasSubstr(": T has the columns"));
}

TEST_F(Programs, AFileIsNeverTakenForNumbersEvenAfterARestart) {
  submit({("A, shell: 'printf a >$DD_r; printf \"x\\n1\\noops\\n\" >$DD_t', "
           "dd: {r: {}, t: {save: t.csv}}"),
          "B, validate: A.r, expect: 97", "C, validate: A.t, expect: 1",
          "D, exec: ['true'], dd: {x: {from: A.r, type: u8}}",
          "E, exec: ['true'], dd: {x: {expr: A.r}}", "F, copy: A.r, to: {path: r.npy}",
          "G, compile: {lang: cuda, source: '__global__ void k(unsigned char* x) {}'}",
          "H, run: k, threads: 1, args: {x: {from: A.r}}",
          "I, exec: [cat, $DD_x], dd: {x: {from: A.r}}"});
  const std::string expected = "B 12,C 12,D 12,E 12,F 12,G 0,H 12,I 0";
  EXPECT_EQ(outcomes(), "A 0," + expected);
  EXPECT_THAT(booth.output("B"), HasSubstr("A.r is a file, not an array"));
  EXPECT_THAT(booth.output("C"), HasSubstr("A.t:3: row 2"));
  booth.run({"restart", "last"});
  EXPECT_THAT(outcomes(), EndsWith(expected));
  EXPECT_THAT(booth.output("I"), testing::StartsWith("a"));
}

}  // namespace
}  // namespace booth
