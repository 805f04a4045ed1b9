// How data reaches kernels: structs, aliases, variables, saved modules and loops.
#include <gmock/gmock.h>

#include "tests/support/scratch_booth.h"

namespace booth {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class KernelData : public ::testing::Test {
 protected:
  /// Compiles `source` in step COMP, goes on with `steps`, and returns those that did not end RC 0.
  std::string troubles(std::string_view source, std::string_view steps,
                       std::string_view file = "k.cu") {
    booth.write(file, source);
    return troubles(fmt::format("\n  - {{name: COMP, compile: {}}}{}", file, steps));
  }

  std::string troubles(std::string_view steps) {
    const CommandResult result = booth.submit(fmt::format("job: TEST\nsteps:{}\n", steps));
    shown = result.out + result.err;
    if (result.status != 0 && result.status != 8 && result.status != 12) return shown;
    return booth.query(
        "select ifnull(group_concat(name || '=' || coalesce(rc, abend, state), ' '), 'none') from "
        "steps where job = (select max(id) from jobs) and rc is not 0");
  }

  ScratchBooth booth;
  std::string shown;
};

constexpr const char* structs = R"(
struct Base { short id; };
struct Light { char kind; double power; };
struct Scene : Base {
  bool on;
  Light key;
  float3 at;
  int taps[3];
  Light fill[2];
  unsigned small : 3;
  int signed_bits : 9;
  union { int whole; float part; };
  const float* in;
  double* out;
  float* spare;
};
__global__ void show(char first, Scene s) {
  const double all[] = {(double)first, (double)s.id, (double)s.on, (double)s.key.kind, s.key.power,
      s.at.z, (double)s.taps[2], (double)s.fill[1].kind, s.fill[1].power, (double)s.small,
      (double)s.signed_bits, s.part, s.in[1], (double)(s.spare == nullptr)};
  s.out[threadIdx.x] = all[threadIdx.x];
})";

TEST_F(KernelData, FieldsFillEveryKindOfMember) {
  EXPECT_EQ(troubles(structs, R"(
  - name: GO
    run: show
    threads: len(s.out)
    args:
      first: 9
      s:
        fields:
          id: -300
          on: true
          key: {fields: {kind: 4, power: 0.1}}
          at: [1, 2, 3.5]
          taps: {init: iota}
          fill: [{fields: {kind: 0, power: 0}}, {fields: {kind: -7, power: 1e300}}]
          small: 5
          signed_bits: -200
          part: 0.25
          in: {values: [6, 7]}
          out: {shape: 14}
          spare: 0
  - name: CHECK
    validate: GO.s.out
    expect: {values: [9, -300, 1, 4, 0.1, 3.5, 2, -7, 1e300, 5, -200, 0.25, 7, 1]}
    tolerance: {ulp: 0})"),
            "none")
      << shown;
}

TEST_F(KernelData, FieldsFollowEachLanguagesLayout) {
  const char* steps = R"(
  - {name: GO, run: k, threads: 3, args: {p: {fields: {c: 2, v: [1, 2, 3], d: 0.5}}, out: {shape: 3}}}
  - {name: CHECK, validate: GO.out, expect: {expr: 6.5 + i}})";
  const std::string declaration = "typedef struct { char c; float3 v; double d; } P;\n";
  EXPECT_EQ(
      troubles(declaration + "kernel void k(P p, global double* out) {"
                             "  out[get_global_id(0)] = p.c * p.v.z + p.d + get_global_id(0); }",
               steps, "k.cl"),
      "none")
      << shown;
  EXPECT_EQ(troubles(declaration + "__global__ void k(P p, double* out) {"
                                   "  out[threadIdx.x] = p.c * p.v.z + p.d + threadIdx.x; }",
                     steps, "k.hip"),
            "none")
      << shown;
}

