#include <gmock/gmock.h>

#include <csignal>
#include <numeric>

#include "tests/support/kernel_runner.h"
#include "tests/support/scratch_folder.h"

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

bool is_confined(const std::string& source) {
  const LoadModule module = compile_source(source);
  return (*(*open_cpu_device(test_compiler()))->load(module, module.kernels[0], {{32}}))->confined;
}

TEST(CpuDevice, AKernelIsConfinedIfItWritesOnlyWhereTheDeviceGaveItMemory) {
  EXPECT_TRUE(is_confined(R"(struct S { int n; float* p; }; __device__ int count[2];
    __constant__ float taps[9];
    __global__ void k(S s, int* x, const int* const* far) {
      __shared__ int tile[32]; int own[9] = {};
      tile[x[0]] = own[x[1]]++; __syncthreads();
      s.p[x[2]] = sinf(taps[x[3]]) + tile[own[x[4]]] + *far[0]; atomicAdd(&count[1], 1);
      printf("%d", (s.n ? x : x + 1)[s.n]++); })"));
  for (const char* source :
       {"__device__ int a[4]; __global__ void k(int i) { a[i] = 1; }",
        "__device__ int a[4]; __global__ void k() { *(a + 4) = 1; }",
        "__global__ void k(int** p) { **p = 1; }",
        "__global__ void k(size_t n) { atomicAdd((int*)n, 1); }",
        "__global__ void k(char** p, int n) { memset(*p, 0, n); }",
        "__global__ void k(char (*rows)[1 << 20], int i) { rows[i][0] = 1; }",
        R"(__device__ int f(int n) { int a[9] = {}; a[n] = n; return n ? f(a[n / 2]) + a[1] : 0; }
              __global__ void k(int* x) { *x = f(*x); })"}) {
    EXPECT_FALSE(is_confined(source)) << source;
  }
}

TEST(CpuDevice, NoIndexReachesFromABufferToTheProcessOrToAnotherBuffer) {
  const std::unique_ptr<Device> device = *open_cpu_device(test_compiler());
  const auto distance = [](uint64_t a, uint64_t b) { return std::max(a, b) - std::min(a, b); };
  const uint64_t first = device->allocate(100)->address;
  EXPECT_GT(distance(first, device->allocate(100)->address), uint64_t{16} << 32);
  for (const void* own :
       std::initializer_list<const void*>{&first, device.get(), stdout, nullptr}) {
    EXPECT_GT(distance(first, reinterpret_cast<uint64_t>(own)), uint64_t{2048} << 32);
  }
}

/// One device for several launches of `k(int n, int* out)`.
struct ReusedDevice {
  explicit ReusedDevice(const std::string& body, CpuOptions options = {})
      : module(compile_source("__global__ void k(int n, volatile int* out) {" + body + "}")),
        device(*open_cpu_device(test_compiler(), options)) {}

  /// Returns `out`, which is not filled first.
  std::vector<int> run(int n, size_t count, uint32_t blocks = 1, Pace pace = Pace::single) {
    const NamedBuffer out{"out", *device->allocate(count * sizeof(int))};
    const std::array arguments = {static_cast<uint64_t>(n), out.buffer.address};
    fault = device
                ->launch(**device->load(module, module.kernels[0], {}),
                         {.grid = {blocks},
                          .arguments = std::as_bytes(std::span(arguments)),
                          .deadline = std::chrono::steady_clock::now() + 1min,
                          .buffers = {&out, 1},
                          .pace = pace})
                ->fault.value_or(Fault{})
                .code;
    std::vector<int> result(count);
    EXPECT_TRUE(device->download(out.buffer, std::as_writable_bytes(std::span(result))));
    device->release(out.buffer);
    device->rest();
    return result;
  }

  LoadModule module;
  std::unique_ptr<Device> device;
  std::string fault;
};

TEST(CpuDevice, ReusedMemoryShowsNothingOfAnEarlierLaunch) {
  ReusedDevice reused(R"(__shared__ volatile int s[4];
    if (n) { s[n] = 7; for (int i = 0; i < 500; ++i) out[i] = 7; } else { out[0] = s[1]; out[1] = out[-9]; })");
  EXPECT_THAT(reused.run(1, 500), testing::Each(7));
  EXPECT_THAT(reused.run(0, 100), testing::Each(testing::Ne(7)));
  EXPECT_EQ(reused.fault, "");
}

TEST(CpuDevice, ReusedMemoryKeepsItsPaddingAndGuards) {
  ReusedDevice reused("out[n] = 1;");
  for (const auto& [index, count, fault] : {std::tuple(2999, 3000, ""),
                                            {2500, 2500, "G0C4"},
                                            {0, 2501, ""},
                                            {-1, 2900, "G0C4"},
                                            {2560, 2500, "G0C4"},
                                            {0, 2900, ""}}) {
    reused.run(index, count);
    EXPECT_EQ(reused.fault, fault) << index << " of " << count;
  }
}

TEST(CpuDevice, ALaunchThatWasTakenForShortStillGetsTheOtherCores) {
  ReusedDevice reused("if (blockIdx.x == 1) *out = 5; while (n && *out == 0) {}", {.cores = 2});
  for (int launch = 0; launch < 5; ++launch) reused.run(0, 1, 2);
  EXPECT_THAT(reused.run(1, 1, 2), testing::ElementsAre(5));
  EXPECT_EQ(reused.fault, "");
}

TEST(CpuDevice, InASeriesEachBlockRunsOnceAndMayWaitForTheOneBefore) {
  ReusedDevice reused(
      "const int b = blockIdx.x; while (b > 0 && out[b - 1] == 0) {} out[b] += b + 1;",
      {.cores = 3});
  for (const uint32_t blocks : {101, 2, 4}) {
    std::vector<int> expected(blocks);
    std::iota(expected.begin(), expected.end(), 1);
    EXPECT_EQ(reused.run(0, blocks, blocks, Pace::series), expected);
  }
}

TEST(CpuDevice, ItsThreadsLeaveTheProcessesSignalsAlone) {
  ReusedDevice reused("", {.cores = 3});
  reused.run(0, 1, 3);
  int blocking = 0;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    const std::string status = *read_file(thread.path() / "status");
    const uint64_t blocked = std::stoull(status.substr(status.find("SigBlk:") + 7), nullptr, 16);
    blocking += (blocked >> (SIGTERM - 1) & blocked >> (SIGCHLD - 1) & 1) != 0 ? 1 : 0;
  }
  EXPECT_EQ(blocking, 2);
}

