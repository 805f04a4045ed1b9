// Runs the built-ins on the CPU device, against plain C++ on the host.
#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "tests/support/kernel_runner.h"

namespace booth {
namespace {

using testing::ElementsAre;
using Wide = __int128;

/// An expression of a kernel, and what it should give in thread `i`.
template <class Value>
struct Check {
  std::string expression;
  std::function<Value(size_t i)> expected;
};

/// Has each of a block's threads evaluate every check, after `setup`. The kernel's `in` is
/// `inputs`.
template <class Value, class Input>
void expect_all(Language language, const std::string& setup, std::vector<Input> inputs,
                Extent block, const std::vector<Check<Value>>& checks) {
  const char* type = std::is_integral_v<Value> ? "long" : "double";
  std::string source =
      language == Language::opencl
          ? fmt::format(
                "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                "kernel void k(global void* in, global {}* out) {{ int i = get_local_linear_id();",
                type)
          : fmt::format(
                "#include <cooperative_groups.h>\n#include <cuda_bf16.h>\n"
                "__global__ void k(void* in, {}* out) {{ int i = threadIdx.y * blockDim.x + "
                "threadIdx.x;",
                type);
  source += setup;
  const size_t threads = block.count();
  for (size_t n = 0; n < checks.size(); ++n) {
    source += fmt::format("\nout[{} + i] = {};", n * threads, checks[n].expression);
  }
  std::vector<Value> out(threads * checks.size());
  const KernelOutcome outcome = run_kernel(compile_source(source + "}", language),
                                           {.kernel = "k", .block = block}, {inputs, out});
  ASSERT_FALSE(outcome.was_refused || outcome.fault) << outcome.listing;
  for (size_t n = 0; n < checks.size(); ++n) {
    for (size_t i = 0; i < threads; ++i) {
      const Value got = out[n * threads + i];
      const Value wanted = checks[n].expected(i);
      if (got == wanted || (std::isnan(got) && std::isnan(wanted))) continue;
      ADD_FAILURE() << setup << "\n"
                    << checks[n].expression << " in thread " << i << ": "
                    << fmt::format("{}, not {}", got, wanted);
      break;
    }
  }
}

/// Every triple of five values at the type's edges, and then random ones.
template <class T>
std::vector<T> integer_triples(size_t count) {
  using Limits = std::numeric_limits<T>;
  const T edges[] = {0, 1, static_cast<T>(-1), Limits::max(),
                     static_cast<T>(T{1} << (8 * sizeof(T) - 1))};
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): failures must repeat.
  std::vector<T> values;
  for (size_t i = 0; i < count; ++i) {
    for (const size_t step : {1, 5, 25}) {
      values.push_back(i < 125 ? edges[i / step % 5]
                               : static_cast<T>(random()) >> random() % (8 * sizeof(T)));
    }
  }
  return values;
}

template <class T, class Number>
T saturated(Number value) {
  using Limits = std::numeric_limits<T>;
  if (value >= static_cast<Number>(Limits::max())) return Limits::max();
  return value <= static_cast<Number>(Limits::min()) ? Limits::min() : static_cast<T>(value);
}

/// The processor's own conversion, in a rounding mode.
template <class To, class From>
To converted(From value, int mode) {
  const volatile long double exact = value;
  std::fesetround(mode);
  const volatile To result = static_cast<To>(exact);
  std::fesetround(FE_TONEAREST);
  return result;
}

template <class T>
void expect_opencl_integers(const std::string& type) {
  using Unsigned = std::make_unsigned_t<T>;
  using Product = std::conditional_t<std::is_same_v<T, uint64_t>, unsigned __int128, Wide>;
  constexpr int bits = 8 * sizeof(T);
  const std::vector<T> in = integer_triples<T>(192);
  const auto a = [&](size_t i) -> Wide { return in[3 * i]; };
  const auto b = [&](size_t i) -> Wide { return in[3 * i + 1]; };
  const auto c = [&](size_t i) -> Wide { return in[3 * i + 2]; };
  const auto product = [&](size_t i) {
    return static_cast<Product>(a(i)) * static_cast<Product>(b(i));
  };
  expect_all<int64_t>(
      Language::opencl,
      fmt::format("{0}3 v = vload3(i, (global {0}*)in); {0} a = v.x, b = v.y, c = v.z;", type), in,
      {192},
      {{"abs(a)", [&](size_t i) { return a(i) < 0 ? -a(i) : a(i); }},
       {"abs_diff(v, v.yzx).x",
        [&](size_t i) { return std::max(a(i), b(i)) - std::min(a(i), b(i)); }},
       {"add_sat(a, b)", [&](size_t i) { return saturated<T>(a(i) + b(i)); }},
       {"sub_sat(a, b)", [&](size_t i) { return saturated<T>(a(i) - b(i)); }},
       {"hadd(a, b)", [&](size_t i) { return (a(i) + b(i)) >> 1; }},
       {"rhadd(a, b)", [&](size_t i) { return (a(i) + b(i) + 1) >> 1; }},
       {"max(v, a).z", [&](size_t i) { return std::max(a(i), c(i)); }},
       {"clz(a)", [&](size_t i) { return std::countl_zero<Unsigned>(a(i)); }},
       {"ctz(a)", [&](size_t i) { return std::countr_zero<Unsigned>(a(i)); }},
       {"popcount(a)", [&](size_t i) { return std::popcount<Unsigned>(a(i)); }},
       {"rotate(a, b)",
        [&](size_t i) -> T { return std::rotl<Unsigned>(a(i), b(i) & (bits - 1)); }},
       {"mul_hi(a, b)", [&](size_t i) { return product(i) >> bits; }},
       {"mad_hi(a, b, c)", [&](size_t i) -> T { return (product(i) >> bits) + c(i); }},
       {"mad_sat(a, b, c)", [&](size_t i) { return saturated<T, Product>(product(i) + c(i)); }},
       {"bitselect(a, b, c)", [&](size_t i) { return a(i) ^ ((a(i) ^ b(i)) & c(i)); }},
       {"select(a, b, c)", [&](size_t i) { return c(i) != 0 ? b(i) : a(i); }},
       {"select(v, v.yzx, v.zxy).x",
        [&](size_t i) { return (c(i) >> (bits - 1) & 1) ? b(i) : a(i); }},
       {"convert_char_sat(a)", [&](size_t i) { return saturated<int8_t>(a(i)); }},
       {"convert_uchar3_sat(v).y", [&](size_t i) { return saturated<uint8_t>(b(i)); }},
       {"convert_int_sat(a)", [&](size_t i) { return saturated<int32_t>(a(i)); }},
       {"convert_uint_sat(a)", [&](size_t i) { return saturated<uint32_t>(a(i)); }},
       {"convert_long_sat(a)", [&](size_t i) { return saturated<int64_t>(a(i)); }},
       {"convert_ulong_sat(a)", [&](size_t i) { return saturated<uint64_t>(a(i)); }},
       {"as_int(convert_float_rtz(a))",
        [&](size_t i) { return std::bit_cast<int>(converted<float, T>(a(i), FE_TOWARDZERO)); }},
       {"as_int(convert_float3_rtp(v).x)",
        [&](size_t i) { return std::bit_cast<int>(converted<float, T>(a(i), FE_UPWARD)); }},
       {"as_long(convert_double_rtn(a))", [&](size_t i) {
          return std::bit_cast<int64_t>(converted<double, T>(a(i), FE_DOWNWARD));
        }}});
}

TEST(OpenclBuiltIns, IntegerFunctionsAndConversions) {
  expect_opencl_integers<int8_t>("char");
  expect_opencl_integers<uint16_t>("ushort");
  expect_opencl_integers<int32_t>("int");
  expect_opencl_integers<uint32_t>("uint");
  expect_opencl_integers<int64_t>("long");
  expect_opencl_integers<uint64_t>("ulong");
}

const std::vector<double> awkward = {0,       -0.0,   0.5,   -0.5,   1.5,      2.5,       -2.5,
                                     0.1,     -0.1,   1e-46, -1e-46, 127.5,    -128.5,    0x1p31,
                                     -0x1p31, 0x1p63, 1e39,  -1e39,  INFINITY, -INFINITY, 16777217};

TEST(OpenclBuiltIns, FloatingConversions) {
  const auto x = [](size_t i) { return awkward[i]; };
  expect_all<double>(
      Language::opencl, "double x = ((global double*)in)[i];", awkward,
      {static_cast<uint32_t>(awkward.size())},
      {{"convert_int_sat(x)", [&](size_t i) { return saturated<int>(x(i)); }},
       {"convert_char_sat_rte(x)",
        [&](size_t i) { return saturated<int8_t>(std::nearbyint(x(i))); }},
       {"convert_uint2_sat_rtp((double2)x).y",
        [&](size_t i) { return saturated<uint32_t>(std::ceil(x(i))); }},
       {"convert_long_sat_rtn(x)", [&](size_t i) { return saturated<int64_t>(std::floor(x(i))); }},
       {"convert_int_sat(x * NAN)", [](size_t) { return 0; }},
       {"convert_float(x)", [&](size_t i) { return converted<float>(x(i), FE_TONEAREST); }},
       {"convert_float_rtz(x)", [&](size_t i) { return converted<float>(x(i), FE_TOWARDZERO); }},
       {"convert_float_rtp(x)", [&](size_t i) { return converted<float>(x(i), FE_UPWARD); }},
       {"convert_float_rtn(x)", [&](size_t i) { return converted<float>(x(i), FE_DOWNWARD); }},
       {"isinf(x)", [&](size_t i) { return std::isinf(x(i)); }},
       {"signbit((double2)x).y", [&](size_t i) { return std::signbit(x(i)) ? -1 : 0; }}});
}

/// Checks with one known value each. `one` is 1, but the compiler does not know it.
void expect_values(Language language, const std::string& setup,
                   const std::vector<std::pair<std::string, double>>& values) {
  std::vector<Check<double>> checks;
  checks.reserve(values.size());
  for (const auto& check : values) {
    checks.push_back({check.first, [&check](size_t) { return check.second; }});
  }
  const char* space = language == Language::opencl ? "global" : "";
  expect_all(language, fmt::format("float one = *({} float*)in; {}", space, setup),
             std::vector{1.F}, {1}, checks);
}

TEST(OpenclBuiltIns, VectorsGeometryAndMath) {
  expect_values(Language::opencl,
                "float4 v = (float4)(1, 2, 2, 4) * one, whole; int4 exponents; float cosine;"
                "ushort halves[8] = {0}; half* h = (half*)halves;",
                {{"dot(v, v.wzyx)", 16},
                 {"length(v)", 5},
                 {"length(v.xyz * 0x1p100f)", 0x3p100},
                 {"length(v * 0x1p-140f)", 0x5p-140},
                 {"distance(v.xyz, -v.xyz)", 6},
                 {"fast_length(v.xyz)", 3},
                 {"normalize(v.yyyy * 1e30f).x > 0.4999f", 1},
                 {"normalize((float2)(-INFINITY, one)).x", -1},
                 {"normalize(v * 0).x", 0},
                 {"cross(v.xyz, v.wxy).y", 6},
                 {"mix(v, 3 * v, 0.25f).w", 6},
                 {"step(2.0f, v).x + 2 * step(2.0f, v).y", 2},
                 {"smoothstep(0.0f, 4.0f, v).x", 0.15625},
                 {"clamp(v, 1.5f, 3.0f).w", 3},
                 {"sign(-v).z", -1},
                 {"fmax(v, 3.0f).x", 3},
                 {"pown(v, (int4)3).w", 64},
                 {"ldexp(v, 2).y", 8},
                 {"native_sqrt(v).w + native_divide(one, 4.0f)", 2.25},
                 {"fract(v * 1.25f, &whole).y", 0.5},
                 {"whole.w", 5},
                 {"frexp(v, &exponents).x", 0.5},
                 {"exponents.w", 3},
                 {"sincos(one - 1, &cosine)", 0},
                 {"cosine", 1},
                 {"sqrt((half)(9 * one))", 3},
                 {"nextafter((half)one, (half)2)", 1 + 0x1p-10},
                 {"shuffle(v, (uint2)(7, 4 * one)).x", 4},
                 {"shuffle2(v, -v, convert_uint4(v + 3)).w", -4},
                 {"any(v > 3) + 2 * all(v > 1) + 4 * all(v > 0)", 5},
                 {"upsample((char)-one, (uchar)2)", -254},
                 {"(vstore_half_rtp(one + 1e-6f, 1, h), halves[1])", 0x3c01},
                 {"(vstorea_half3(v.xyw, 1, h), halves[6])", 0x4400},
                 {"vload_half3(2, (half*)halves - 1).y", 4}});
}

TEST(OpenclBuiltIns, AUsersFunctionMayHaveAMathLibraryName) {
  std::vector<float> x{9};
  const LoadModule module = compile_source(
      "inline float twice(float x) { return 2 * x; }\n"
      "float sqrtf(float x) { return twice(sqrt(x)); }\n"
      "kernel void expf(global float* x) { *x = sqrtf(*x) + exp(*x - 9); }",
      Language::opencl);
  run_kernel(module, {.kernel = "expf"}, {x});
  EXPECT_THAT(x, ElementsAre(7));
}

std::vector<int> scattered_numbers(size_t count) {
  std::vector<int> numbers(count);
  for (size_t i = 0; i < count; ++i) numbers[i] = static_cast<int>(i * 37 % 23) - 11;
  return numbers;
}

TEST(OpenclBuiltIns, GroupsWorkTogether) {
  constexpr size_t threads = 70;
  const std::vector<int> in = scattered_numbers(2 * threads);
  const auto sum = [&](size_t from, size_t to) { return std::accumulate(&in[from], &in[to], 0); };
  expect_all<int64_t>(
      Language::opencl,
      "int x = ((global int*)in)[i]; local int tile[70];"
      "event_t copied = async_work_group_strided_copy(tile, (global int*)in, 70, 2, 0);"
      "wait_group_events(1, &copied);",
      in, {10, 7},
      {{"tile[69 - i]", [&](size_t i) { return in[2 * (69 - i)]; }},
       {"get_global_id(1) * 100 + get_global_size(0) + get_local_size(5)",
        [](size_t i) { return i / 10 * 100 + 11; }},
       {"get_sub_group_size()", [](size_t i) { return i < 64 ? 32 : 6; }},
       {"work_group_reduce_add(x)", [&](size_t) { return sum(0, threads); }},
       {"work_group_scan_exclusive_add(x)", [&](size_t i) { return sum(0, i); }},
       {"work_group_scan_inclusive_max((float)x)",
        [&](size_t i) { return *std::max_element(in.data(), &in[i + 1]); }},
       {"work_group_scan_exclusive_min(x)",
        [&](size_t i) { return i == 0 ? INT_MAX : *std::min_element(in.data(), &in[i]); }},
       {"work_group_broadcast(x, 3, 5)", [&](size_t) { return in[53]; }},
       {"work_group_any(i == 69) + 2 * work_group_all(i < 69)", [](size_t) { return 1; }},
       {"sub_group_reduce_add((long)x)",
        [&](size_t i) { return sum(i / 32 * 32, std::min(i / 32 * 32 + 32, threads)); }},
       {"sub_group_shuffle_xor(x, 1)", [&](size_t i) { return in[i ^ 1]; }}});
}

TEST(OpenclBuiltIns, Atomics) {
  std::vector<int> cells{0, 0, 0, 0, 0, 0, 0};
  const LoadModule module = compile_source(R"(
      kernel void k(global int* cells) {
        int i = get_global_id(0);
        atomic_dec(&cells[0]);
        atomic_min(&cells[1], 5 - i);
        atom_max((global uint*)&cells[2], 5 - i);
        atomic_fetch_add_explicit((global atomic_int*)&cells[3], i, memory_order_relaxed);
        if (atomic_cmpxchg(&cells[4], 0, 7) == 0) atomic_inc(&cells[5]);
        global atomic_float* total = (global atomic_float*)&cells[6];
        float seen = atomic_load(total);
        while (!atomic_compare_exchange_weak(total, &seen, seen + 0.5f)) {}
      })",
                                           Language::opencl);
  run_kernel(module, {.kernel = "k", .grid = {2}, .block = {50}}, {cells});
  EXPECT_THAT(cells, ElementsAre(-100, -94, -1, 4950, 7, 1, std::bit_cast<int>(50.F)));
}

TEST(CudaBuiltIns, IntegerIntrinsics) {
  const std::vector<int> in = integer_triples<int>(192);
  const auto a = [&](size_t i) -> int64_t { return in[3 * i]; };
  const auto b = [&](size_t i) -> int64_t { return in[3 * i + 1]; };
  const auto word = [&](size_t i, size_t n) -> uint32_t { return in[3 * i + n]; };
  const auto pair = [&](size_t i) { return uint64_t{word(i, 1)} << 32 | word(i, 0); };
  const auto byte = [&](size_t i, size_t n) -> int8_t { return pair(i) >> 8 * n; };
  expect_all<int64_t>(
      Language::cuda, "int3 v = __ldg((int3*)in + i); int a = v.x, b = v.y, c = v.z;", in, {192},
      {{"__popc(a)", [&](size_t i) { return std::popcount(word(i, 0)); }},
       {"__clz(a)", [&](size_t i) { return std::countl_zero(word(i, 0)); }},
       {"__ffsll(a)", [&](size_t i) { return a(i) == 0 ? 0 : std::countr_zero(word(i, 0)) + 1; }},
       {"__brev(a) >> 29 & 1", [&](size_t i) { return a(i) >> 2 & 1; }},
       {"min(a, (unsigned)b)", [&](size_t i) { return std::min(word(i, 0), word(i, 1)); }},
       {"__mulhi(a, b)", [&](size_t i) { return a(i) * b(i) >> 32; }},
       {"__umul64hi(a, b)",
        [&](size_t i) {
          return static_cast<unsigned __int128>(uint64_t(a(i))) * uint64_t(b(i)) >> 64;
        }},
       {"__mul24(a, b)", [&](size_t i) -> int { return (a(i) << 40 >> 40) * (b(i) << 40 >> 40); }},
       {"__rhadd(a, b)", [&](size_t i) { return (a(i) + b(i) + 1) >> 1; }},
       {"__sad(a, b, c)", [&](size_t i) -> uint32_t { return std::abs(a(i) - b(i)) + word(i, 2); }},
       {"__funnelshift_l(a, b, c)", [&](size_t i) { return pair(i) << word(i, 2) % 32 >> 32; }},
       {"__funnelshift_rc(a, b, c)",
        [&](size_t i) -> uint32_t { return pair(i) >> std::min(word(i, 2), 32U); }},
       {"__byte_perm(a, b, c) >> 8 & 255",
        [&](size_t i) -> uint8_t { return byte(i, word(i, 2) >> 4 & 7); }},
       {"(signed char)(__vsubss4(a, b) >> 16)",
        [&](size_t i) { return saturated<int8_t>(byte(i, 2) - byte(i, 6)); }},
       {"__dp4a(a, b, 1)",
        [&](size_t i) {
          return 1 + byte(i, 0) * byte(i, 4) + byte(i, 1) * byte(i, 5) + byte(i, 2) * byte(i, 6) +
                 byte(i, 3) * byte(i, 7);
        }},
       {"__int2float_ru(a)", [&](size_t i) { return converted<float>(a(i), FE_UPWARD); }},
       {"__uint2float_rz(a)",
        [&](size_t i) { return converted<float>(word(i, 0), FE_TOWARDZERO); }}});
}

TEST(CudaBuiltIns, Conversions) {
  const auto x = [](size_t i) { return awkward[i]; };
  const auto f = [](size_t i) -> double { return converted<float>(awkward[i], FE_TONEAREST); };
  expect_all<double>(
      Language::cuda, "double x = ((double*)in)[i]; float f = x;", awkward,
      {static_cast<uint32_t>(awkward.size())},
      {{"__float2int_rn(f)", [&](size_t i) { return saturated<int>(std::nearbyint(f(i))); }},
       {"__float2uint_rz(f)", [&](size_t i) { return saturated<uint32_t>(f(i)); }},
       {"__double2ll_rd(x)", [&](size_t i) { return saturated<int64_t>(std::floor(x(i))); }},
       {"__double2int_ru(x)", [&](size_t i) { return saturated<int>(std::ceil(x(i))); }},
       {"__float2int_rz(f * NAN)", [](size_t) { return 0; }},
       {"__double2float_rd(x)", [&](size_t i) { return converted<float>(x(i), FE_DOWNWARD); }},
       {"__hiloint2double(__double2hiint(x), __double2loint(x))", x}});
}

// Each is tried on a value that differs between lanes and on one that does not.
TEST(CudaBuiltIns, CastsSaturateAndLongShiftsClear) {
  const auto x = [](size_t i) { return awkward[i]; };
  const auto f = [](size_t i) -> double { return converted<float>(awkward[i], FE_TONEAREST); };
  expect_all<double>(
      Language::cuda,
      "double x = ((double*)in)[i], big = ((double*)in)[16]; float f = x;"
      "int n = 20 + i, whole = 32 + *(int*)in;",
      awkward, {static_cast<uint32_t>(awkward.size())},
      {{"(int)f", [&](size_t i) { return saturated<int>(f(i)); }},
       {"(unsigned)f", [&](size_t i) { return saturated<uint32_t>(f(i)); }},
       {"(long)x", [&](size_t i) { return saturated<int64_t>(x(i)); }},
       {"(unsigned long)x", [&](size_t i) { return saturated<uint64_t>(x(i)); }},
       {"(unsigned char)x", [&](size_t i) { return saturated<uint32_t>(x(i)) % 256; }},
       {"(int)big + (unsigned)-big", [](size_t) { return INT_MAX; }},
       {"(int)(f * NAN) + (unsigned)(f * NAN)", [](size_t) { return 0; }},
       {"(1u << n) - 1", [](size_t i) -> uint32_t { return (uint64_t{1} << (20 + i)) - 1; }},
       {"INT_MIN >> n", [](size_t i) { return int64_t{INT_MIN} >> (20 + i); }},
       {"(1u << whole) + (~0u >> whole) + (8 >> whole)", [](size_t) { return 0; }}});
}

TEST(CudaBuiltIns, PackedIntegers) {
  expect_values(Language::cuda, "unsigned u = one;",
                {{"__vsadu4(0xff000a01 * u, 0x00ff0305)", 255 + 255 + 7 + 4},
                 {"__vsads2(0x80000001 * u, 0x7fff0003)", 65535 + 2},
                 {"__vavgs2(0xffff0001 * u, 0xfffe0002)", 0xfffe0002},
                 {"__vavgu4(0xff01 * u, 0xfe02) - __vhaddu4(0xff01 * u, 0xfe02)", 0x0101},
                 {"__vabsss4(0x80ff0100 * u)", 0x7f010100},
                 {"__vneg2(u)", 0xffff},
                 {"__vsetgts4(0x0180 * u, 0)", 0x0100},
                 {"__dp2a_hi(int(0xfffe0003 * u), 0x05ff0000, 100)", 100 - 3 - 10},
                 {"__fns(0xaaaaaaaa * u, 3, 2)", 5},
                 {"__fns(0xaaaaaaaa * u, 2, -1)", 1},
                 {"__fns(0xaaaaaaaa * u, 2, -2)", UINT32_MAX}});
}

TEST(CudaBuiltIns, HalfAndBfloat16) {
  expect_values(Language::cuda,
                "half h = one; half2 p = __floats2half2_rn(one, 3), q = p; half count = 5;"
                "__shared__ volatile half cell; __shared__ volatile nv_bfloat16 wide;",
                {{"(cell = h, cell = half(cell) + h, wide = 3 * one, cell * 10.f + wide)", 23},
                 {"(count++, --count, count--)", 5},
                 {"__high2float(++q)", 4},
                 {"(p == p) + 2 * (p != q) + 4 * (q < p)", 3},
                 {"__hfma_relu(h, -h, h / half(2)) + __hfma_sat(h, h, h)", 1},
                 {"__hmax_nan(h, CUDART_NAN_FP16)", NAN},
                 {"CUDART_MAX_NORMAL_FP16", 65504},
                 {"__half2_raw(p).y", 0x4200},
                 {"h + half(0x1p-11f)", 1},
                 {"h + 0x1p-11f", 1 + 0x1p-11},
                 {"__half_as_ushort(h / half(3))", 0x3555},
                 {"__float2half(65520 * one)", INFINITY},
                 {"__float2half_rz(1e9f * one)", 65504},
                 {"__float2half_ru(1e-9f * one)", 0x1p-24},
                 {"__double2half(one + 0x1p-11 + 0x1p-40)", 1 + 0x1p-10},
                 {"__high2float(__hfma2(p, p, -p))", 6},
                 {"__hfma(h + half(0x1p-10f), h - half(0x1p-10f), -h)", -0x1p-20},
                 {"__half2int_rd(hsqrt(h * half(8)))", 2},
                 {"__hlt(h, NAN) + 2 * __hltu(h, NAN)", 2},
                 {"__bfloat16_as_ushort(__float2bfloat16(one + 0x3p-8f))", 0x3f82},
                 {"__int2bfloat16_rz(259 * one)", 258},
                 {"(nv_bfloat16)(h * half(5)) * nv_bfloat16(0.5)", 2.5},
                 {"__float2bfloat16_rd(-one / 3)", -0x1.56p-2},
                 {"__hfma(nv_bfloat16(17 * one), nv_bfloat16(17), nv_bfloat16(0x1p-100f))", 290}});
}

TEST(CudaBuiltIns, WarpsAndBlocksWorkTogether) {
  const std::vector<int> in = scattered_numbers(64);
  const auto lanes_where = [](size_t i, const std::function<bool(size_t)>& holds) {
    uint32_t lanes = 0;
    for (size_t lane = 0; lane < 32; ++lane) lanes |= uint32_t{holds(i / 32 * 32 + lane)} << lane;
    return lanes;
  };
  const auto sum = [&](size_t from, size_t count) {
    return std::accumulate(&in[from], &in[from] + count, 0);
  };
  expect_all<int64_t>(
      Language::cuda,
      "int x = ((int*)in)[i]; namespace cg = cooperative_groups;"
      "auto tile = cg::tiled_partition<8>(cg::this_thread_block());",
      in, {16, 4},
      {{"__shfl_sync(~0u, x, 11, 8)", [&](size_t i) { return in[i / 8 * 8 + 3]; }},
       {"__shfl_up_sync(~0u, (double)x, 3, 16)",
        [&](size_t i) { return in[i % 16 < 3 ? i : i - 3]; }},
       {"__shfl_down_sync(~0u, (float)x, 5)",
        [&](size_t i) { return in[i % 32 + 5 < 32 ? i + 5 : i]; }},
       {"__shfl_xor_sync(~0u, (long long)x, 9, 8)",
        [&](size_t i) { return in[(i & 8) ? i ^ 9 : i]; }},
       {"__nvvm_shfl_sync_down_i32(~0u, x, 2, 0x181f)",
        [&](size_t i) { return in[i % 8 < 6 ? i + 2 : i]; }},
       {"__nvvm_shfl_sync_up_f32(~0u, x, 1, 0)",
        [&](size_t i) { return in[i % 32 > 0 ? i - 1 : i]; }},
       {"__nvvm_read_ptx_sreg_laneid() + 100 * __nvvm_read_ptx_sreg_tid_y()",
        [](size_t i) { return i % 32 + i / 16 * 100; }},
       {"__ballot_sync(~0u, x > 0)",
        [&](size_t i) { return lanes_where(i, [&](size_t j) { return in[j] > 0; }); }},
       {"__any_sync(~0u, i == 40) + 2 * __nvvm_vote_all_sync(~0u, i != 40)",
        [](size_t i) { return i < 32 ? 2 : 1; }},
       {"__match_any_sync(~0u, x)",
        [&](size_t i) { return lanes_where(i, [&](size_t j) { return in[j] == in[i]; }); }},
       {"__reduce_add_sync(~0u, x)", [&](size_t i) { return sum(i / 32 * 32, 32); }},
       {"__syncthreads_count(i % 3 == 0)", [](size_t) { return 22; }},
       {"__syncthreads_or(i == 63) + 2 * __syncthreads_and(i < 63)", [](size_t) { return 1; }},
       {"cg::reduce(tile, x, cg::plus<int>())", [&](size_t i) { return sum(i / 8 * 8, 8); }},
       {"cg::exclusive_scan(tile, x)", [&](size_t i) { return sum(i / 8 * 8, i % 8); }},
       {"tile.ballot(i % 8 == 2) + 100 * tile.meta_group_rank()",
        [](size_t i) { return 4 + i / 8 * 100; }}});
}

TEST(CudaBuiltIns, GroupsArePartitioned) {
  const auto sum_of_like = [](size_t i, size_t step) {
    size_t sum = 0;
    for (size_t j = i / 16 * 16; j < i / 16 * 16 + 16; ++j) sum += j % step == i % step ? j : 0;
    return sum;
  };
  expect_all<int64_t>(
      Language::cuda,
      "namespace cg = cooperative_groups; __shared__ cg::block_tile_memory<64> room;"
      "auto block = cg::this_thread_block(room); auto tile = cg::tiled_partition<16>(block);"
      "auto thirds = cg::labeled_partition(tile, i % 3);"
      "auto halves = cg::binary_partition(tile, i % 2); cg::thread_group any = tile;",
      std::vector{0}, {64},
      {{"cg::reduce(thirds, i, cg::plus<int>())", [&](size_t i) { return sum_of_like(i, 3); }},
       {"cg::reduce(halves, i, cg::plus<int>())", [&](size_t i) { return sum_of_like(i, 2); }},
       {"thirds.meta_group_size() * 10 + thirds.meta_group_rank()",
        [](size_t i) { return 30 + i % 16 % 3; }},
       {"halves.ballot(i % 16 >= 12)", [](size_t) { return 0xc0; }},
       {"tile.match_any(i / 4)", [](size_t i) { return 15 << i % 16 / 4 * 4; }},
       {"cg::tiled_partition(halves, 4).shfl(i, 0)", [](size_t i) { return i / 8 * 8 + i % 2; }},
       {"cg::thread_rank(cg::tiled_partition(any, 4))", [](size_t i) { return i % 4; }},
       {"(uintptr_t)cg::this_thread().meta_group_rank()", [](size_t i) { return i; }}});
}

TEST(CudaBuiltIns, Atomics) {
  std::vector<int> cells(8);
  const LoadModule module = compile_source(R"(
      #include <cuda_fp16.h>
      __global__ void k(int* cells) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        atomicSub(&cells[0], i);
        atomicMin(&cells[1], 5 - i);
        atomicMax((unsigned*)&cells[2], 5 - i);
        atomicInc((unsigned*)&cells[3], 6);
        atomicDec((unsigned*)&cells[4], 6);
        if (atomicCAS(&cells[5], 0, 1000) == 0) atomicOr(&cells[5], 1);
        atomicAdd((float*)&cells[6], 0.5f);
        atomicAdd((half*)&cells[7] + 1, half(1));
      })");
  run_kernel(module, {.kernel = "k", .grid = {2}, .block = {50}}, {cells});
  EXPECT_THAT(cells,
              ElementsAre(-4950, -94, -1, 2, 5, 1001, std::bit_cast<int>(50.F), 0x5640 << 16));
}

TEST(HipBuiltIns, VectorsHaveArithmetic) {
  std::vector<float> x{1, 2, 3, 4};
  run_kernel(compile_source(
                 "__global__ void k(float4* v) { *v += 12 / *v - -*v * 2; atomicMax(&v->x, 20); }",
                 Language::hip),
             {.kernel = "k"}, {x});
  EXPECT_THAT(x, ElementsAre(20, 12, 13, 15));
}

TEST(HipBuiltIns, MasksHave64BitsAndAtomicsTakeAnyNumber) {
  std::vector<double> x{1, 2, 0};
  CompileRequest hip{.path = "/deck.job", .options = {"-Werror"}};
  hip.language = Language::hip;
  hip.inline_source = R"(__global__ void k(double* x) {
      int2 v = make_int2(1, 2);
      x[2] = __shfl_sync(0xffffffffffffffff, atomicExch(x, 5), 0) + atomicCAS(x + 1, 2, 6) +
             10 * ((v << 1) == v + v) + 100 * (~v != v) + 1000 * (v == make_int2(1, 3));
    })";
  run_kernel(*test_compiler().compile(hip)->module, {.kernel = "k"}, {x});
  EXPECT_THAT(x, ElementsAre(5, 6, 113));
}

