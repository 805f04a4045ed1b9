#include <gmock/gmock.h>

#include "tests/support/kernel_runner.h"

namespace booth {
namespace {

using namespace std::chrono_literals;

// Runs `k(int n, int* out)`, with 61 elements in `out`; the body is on line 2.
KernelOutcome run(const std::string& body, const KernelLaunch& launch = {"k", {4}, {32}},
                  int n = 61) {
  std::vector<int> out(61);
  const LoadModule module = compile_source(
      "__device__ int deep(int n) { volatile int a[99]; a[1] = n; return deep(n + 1) + a[1]; }"
      "__global__ void k(int n, int* out) { int i = blockIdx.x * blockDim.x + threadIdx.x; "
      "(void)i;\n" +
      body + "}");
  return run_kernel(module, launch, {n, out});
}

std::string fault_of(const KernelOutcome& outcome) {
  return outcome.fault ? outcome.fault->code + " " + outcome.fault->cause : "none";
}

TEST(CpuDevice, AWriteJustOutsideABufferNamesIt) {
  EXPECT_EQ(fault_of(run("if (i < n) out[i] = 1;")), "none");
  EXPECT_EQ(fault_of(run("if (i <= n) out[i] = 1;")),
            "G0C4 the kernel wrote just past the end of `out` (244 bytes)");
  EXPECT_EQ(fault_of(run("if (i <= n) out[i] = -1;")),
            "G0C4 the kernel wrote just past the end of `out` (244 bytes)");
  EXPECT_EQ(run("if (i < n) out[i - 1] = 1;").fault->offset, -1);
}

TEST(CpuDevice, CopyingOneElementTooManyIsCaught) {
  const LoadModule module = compile_source(
      "__global__ void k(const float* x, float* y) { if (threadIdx.x <= 61) y[threadIdx.x] = 2 * "
      "x[threadIdx.x]; }");
  std::vector<float> x(61);
  std::vector<float> y(61);
  EXPECT_EQ(run_kernel(module, {"k", {1}, {64}}, {x, y}).fault->buffer, "y");
}

TEST(CpuDevice, AnAccessFarOutsideABufferNamesIt) {
  EXPECT_EQ(fault_of(run("if (i == 0) out[0] = out[n * 1000];")),
            "G0C4 the kernel read 243756 bytes past the end of `out` (244 bytes)");
}

TEST(CpuDevice, NullAndWildPointers) {
  EXPECT_EQ(fault_of(run("*(int*)(size_t)(n - 61) = 1;")),
            "G0C5 the kernel wrote through a null pointer, at address 0x0");
  EXPECT_EQ(fault_of(run("*(int*)((size_t)n << 56) = 1;")), "G0C5 the kernel used a wild pointer");
}

TEST(CpuDevice, AWritePastSharedMemoryIsCaught) {
  EXPECT_EQ(fault_of(run("extern __shared__ int s[]; s[threadIdx.x] = i;", {"k", {4}, {32}, 100})),
            "G0C4 the kernel wrote outside its shared or private arrays");
}

TEST(CpuDevice, StopsNameTheLineBlockAndThread) {
  for (const CpuOptions& path : every_cpu_path()) {
    const Fault fault = *run("if (i < n) out[i] = n / (i - 37);", {"k", {4}, {32}, 0, path}).fault;
    EXPECT_EQ(std::tuple(fault.code, fault.line, fault.block, fault.thread),
              std::tuple("G0C9", 2U, 1U, 5U))
        << describe(path);
  }
  EXPECT_EQ(fault_of(run("if (i == 99) ABEND(42);")), "U0042 the kernel called ABEND(42)");
  EXPECT_THAT(fault_of(run("assert(i != n);")), testing::MatchesRegex("U4095 .*i != n.*"));
  EXPECT_EQ(fault_of(run("if (i == n) __trap();")), "G0C1 the kernel trapped");
}

TEST(CpuDevice, AShuffleWhosePartnersTookTheOtherBranchStopsRatherThanGuesses) {
  const auto split = [](const char* test, const char* first, const char* second) {
    return run(
        fmt::format("if (i < 32) {{ if ({}) out[i] = __shfl_xor_sync({}, i, 2); else out[i] = "
                    "-__shfl_xor_sync({}, n, 4); }}",
                    test, first, second));
  };
  EXPECT_EQ(split("i & 1", "~0u", "~0u").fault->code, "G0D2");
  EXPECT_EQ(fault_of(split("i & 1", "0xaaaaaaaa", "0x55555555")), "none");
  EXPECT_EQ(fault_of(split("n > 5", "~0u", "~0u")), "none");
}

TEST(CpuDevice, ShufflesInTwoBranchesOneAfterTheOtherCannotMeetEither) {
  EXPECT_EQ(run(R"(if (i < 16) out[i] = __shfl_xor_sync(~0u, i, 16);
                   printf(" ");
                   if (i >= 16 && i < 32) out[i] = __shfl_xor_sync(~0u, -i, 16);)")
                .fault->code,
            "G0D2");
}

TEST(CpuDevice, LanesMayLeaveALoopAndWaitForTheRestOfTheirWarp) {
  EXPECT_EQ(fault_of(run(R"(int v = i, left = i % 5; unsigned going = ~0u;
    while (true) { going = __ballot_sync(going, left > 0); if (left-- <= 0) break; v += __shfl_sync(going, v, i % 32); }
    v = __shfl_sync(~0u, v, 0); if (i < n) out[i] = v;)")),
            "none");
}

TEST(CpuDevice, FaultsThatTheOptimizerCanForeseeStillHappen) {
  for (const char* quotient :
       {"1 / out[60]", "n / (blockDim.x / 256)", "n / (i == 5 ? 0 : 3)", "n % (i & 1)"}) {
    EXPECT_EQ(fault_of(run(fmt::format("if (i < 60) out[i] = {};", quotient))),
              "G0C9 an integer was divided by zero")
        << quotient;
  }
  EXPECT_THAT(fault_of(run("int* p = nullptr; if (i > 3) p = out; *p = 1;")),
              testing::StartsWith("G0C5"));
  EXPECT_THAT(fault_of(run("int* p = nullptr; if (i == 3) *p = 1;")), testing::StartsWith("G0C5"));
}

TEST(CpuDevice, EndlessRecursionIsNotTakenForAWildPointer) {
  EXPECT_EQ(fault_of(run("if (i == 0) out[0] = deep(n);")),
            "G003 the kernel's calls nest too deeply for its stack");
}

TEST(CpuDevice, TheTimeLimitEndsAHangOnAnyCoreAndKeepsWhatWasPrinted) {
  for (const int block : {0, 3}) {
    const KernelOutcome outcome =
        run(R"(if (i == 32 * n) { printf("stuck\n"); while (*(volatile int*)out == 0) {} })",
            {"k", {4}, {32}, 0, {.cores = 3}, 200ms}, block);
    EXPECT_EQ(fault_of(outcome), "G002 the kernel was still running at the time limit");
    ASSERT_EQ(outcome.printed.size(), 1);
    EXPECT_EQ(outcome.printed[0].text, "stuck\n");
  }
}

TEST(CpuDevice, ALoopWithNoEffectStillHangs) {
  EXPECT_EQ(run("while (n) {}", {"k", {1}, {32}, 0, {}, 50ms}).fault->code, "G002");
}

TEST(CpuDevice, AFaultOnOneCoreRecallsTheOthers) {
  EXPECT_EQ(run("if (i == 127) ABEND(1); while (blockIdx.x == 0 && *(volatile int*)out == 0) {}",
                {"k", {4}, {32}, 0, {.cores = 2}})
                .fault->code,
            "U0001");
}

TEST(CpuDevice, PrintsComeByBlockThenThreadOnEveryPath) {
  std::string expected;
  for (int i = 0; i < 90; i += 7) expected += fmt::format("{0} of 61;{0}.5;", i);
  for (const CpuOptions& path : every_cpu_path()) {
    std::string text;
    const char* body = R"(if (i % 7 == 0) printf("%d %s %d;", i, "of", n); __syncthreads();
                          if (i % 7 == 0) printf("%.1f;", i + 0.5f);)";
    for (const PrintRecord& record : run(body, {"k", {3}, {30}, 0, path}).printed) {
      text += record.text;
    }
    EXPECT_EQ(text, expected) << describe(path);
  }
}

TEST(CpuDevice, LaunchesThatAGpuRefusesAreRefused) {
  EXPECT_EQ(fault_of(run("", {"k", {1}, {32, 33}})),
            "G001 a block of 32 x 33 x 1 threads is refused: k may have 1 to 1024");
  EXPECT_EQ(run("", {"k", {1, 65536}, {1}}).fault->code, "G001");
  EXPECT_EQ(run("", {"k", {1}, {1}, 1 << 20}).fault->code, "G001");
}

TEST(CpuDevice, IdsWrapInAGridOfMoreThanFourBillionThreads) {
  std::vector<int> out(2);
  const LoadModule module = compile_source(R"(__global__ void k(int* out) {
    if (blockIdx.x + 1 == gridDim.x && threadIdx.x == 5) out[0] = (blockIdx.x * blockDim.x + 5) / 1024; })");
  run_kernel(module, {"k", {(1 << 22) + 3}, {1024}}, {out});
  EXPECT_EQ(out[0], 2);
}

TEST(CpuDevice, VariablesStartAfreshAtEachLaunch) {
  const LoadModule module = compile_source(R"(__device__ int count = 40;
    __global__ void k(const int* in, int* out, int* both) { *out = atomicAdd(&count, *in + 1); *both += 1; })");
  const std::unique_ptr<Device> device = *open_cpu_device(test_compiler());
  const std::shared_ptr<LoadedKernel> kernel = *device->load(module, module.kernels[0], {});
  std::string uses;
  for (const BufferUse use : kernel->uses) {
    uses += fmt::format("{}{} ", use.reads ? "r" : "", use.writes ? "w" : "");
  }
  EXPECT_EQ(uses, "r w rw ");

  const DeviceBuffer out = *device->allocate(4);
  const std::array addresses = {device->allocate(4)->address, out.address,
                                device->allocate(4)->address};
  for (int launch = 0; launch < 2; ++launch) {
    ASSERT_FALSE(
        device->launch(*kernel, {.arguments = std::as_bytes(std::span(addresses))})->fault);
    int seen = 0;
    ASSERT_TRUE(device->download(out, std::as_writable_bytes(std::span(&seen, 1))));
    EXPECT_EQ(seen, 40);
  }
}

}  // namespace
}  // namespace booth