TEST_F(KernelData, EveryMistakeInFieldsIsToldWithTheStruct) {
  EXPECT_EQ(troubles(R"(
struct P { int count; float* x; float gain; unsigned mode : 2; union { int a; float b; }; };
__global__ void k(P p) {})",
                     R"(
  - {name: NAMES, run: k, threads: 1, continue: true, args: {p: {fields: {cuont: 1, x: 3, gain: {shape: 1}, mode: 0, a: 1, b: 2}}}}
  - {name: LIST, run: k, threads: 1, continue: true, args: {p: [1, 2]}}
  - {name: BITS, run: k, threads: 1, continue: true, args: {p: {fields: {count: 1, x: 0, gain: 1, mode: 4, a: 1}}}}
  - {name: PART, run: k, threads: 1, args: {p: {fields: {count: 1.5, x: 0, gain: 1, mode: 3, a: 1}}}})"),
            "NAMES=12 LIST=12 BITS=12 PART=12");
  EXPECT_THAT(booth.output("NAMES"),
              testing::StartsWith(R"(BTH0582E `p.a` and `p.b` share their memory: give only one
BTH0581E `p` has no field `cuont`; did you mean `count`?
BTH0524E `p.x` is `float *`: give it a buffer, such as {shape: 64} or {values: [1, 2, 3]}
BTH0524E `p.gain` is `float`: give it a number, not a buffer
BTH0580E `fields` gives no value for `p.count`
P is { int count; float *x; float gain; unsigned int mode : 2; int a; float b; }
the kernel is k(P p), at )"));
  EXPECT_THAT(booth.output("LIST"), HasSubstr("give it its fields, as {fields: {count: ...}}"));
  EXPECT_THAT(booth.output("BITS"), HasSubstr("BTH0584E 4 does not fit the 2 bits of `p.mode`"));
  EXPECT_THAT(booth.output("PART"), HasSubstr("argument p.count: 1.5 is not a whole number"));
}

// Were the two taken to be apart, `in[i]` would be read once, and the result would be 3 i.
constexpr const char* doubling = R"(
struct Target { int* p; };
__device__ void thrice(const int* in, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < 1001) for (int round = 0; round < 3; ++round) out[i] += in[i];
}
__global__ void by_name(const int* in, int* out) { thrice(in, out); }
__global__ void by_field(const int* in, Target out) { thrice(in, out.p); })";

TEST_F(KernelData, AnAliasSeesWhatIsWrittenThroughTheOtherName) {
  EXPECT_EQ(troubles(doubling, R"(
  - {name: APART, run: by_name, threads: 1001, args: {in: {shape: 1001, init: iota}, out: {shape: 1001, init: iota}}}
  - {name: SAME, run: by_name, threads: 1001, repeat: 2, args: {in: {from: APART.in}, out: {alias: in}}}
  - {name: FIELD, run: by_field, threads: 1001, args: {in: {from: APART.in}, out: {fields: {p: {alias: in}}}}}
  - {name: TWICE, run: by_name, threads: 1001, args: {in: {from: APART.in}, out: {from: APART.in}}}
  - {name: C1, validate: APART.out, expect: {expr: 4 * i}}
  - {name: C2, validate: SAME.out, expect: {expr: 8 * i}}
  - {name: C3, validate: FIELD.in, expect: {expr: 8 * i}}
  - {name: C4, validate: TWICE.out, expect: {expr: 4 * i}}
  - {name: C5, validate: APART.in, expect: {expr: i}})"),
            "none")
      << shown;
}

constexpr const char* variables = R"(
struct Fit { int n; double shift; };
static __constant__ float gain = 2;
__constant__ float taps[4] = {1, 2, 3, 4};
namespace model { __constant__ Fit fit; }
__device__ int calls = 100;
__device__ const float* table;
__constant__ const int fixed[2] = {1, 2};
__global__ void k(double* out) {
  const int i = threadIdx.x;
  atomicAdd(&calls, fixed[i % 2]);
  out[i] = gain * taps[i] + model::fit.n * model::fit.shift + (table ? table[i] : 0);
})";