TEST(CpuDevice, WithNoCompilerASavedModuleRunsInAnyBlockWithAliasesAndVariables) {
  const LoadModule module = *with_baselines(compile_source(R"(
    __device__ int unused; static __constant__ int bias = 1;
    __global__ void k(const int* in, int* out) {
      __shared__ int s[1024];
      const int n = blockDim.x * blockDim.y * blockDim.z;
      const int t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
      const int i = blockIdx.x * n + t;
      out[i] = t + 1000 * threadIdx.y;
      s[t] = in[i] + __popc(__ballot_sync(~0u, 1));
      __syncthreads();
      out[i] = s[n - 1 - t] + bias;
    })"),
                                            test_compiler());
  const ScratchFolder cache;
  const auto no_compiler = *Compiler::open(cache.path() / "booth-cc", cache.path());
  const std::unique_ptr<Device> device = *open_cpu_device(*no_compiler);
  for (const Extent block : {Extent{1}, Extent{7, 3, 2}, Extent{32, 32}}) {
    const auto kernel = *device->load(module, module.kernels[0], {block, {2}, {{1, 0}}, {"bias"}});
    EXPECT_THAT(kernel->listing, testing::StartsWith("BTH0593I"));
    const int threads = static_cast<int>(block.count());
    std::vector<int> result(2 * block.count()), expected;
    const DeviceBuffer both = *device->allocate(result.size() * sizeof(int));
    const std::array addresses = {both.address, both.address};
    const int bias = 500'000;
    const VariableValue value{std::as_bytes(std::span(&bias, 1))};
    EXPECT_FALSE(device
                     ->launch(*kernel, {.grid = {2},
                                        .arguments = std::as_bytes(std::span(addresses)),
                                        .variables = {&value, 1}})
                     ->fault);
    ASSERT_TRUE(device->download(both, std::as_writable_bytes(std::span(result))));
    for (int i = 0; i < 2 * threads; ++i) {
      const int other = threads - 1 - i % threads;
      const int y = static_cast<int>(other / block.x % block.y);
      expected.push_back(other + 1000 * y + std::min(32, threads - other / 32 * 32) + bias);
    }
    EXPECT_EQ(result, expected) << threads;
  }
}

}  // namespace
}  // namespace booth