TEST(LooseCode, AShuffleMayBeGivenAVariableThatOnlyOneLaneSet) {
  const std::pair<Language, const char*> kernels[] = {
      {Language::cuda,
       "__global__ void k(int* count) { int place;"
       "if (threadIdx.x % 32 == 0) place = atomicAdd(count, 1);"
       "count[1 + __shfl_sync(~0u, place, 0)] = 7; }"},
      {Language::opencl,
       "kernel void k(global int* count) { int place;"
       "if (get_sub_group_local_id() == 0) place = atomic_inc(count);"
       "count[1 + sub_group_broadcast(place, 0)] = 7; }"}};
  for (const auto& [language, source] : kernels) {
    std::vector<int> count(3);
    run_kernel(compile_source(source, language), {.kernel = "k", .block = {64}}, {count});
    EXPECT_THAT(count, ElementsAre(2, 7, 7));
  }
}

TEST(LooseCode, AFunctionMayLeaveOutAReturnThatNobodyUses) {
  std::vector<int> x{1, 2};
  const LoadModule module = compile_source(R"(
      __device__ int bump_odd(int* x) { if (*x % 2) return ++*x; }
      __global__ void k(int* x) { bump_odd(x + threadIdx.x); })");
  run_kernel(module, {.kernel = "k", .block = {2}}, {x});
  EXPECT_THAT(x, ElementsAre(2, 2));
}