TEST_F(KernelData, GlobalsReplaceInitialValuesForOneStep) {
  EXPECT_EQ(troubles(variables, R"(
  - name: FILLED
    run: k
    threads: 4
    repeat: 2
    args: {out: {shape: 4}}
    globals:
      gain: 10
      taps: [5, 6]
      fit: {fields: {n: 2, shift: 0.25}}
      calls: {init: zeros}
      table: {values: [1000, 2000, 3000, 4000]}
  - {name: PLAIN, run: k, threads: 4, args: {out: {shape: 4}}}
  - {name: MADE, run: k, threads: 4, args: {out: {shape: 4}}, globals: {taps: {expr: 7 * i}}}
  - {name: C1, validate: FILLED.out, expect: {values: [1050.5, 2060.5, 3030.5, 4040.5]}}
  - {name: C2, validate: FILLED.calls, expect: 6}
  - {name: C3, validate: PLAIN.out, expect: {values: [2, 4, 6, 8]}}
  - {name: C4, validate: MADE.out, expect: {expr: 2 * MADE.taps}})"),
            "none")
      << shown;
}

TEST_F(KernelData, AMistakeInGlobalsListsTheVariables) {
  const auto step = [](const char* name, const char* globals) {
    return fmt::format(
        "\n  - {{name: {}, run: k, threads: 4, continue: true, args: {{out: {{shape: 4}}}}, "
        "globals: {{{}}}}}",
        name, globals);
  };
  EXPECT_EQ(troubles(variables, step("NAME", "tapz: 1") + step("LIST", "taps: [1, 2, 3, 4, 5]") +
                                    step("DATA", "taps: {shape: 5, init: ones}") +
                                    step("CONST", "fixed: [3, 4]")),
            "NAME=12 LIST=12 DATA=12 CONST=12");
  const auto says = [](const char* text) {
    return AllOf(HasSubstr(text), HasSubstr("the module's variables are "),
                 HasSubstr("float taps[4]"), Not(HasSubstr("fixed[2]")));
  };
  EXPECT_THAT(booth.output("NAME"), says("there is no variable `tapz`; did you mean `taps`?"));
  EXPECT_THAT(booth.output("LIST"), says("takes 4 values, not 5"));
  EXPECT_THAT(booth.output("DATA"), says("`taps` is `float[4]`, of 16 bytes, but is given f32[5]"));
  EXPECT_THAT(booth.output("CONST"), says("`fixed` is a constant"));
}

TEST_F(KernelData, ASavedModuleRunsAndLinksWithoutItsSource) {
  booth.write("user.cu",
              "__device__ int twice(int); __global__ void user(int* x) { *x = twice(*x); }");
  booth.write("lib.cu", R"(
__constant__ int bias;
__device__ int twice(int x) { return 2 * x + bias; }
__global__ void own(int* x) { *x = twice(5); })");
  ASSERT_EQ(troubles(R"(
  - {name: COMP, compile: lib.cu, save: out/lib.lmod}
  - {name: LKED, link: [COMP, user.cu], dsn: TEST.LOAD})"),
            "none")
      << shown;
  std::filesystem::remove(booth.path() / "lib.cu");
  EXPECT_EQ(troubles(R"(
  - {name: FILE, run: own, module: out/lib.lmod, threads: 1, args: {x: {shape: 1}}, globals: {bias: 1}}
  - {name: SET, run: user, module: {dsn: TEST.LOAD}, threads: 1, args: {x: {from: FILE.x}}}
  - {name: LKED, link: [user.cu, out/lib.lmod]}
  - {name: GO, run: user, threads: 1, args: {x: {from: SET.x}}}
  - {name: CHECK, validate: GO.x, expect: 44})"),
            "none")
      << shown;
}

TEST_F(KernelData, BuffersComeFromAndGoToTheCatalogue) {
  const char* source = "__constant__ int by[2]; __global__ void k(int* x) { *x += by[1]; }";
  ASSERT_EQ(troubles(source, R"(
  - {name: GO, run: k, threads: 1, args: {x: {values: [1, 2], dsn: T.X, disp: [new]}}, globals: {by: [0, 4]}})"),
            "none")
      << shown;
  EXPECT_EQ(troubles(source, R"(
  - {name: GO, run: k, threads: 1, args: {x: {dsn: T.X}}, globals: {by: {dsn: T.X}}}
  - {name: C1, validate: GO.x, expect: {values: [7, 2]}}
  - {name: C2, validate: GO.x.before, expect: {dsn: T.X}})"),
            "none")
      << shown;
}

