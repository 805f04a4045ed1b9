#include <gmock/gmock.h>

#include "tests/support/scratch_booth.h"

namespace booth {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class Steps : public ::testing::Test {
 protected:
  /// Submits a job that compiles `source` in step COMP and goes on with `steps`.
  CommandResult submit(std::string_view source, std::string_view steps,
                       std::string_view file = "k.cu") {
    booth.write(file, source);
    return booth.submit(
        fmt::format("job: TEST\nsteps:\n  - {{name: COMP, compile: {}}}{}\n", file, steps));
  }
  std::string results() const {
    return booth.query(
        "select group_concat(name || '=' || coalesce(rc, abend, state), ' ') "
        "from steps where job = (select max(id) from jobs)");
  }

  ScratchBooth booth;
};

constexpr const char* scale = R"(
__global__ void scale(int n, float a, float* x) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= a;
})";

TEST_F(Steps, CompileLinkRunAndValidate) {
  booth.write("twice.cu", "__device__ float twice(float x) { return 2 * x; }");
  const CommandResult result = submit(R"(
__device__ float twice(float x);
__global__ void apply(int n, const float* x, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = twice(x[i]);
})",
                                      R"(
  - {name: LKED, link: [COMP, twice.cu]}
  - {name: GO, run: apply, threads: len(x), args: {n: len(x), x: {shape: 1003, init: iota}, out: {shape: len(x)}}}
  - {name: CHECK, validate: GO.out, expect: {expr: 2 * i}})");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_EQ(results(), "COMP=0 LKED=0 GO=0 CHECK=0");
  EXPECT_EQ(booth.query("select step, kernel, device, seconds > 0 from launches"),
            "GO,apply,cpu,1");
  EXPECT_EQ(booth.query("select step, elements, mismatches, max_abs from validations"),
            "CHECK,1003,0,0");
  EXPECT_THAT(booth.output("", "JESYSMSG"),
              AllOf(HasSubstr("n = 1003\n"), HasSubstr("x = f32[1003]\n")));
}

TEST_F(Steps, CompileErrorFlushesTheRestAndShowsItsLine) {
  const CommandResult result =
      submit("__global__ void k() {\n  missing = 1;\n}", "\n  - {name: GO, run: k, threads: 1}");
  EXPECT_EQ(result.status, 8);
  EXPECT_EQ(results(), "COMP=12 GO=flushed");
  EXPECT_THAT(result.out, AllOf(HasSubstr("step COMP failed with RC 12"), HasSubstr("k.cu:2:3: ")));
  EXPECT_THAT(booth.output("COMP"), HasSubstr("undeclared identifier 'missing'"));
  EXPECT_EQ(booth.query("select outcome, maxcc from jobs"), "failed,12");
  const CommandResult quiet = booth.run({"submit", "--quiet", "test.job"});
  EXPECT_EQ(quiet.out, "");
  EXPECT_THAT(quiet.err, HasSubstr("k.cu:2:3: "));
}

TEST_F(Steps, WarningIsReturnCodeFourAndNoFailure) {
  EXPECT_EQ(
      submit("#warning careful\n__global__ void k() {}", "\n  - {name: GO, run: k, threads: 1}")
          .status,
      0);
  EXPECT_EQ(results(), "COMP=4 GO=0");
  EXPECT_EQ(booth.query("select outcome, maxcc from jobs"), "ok,4");
}

TEST_F(Steps, KernelThatTheDeviceCannotTranslateIsReturnCodeTwelve) {
  EXPECT_EQ(submit("__device__ int absent();\n__global__ void k(int* x) { *x = absent(); }",
                   "\n  - {name: GO, run: k, threads: 1, args: {x: {shape: 1}}}")
                .status,
            8);
  EXPECT_EQ(results(), "COMP=0 GO=12");
  EXPECT_THAT(booth.output("GO"), AllOf(HasSubstr("k.cu:2"), HasSubstr("absent")));
}