TEST(Macros, DoNotReachIntoOurHeaders) {
  for (const Language language : {Language::cuda, Language::hip}) {
    CompileRequest request{.path = "/deck.job", .defines = {"T=float", "V=4", "NDEBUG"}};
    request.language = language;
    request.inline_source = R"(
        #define width 16
        #define gone 1
        #undef gone
        #include <assert.h>
        #include <cooperative_groups.h>
        #include <cuda_fp16.h>
        __global__ void k(T* x) { int gone = V; assert(false); *x = half(*x + width + gone); })";
    std::vector<float> x{1};
    run_kernel(*test_compiler().compile(request)->module, {.kernel = "k"}, {x});
    EXPECT_THAT(x, ElementsAre(21));
  }
}

TEST(Classes, MayBeAbstractAndHaveVirtualDestructors) {
  for (const std::string includes : {"", "#include <new>\n"}) {
    std::vector<int> x{3, 4};
    const LoadModule module = compile_source(includes + R"(
        struct Shape {
          __device__ virtual ~Shape() {}
          __device__ virtual int of(int) const = 0;
        };
        struct Square : Shape { __device__ int of(int n) const override { return n * n; } };
        struct Twice : Shape { __device__ int of(int n) const override { return 2 * n; } };
        __global__ void k(int* x) {
          Square square;
          Twice twice;
          const Shape* shapes[] = {&square, &twice};
          x[threadIdx.x] = shapes[threadIdx.x]->of(x[threadIdx.x]);
        })");
    run_kernel(module, {.kernel = "k", .block = {2}}, {x});
    EXPECT_THAT(x, ElementsAre(9, 8));
  }
}