TEST_F(KernelData, NoJobFollowsAKernelThatCouldHaveWrittenAnywhere) {
  booth.write("k.cu", "__device__ int a[4]; __global__ void k(int i) { a[i] = 1; }");
  const CommandResult result = booth.submit(R"(
job: TEST
matrix: {I: {range: [1, 12]}}
steps:
  - {name: COMP, compile: k.cu}
  - {name: GO, run: k, threads: 1, args: {i: 0}}
  - {name: WHO, shell: echo $PPID})");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_EQ(booth.query("select count(distinct text) from records where step = 'WHO'"), "12");
}

constexpr const char* iterative = R"(
__global__ void relax(int n, const double* in, double* out, double* change) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  out[i] = i == 0 || i == n - 1 ? in[i] : (in[i - 1] + in[i + 1]) / 2;
  atomicAdd(change, fabs(out[i] - in[i]));
}
__global__ void add(int n, long long by, long long* x) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] += by;
}
template <class T> __global__ void fewer(int* left, T* out) {
  for (int i = 0; i < *left; ++i) out[i] = i + 1;
  --*left;
})";

TEST_F(KernelData, ALoopEndsWhenAndWhereAPlainLoopWould) {
  std::vector<double> x(37);
  x.back() = 1;
  int iterations = 0;
  for (double change = 1; change / 37 >= 1e-5; ++iterations) {
    const std::vector<double> old = x;
    change = 0;
    for (size_t i = 1; i + 1 < x.size(); ++i) {
      x[i] = (old[i - 1] + old[i + 1]) / 2;
      change += std::abs(x[i] - old[i]);
    }
  }
  booth.write("x.bin", {reinterpret_cast<const char*>(x.data()), x.size() * sizeof x[0]});
  EXPECT_EQ(troubles(iterative, R"(
  - name: L
    loop: 100000
    carry: {A.in: A.out}
    until: A.change[0] / len(A.out) < 1e-5
    steps:
      - {name: A, run: relax, threads: 37, args: {n: len(in), in: {shape: 37, expr: i == 36}, out: {shape: len(in)}, change: {values: [0]}}}
  - {name: CHECK, validate: L.A.out, expect: {path: x.bin}, tolerance: {ulp: 0}})"),
            "none")
      << shown;
  EXPECT_EQ(booth.query("select count(*) from launches"), std::to_string(iterations));
}

TEST_F(KernelData, ALoopNeverTakesANaNOrItsCountForConvergence) {
  const auto loop = [&](std::string_view until, std::string_view more = "") {
    return troubles("__global__ void k(double* r) { r[0] /= 2; r[1] = sqrt(-r[0]); }",
                    fmt::format(R"(
  - {{name: L, loop: 5, set: {{TOL: 0.2}}, carry: {{A.r: A.r}}, until: "{}", {}
     steps: [{{name: A, run: k, threads: 1, args: {{r: {{values: [1, 0]}}}}}}]}})",
                                until, more));
  };
  for (const char* until : {"A.r[1]", "A.r[1] < 1", "not (A.r[1] > 1)", "max(0, A.r[1]) < 1",
                            "A.r[1] ? 1 : 1", "A.r[1] < 1 or A.r[0] > 9"}) {
    EXPECT_EQ(loop(until), "L=12") << until;
    EXPECT_THAT(shown, HasSubstr("BTH0596E `until` met a NaN in iteration 1"));
  }
  for (const char* until :
       {"isnan(2 * A.r[1])", "A.r[1] < 1 or isnan(A.r[1])", "A.r[0] < TOL", "A.r[0] == 1 / 32"}) {
    EXPECT_EQ(loop(until), "none") << until << shown;
  }
  EXPECT_EQ(loop("A.r[0] < 0"), "L=4");
  EXPECT_THAT(booth.output("L"), HasSubstr("BTH0597W `until` never held in 5 iterations"));
  const std::string outcome = "select outcome from jobs order by id desc limit 1";
  EXPECT_EQ(booth.query(outcome), "ok");
  EXPECT_EQ(loop("A.r[0] < 0", "maxrc: 0,"), "L=4");
  EXPECT_EQ(booth.query(outcome), "failed");
}