TEST_F(Steps, WrongArgumentsAreAllNamedWithTheSignature) {
  EXPECT_EQ(
      submit(scale, "\n  - {name: GO, run: scale, threads: 1, args: {N: 1, a: {shape: 1}, x: 3}}")
          .status,
      8);
  const std::string signature = fmt::format(
      "the kernel is scale(int n, float a, float *x), at {}:2\n", (booth.path() / "k.cu").string());
  EXPECT_THAT(booth.output("GO"),
              AllOf(HasSubstr("BTH0523E scale has no parameter `N`; did you mean `n`?\n"),
                    HasSubstr("BTH0524E `a` is `float`: give it a number, not a buffer\n"),
                    HasSubstr("BTH0524E `x` is `float *`: give it a buffer, such as {shape: 64} or "
                              "{values: [1, 2, 3]}\n"),
                    HasSubstr("BTH0522E `args` gives no value for `n`\n" + signature)));
  EXPECT_EQ(
      submit(scale, "\n  - {name: GO, run: scale, threads: 1, args: {n: 1.5, a: 1, x: {shape: 1}}}")
          .status,
      8);
  EXPECT_THAT(booth.output("GO"),
              AllOf(HasSubstr("1.5 is not a whole number"), HasSubstr(signature)));
}

TEST_F(Steps, VectorsLocalMemoryAndUntypedPointers) {
  const CommandResult result = submit(R"(
kernel void mirror(float4 add, global const void* in, local char* pad, local float4* tile, global float4* out) {
  size_t t = get_local_id(0);
  pad[t] = 1;
  tile[t] = ((global const float4*)in)[t] + add;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[t] = tile[2 - t] * (float)pad[2 - t];
})",
                                      R"(
  - name: GO
    run: mirror
    grid: 1
    block: 3
    args: {add: [10, 20, 30, 40], in: {shape: 12, type: f32, init: iota}, pad: {shape: 3}, tile: {shape: 12}, out: {shape: 12}}
  - {name: CHECK, validate: GO.out, expect: {values: [18, 29, 40, 51, 14, 25, 36, 47, 10, 21, 32, 43]}})",
                                      "k.cl");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

TEST_F(Steps, FromAndBeforeNeverAlterAnEarlierBuffer) {
  const CommandResult result = submit(scale, R"(
  - {name: A, run: scale, threads: 3, args: {n: 3, a: 2, x: {values: [1, 2, 3]}}}
  - {name: B, run: scale, threads: 3, args: {n: 3, a: 10, x: {from: A.x, save: out/b.csv}}}
  - {name: C, run: scale, threads: 3, args: {n: 3, a: 5, x: {from: A.x.before}}}
  - {name: V1, validate: A.x, expect: {values: [2, 4, 6]}}
  - {name: V2, validate: C.x, expect: {expr: 5 * A.x.before}}
  - {name: V3, validate: C.x, expect: {values: [5, 10, 15]}})");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_EQ(*read_file(booth.path() / "out/b.csv"), "x\n20\n40\n60\n");
}

TEST_F(Steps, SavingAnOutputOnlyPartlyWrittenWarns) {
  EXPECT_EQ(submit("__global__ void k(int* out) { *out = 7; }", R"(
  - {name: GO, run: k, grid: 1, block: 1, args: {out: {shape: 3, save: out.npy}}})")
                .status,
            0);
  EXPECT_EQ(results(), "COMP=0 GO=4");
  EXPECT_EQ(booth.output("GO"), "BTH0527W out was saved with 2 elements never written\n");
}

TEST_F(Steps, MaxrcDecidesWhatFails) {
  EXPECT_EQ(submit(scale, R"(
  - {name: GO, run: scale, threads: 1, args: {n: 1, a: 2, x: {values: [1]}}}
  - {name: LAX, validate: GO.x, expect: 3, maxrc: 8}
  - {name: BROKEN, run: scale, threads: 1, args: {x: {values: [1]}}, maxrc: 12}
  - {name: NEXT, validate: BROKEN.x, expect: 1})")
                .status,
            8);
  EXPECT_EQ(results(), "COMP=0 GO=0 LAX=8 BROKEN=12 NEXT=12");
  EXPECT_EQ(booth.query("select name, cause from steps where failed"),
            "NEXT,\"BTH0521E step BROKEN left no buffer called x: it was skipped, or did not get "
            "that far\n\"");
}