TEST(Classes, AnEmptyOneIsAByteThatADeckCanGive) {
  const LoadModule module = compile_source("struct Plus {}; __global__ void k(Plus plus) {}");
  EXPECT_EQ(module.kernels.at(0).parameters.at(0).type, ScalarType::u8);
}

TEST(Arithmetic, IsFusedUnlessTheOptionsSayNot) {
  for (const bool fused : {true, false}) {
    const CompileRequest request{
        .path = "/deck.job",
        .inline_source =
            "#include <math.h>\n__global__ void k(float* x) { x[0] = x[0] * x[0] - x[1]; }",
        .options = {fused ? "-O3" : "--fmad=false"}};
    std::vector<float> x{1 + 0x1p-13F, 1 + 0x1p-12F};
    run_kernel(*test_compiler().compile(request)->module, {.kernel = "k"}, {x});
    const bool can_fuse = host_instruction_set() != InstructionSet::baseline;
    EXPECT_EQ(x[0], fused && can_fuse ? 0x1p-26F : 0);
  }
}

TEST(Linking, KernelsUseOtherUnitsFunctionsAndKeepTheirOwn) {
  const LoadModule user = compile_source(R"(
      static __device__ int own() { return 1; }
      extern __constant__ int table[];
      __device__ int other();
      extern "C" __device__ int biggest(int, int);
      __global__ void k(int* x) { x[0] = own(); x[1] = other(); x[2] = biggest(table[1], 3); })");
  const LoadModule owner = compile_source(R"(
      static __device__ int own() { return 2; }
      __constant__ int table[] = {4, 5};
      __device__ int other() { return own(); })");
  const LoadModule helper =
      compile_source("int biggest(int a, int b) { return max(a, b); }", Language::opencl);
  std::vector<int> x(3);
  run_kernel(*test_compiler().link(shared({owner, user, helper}))->module, {.kernel = "k"}, {x});
  EXPECT_THAT(x, ElementsAre(1, 2, 5));
}