TEST_F(KernelData, ColumnsBindsTheArraysOfAnArchive) {
  EXPECT_EQ(troubles(iterative, R"(
  - {name: A, run: add, threads: 3, args: {n: 3, by: 1, x: {values: [1, 2, 3], save: a.npz}}})"),
            "none");
  EXPECT_EQ(troubles(iterative, R"(
  - {name: A, run: add, threads: len(x), args: {columns: a.npz, n: len(x), by: 10}}
  - {name: CHECK, validate: A.x, expect: [12, 13, 14]})"),
            "none")
      << shown;
}

TEST_F(KernelData, AnInstanceThatDoesNotFitShowsTheTemplateAndTheStep) {
  troubles(iterative, "\n  - {name: GO, run: 'fewer<int, 4>', threads: 1}");
  EXPECT_THAT(shown, AllOf(HasSubstr("template arguments fit no kernel"),
                           HasSubstr("fewer takes <class T>"),
                           HasSubstr("test.job:4: note: step GO runs fewer<int, 4>")));
}

TEST_F(KernelData, AStepOfAMatrixIsFoundInEveryInstance) {
  troubles(
      "\n  - {name: X, matrix: {N: [1, 1.5]}, steps: [{name: A, shell: echo $N}, "
      "{name: AB, shell: echo no}]}");
  EXPECT_EQ(booth.run({"spool", "--step", "x.a", "--dd", "SYSPRINT", "--raw"}).out, "1\n1.5\n");
  EXPECT_EQ(booth.run({"spool", "--dd", "X[N=1.5].A.SYSPRINT", "--raw"}).out, "1.5\n");
}

TEST_F(KernelData, StepsOfALoopNeverChangeWhatAnotherStillNeeds) {
  // Each time x gains 1 and then 10, in place; SIDE and the checks use the values in between.
  EXPECT_EQ(troubles(iterative, R"(
  - {name: FIRST, run: add, threads: 1, args: {n: 0, by: 0, x: {shape: 100003, init: iota}}}
  - name: L
    loop: 5
    carry: {A.x: C.x}
    steps:
      - {name: A, run: add, threads: len(x), args: {n: len(x), by: 1, x: {from: FIRST.x}}}
      - {name: B, run: add, threads: len(A.x), args: {n: len(x), by: 10, x: {from: A.x}}}
      - {name: SIDE, run: add, threads: len(x), args: {n: len(x), by: "B.x[0]", x: {from: A.x}}}
      - {name: C, run: add, threads: len(x), args: {n: len(x), by: 0, x: {from: B.x}}}
      - {name: FRESH, run: add, threads: len(x), args: {n: len(x), by: 7, x: {shape: 100003, init: ones}}}
      - {name: STEP, validate: C.x, expect: {expr: A.x.before + 11}}
  - {name: C1, validate: L.C.x, expect: {expr: i + 55}}
  - {name: C2, validate: L.SIDE.x, expect: {expr: i + 45 + 55}}
  - {name: C3, validate: L.FRESH.x, expect: 8}
  - {name: C4, validate: FIRST.x, expect: {expr: i}})"),
            "none")
      << shown;
}

TEST_F(KernelData, AnOutputIsPoisonedAgainInEachIteration) {
  for (const char* type : {"float", "int"}) {
    EXPECT_EQ(troubles(iterative, fmt::format(R"(
  - name: L
    loop: 4
    carry: {{A.left: A.left}}
    steps:
      - {{name: A, run: "fewer<{}>", threads: 1, args: {{left: {{values: [9]}}, out: {{shape: 9}}}}}}
  - {{name: LEFT, validate: L.A.left, expect: 5}}
  - {{name: CHECK, validate: L.A.out, expect: {{expr: i + 1}}}})",
                                              type)),
              "CHECK=8");
    EXPECT_EQ(booth.query("select mismatches from validations where step = 'CHECK' and job = "
                          "(select max(id) from jobs)"),
              "3");
    EXPECT_THAT(booth.output("CHECK"), HasSubstr("never written"));
  }
}