TEST_F(Steps, RepeatTimesManyLaunchesWithTheResultsOfOne) {
  const CommandResult result = submit(R"(
__global__ void k(float* x, int* total) {
  x[threadIdx.x] *= 2;
  atomicAdd(total, 1);
  if (threadIdx.x == 0) printf("once\n");
})",
                                      R"(
  - {name: GO, run: k, grid: 1, block: 5, repeat: 7, args: {x: {shape: 5, init: ones}, total: {values: [0]}}}
  - {name: V1, validate: GO.x, expect: 2}
  - {name: V2, validate: GO.total, expect: 5})");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_EQ(booth.query("select count(*) from launches"), "7");
  EXPECT_EQ(booth.output("GO"), "once\n");
}

constexpr const char* chatter = R"(
__global__ void k() {
  printf("plain ");
  printf("text \xff");
  SYSPRINT("DEMO.RESULT", "%d", 42);
  SYSPRINT("DEMO.ERROR", "bad\n");
  SYSPRINT("DEMO.NOISE", "hiss");
})";

TEST_F(Steps, PrintedTextCanBeValidated) {
  EXPECT_EQ(submit(chatter, R"(
  - {name: GO, run: k, grid: 1, block: 1}
  - {name: YES, validate: GO.SYSPRINT, expect: {contains: plain text}}
  - {name: NO, validate: GO.SYSPRINT, expect: {matches: "^43$"}})")
                .status,
            8);
  EXPECT_EQ(results(), "COMP=0 GO=0 YES=0 NO=8");
  EXPECT_EQ(booth.output("GO"), "plain text \xff\n42\nbad\nhiss\n");
}

TEST_F(Steps, RoutesSendOutputToClassesAndFiles) {
  booth.write("k.cu", chatter);
  booth.write("errors.txt", "from an earlier run\n");
  booth.write("none.txt", "from an earlier run\n");
  const std::string deck = R"(job: ROUTED
msgclass: M
matrix: {N: [1, 2]}
route: {"*.ERROR": {class: E, path: errors.txt}, "*.NOISE": discard, "COMP.*": C, "*.NONE": {path: none.txt}}
steps:
  - {name: COMP, compile: k.cu}
  - {name: GO, run: k, grid: 1, block: 1, sysout: B}
)";
  ASSERT_EQ(booth.submit(deck).status, 0);
  EXPECT_EQ(booth.query("select step, dd, class from outputs where job = 1 order by 1, 2, 3"),
            ",JESJCL,M\n,JESMSGLG,M\n,JESYSMSG,M\nCOMP,SYSPRINT,C\nGO,SYSPRINT,B\nGO,SYSPRINT,E");
  EXPECT_EQ(
      booth.query(
          "select class, tag, text from records where job = 1 and tag is not null order by 1"),
      "B,DEMO.RESULT,42\nE,DEMO.ERROR,bad");
  EXPECT_EQ(*read_file(booth.path() / "errors.txt"), "bad\nbad\n");
  EXPECT_EQ(*read_file(booth.path() / "none.txt"), "");

  std::filesystem::remove(booth.path() / "errors.txt");
  std::filesystem::create_directory(booth.path() / "errors.txt");
  const CommandResult blocked = booth.submit(deck);
  EXPECT_EQ(blocked.status, 8);
  EXPECT_THAT(blocked.out, HasSubstr("BTH0535E route `*.ERROR`: cannot write"));
}

// What must never pass.
using Verdicts = Steps;