TEST(Printing, CarriesEveryKindOfValueAndEndsAtAFailedAssert) {
  const std::string body = R"((int n) {
      printf("%c %f %hd %ld %s\n", 'a', n / 4.0f, (short)-n, (long)n << 40, "text");
      SYSPRINT("DEMO.RESULT", "done");
      assert(n < 2);
    })";
  for (const Language language : {Language::cuda, Language::opencl}) {
    const std::string start = language == Language::cuda ? "__global__ void k" : "kernel void k";
    const KernelOutcome outcome =
        run_kernel(compile_source(start + body, language), {.kernel = "k"}, {2});
    ASSERT_EQ(outcome.printed.size(), 2);
    EXPECT_EQ(outcome.printed[0].text, "a 0.500000 -2 2199023255552 text\n");
    EXPECT_EQ(outcome.printed[1].tag + " " + outcome.printed[1].text, "DEMO.RESULT done");
    ASSERT_TRUE(outcome.fault);
    EXPECT_EQ(outcome.fault->code, "U4095");
    EXPECT_EQ(outcome.fault->line, 4);
    EXPECT_THAT(outcome.fault->cause, testing::HasSubstr("n < 2"));
  }
}

TEST(Printing, TakesOpenclVectors) {
  const LoadModule module = compile_source(
      R"(kernel void k(int n) { printf("%d %.1v3hlf %v2hhd", n, (float3)(n, 2, 3), (char2)(-n, 1)); ABEND(42); })",
      Language::opencl);
  const KernelOutcome outcome = run_kernel(module, {.kernel = "k"}, {5});
  EXPECT_EQ(outcome.printed.at(0).text, "5 5.0,2.0,3.0 -5,1");
  EXPECT_EQ(outcome.fault.value_or(Fault{}).code, "U0042");
}

}  // namespace
}  // namespace booth