TEST_F(KernelData, AnOutputThatIsNotResetShowsNothingOfEarlierIterations) {
  // Each `out` has 7 where the last iteration, in which `*t` and `by` are 6, does not write.
  const char* source = R"(
#define KERNEL(name) __global__ void name(const int* t, int by, int* out)
__global__ void tick(int* t) { ++*t; }
__global__ void spoil(int* x) { x[threadIdx.x] = -1; }
KERNEL(steady) { if (threadIdx.x == 6) out[6] = *t; }
KERNEL(by_number) { out[by] = *t; }
KERNEL(by_address) { out[*t] = 6; }
KERNEL(by_branch) { if (threadIdx.x == *t) out[threadIdx.x] = 6; }
KERNEL(by_count) { int n = 0; while (n * n < *t * *t) ++n; out[n] = 6; }
KERNEL(by_path) { int* p = out; if (*t == 6) { printf(" "); p += 6; } *p = 6; })";
  std::string steps, checks;
  for (const auto& [name, kernel, by] : {std::tuple("A", "steady", "0"),
                                         {"B", "by_number", "'T.t[0]'"},
                                         {"C", "by_address", "0"},
                                         {"D", "by_branch", "0"},
                                         {"E", "by_count", "0"},
                                         {"F", "by_path", "0"},
                                         {"G", "steady", "0"}}) {
    steps += fmt::format(
        "\n      - {{name: {}, run: {}, threads: 8, args: {{t: {{from: T.t}}, by: {}, out: "
        "{{shape: 8, init: 7}}}}}}",
        name, kernel, by);
    checks += fmt::format(
        "\n  - {{name: C{0}, validate: L.{0}.out, expect: {{expr: 7 - (i == 6)}}}}", name);
  }
  checks.erase(checks.rfind('\n'));
  steps += R"(
      - {name: SEEN, validate: G.out, expect: {expr: 'where(i == 6, T.t[0], 7)'}}
      - {name: SPOIL, run: spoil, threads: 8, args: {x: {from: G.out}}})";
  EXPECT_EQ(troubles(source, R"(
  - name: L
    loop: 6
    carry: {T.t: T.t}
    steps:
      - {name: T, run: tick, threads: 1, args: {t: {values: [0]}}})" +
                                 steps + checks),
            "none")
      << shown;
}

TEST_F(KernelData, AnInnerLoopStartsFromItsDescriptionOrFromTheOuterCarry) {
  EXPECT_EQ(troubles(iterative, R"(
  - name: OUT
    loop: 3
    carry: {IN.KEPT.x: IN.KEPT.x, IN.HELD.x: IN.KEPT.x}
    steps:
      - name: IN
        loop: 4
        carry: {KEPT.x: KEPT.x, RESET.x: RESET.x}
        steps:
          - {name: KEPT, run: add, threads: 2, args: {n: 2, by: 1, x: {values: [0, 100]}}}
          - {name: RESET, run: add, threads: 2, args: {n: 2, by: 1, x: {values: [0, 100]}}}
          - {name: HELD, run: add, threads: 2, args: {n: 2, by: 1, x: {values: [0, 100]}}}
  - {name: C1, validate: OUT.IN.KEPT.x, expect: {values: [12, 112]}}
  - {name: C2, validate: OUT.IN.RESET.x, expect: {values: [4, 104]}}
  - {name: C3, validate: OUT.IN.HELD.x, expect: {values: [9, 109]}})"),
            "none")
      << shown;
}

TEST_F(KernelData, ALoopCarriesThroughProgramsAndFilesAndAcrossTypes) {
  booth.write("by.csv", "by\n1\n");
  EXPECT_EQ(troubles(std::string(iterative) +
                         "__global__ void sum(const float* by, float* x) { *x += *by; }",
                     R"(
  - name: L
    loop: 3
    carry: {A.x: B.x, COPY.in: COPY.out}
    steps:
      - {name: A, run: sum, threads: 1, args: {by: {path: by.csv}, x: {values: [0]}}}
      - {name: B, run: add, threads: 1, args: {n: 1, by: 100, x: {from: A.x}}}
      - name: COPY
        shell: cp $DD_in $DD_out; printf 'by\n10\n' > by.csv
        dd: {in: {from: B.x}, out: {shape: 1}}
  - {name: C1, validate: L.B.x, expect: 321}
  - {name: C2, validate: L.COPY.out, expect: 101})"),
            "none")
      << shown;
}

}  // namespace
}  // namespace booth