TEST_F(Verdicts, OutputOnlyPartlyWrittenFails) {
  for (const char* type : {"float", "double", "int", "unsigned char"}) {
    const std::string source = fmt::format(
        "__global__ void k(int n, {}* out) {{ if (threadIdx.x < n) out[threadIdx.x] = threadIdx.x; "
        "}}",
        type);
    constexpr const char* steps = R"(
  - {{name: GO, run: k, grid: 1, block: 256, args: {{n: {}, out: {{shape: 256}}}}}}
  - {{name: CHECK, validate: GO.out, expect: {{expr: i}}, tolerance: {{abs: 200}}}})";
    // For bytes, one true value is the poison's, and the wide bound would excuse the poison too.
    EXPECT_EQ(submit(source, fmt::format(steps, 256)).status, 0) << type;
    EXPECT_EQ(submit(source, fmt::format(steps, 255)).status, 8) << type;
    EXPECT_EQ(results(), "COMP=0 GO=0 CHECK=8");
  }
  EXPECT_EQ(booth.query("select sum(mismatches), count(*) from validations"), "4,8");
  EXPECT_EQ(booth.query("select count(*) from launches"), "8");
}

TEST_F(Verdicts, BadResultsAndEmptyChecksFail) {
  const std::pair<const char*, const char*> checks[] = {
      {"nan", "expect: {values: [1, 2, 3]}, tolerance: {rel: 0.5}"},
      {"1", "expect: {values: [1, 2]}"},
      {"1", "expect: {values: [1, 2, 3, 4]}"},
      {"1", "expect: {values: [1, 2, 3]}, tolerance: {abs: 3}"}};
  constexpr const char* steps = R"(
  - {{name: GO, run: scale, threads: 3, args: {{n: 3, a: {}, x: {{values: [1, 2, 3]}}}}}}
  - {{name: CHECK, validate: GO.x, {}}})";
  for (const auto& [factor, check] : checks) {
    EXPECT_EQ(submit(scale, fmt::format(steps, factor, check)).status, 8) << check;
    EXPECT_EQ(results(), "COMP=0 GO=0 CHECK=8") << check;
  }
  EXPECT_EQ(submit(scale, fmt::format(steps, 1, "expect: {values: [1, 2, 3]}")).status, 0);

  const CommandResult misspelt =
      submit(scale, fmt::format(steps, 1, "expect: {values: [1, 2, 3]}, tolerence: {abs: 0}"));
  EXPECT_EQ(misspelt.status, 16);
  EXPECT_THAT(misspelt.err, ::testing::ContainsRegex("did you mean .?tolerance"));
}

TEST_F(Verdicts, ChangedHeaderIsCompiledAgain) {
  const Path header = booth.write("value.h", "#define VALUE 1\n");
  const auto written = std::filesystem::last_write_time(header);
  ASSERT_EQ(submit("#include \"value.h\"\n__global__ void k(int* out) { *out = VALUE; }", R"(
  - {name: GO, run: k, grid: 1, block: 1, args: {out: {shape: 1}}}
  - {name: CHECK, validate: GO.out, expect: 1})")
                .status,
            0);
  EXPECT_THAT(booth.run({"submit", "test.job"}).out, HasSubstr("k.cu: 1 kernel (cached)"));
  booth.write("value.h", "#define VALUE 2\n");
  std::filesystem::last_write_time(header, written);
  EXPECT_EQ(booth.run({"submit", "test.job"}).status, 8);
  EXPECT_EQ(results(), "COMP=0 GO=0 CHECK=8");
}

TEST_F(Steps, ExpressionsTakeAnyStepsNameAndTheirBuffersOwnLength) {
  const CommandResult result = booth.submit(R"(job: T
steps:
- {name: C, compile: {lang: cuda, source: "__global__ void k(float* x) { x[threadIdx.x] += 1; }"}}
- {name: my-run, run: k, threads: 4, args: {x: {shape: 4, expr: i / len(x)}}}
- {name: 2nd, run: k, threads: len(my-run.x), args: {x: {expr: 8*my-run.x-my-run.x.before*4}}}
- {name: A, validate: 2nd.x, expect: [9, 10, 11, 12]}
- {name: B, validate: 2nd.x, expect: "2nd.x[0]+i-0*-2nd.x"}
)");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

}  // namespace
}  // namespace booth
