#include <gmock/gmock.h>

#include <array>
#include <random>

#include "compiler/module/cache.h"
#include "compiler/module/load_module.h"
#include "compiler/module/print_format.h"
#include "compiler/module/recently_used.h"
#include "compiler/module/saved_module.h"
#include "spool/base/hash.h"
#include "tests/support/scratch_folder.h"

namespace booth {
namespace {

/// Lays `values` out as `__booth_print` gets them.
template <class... T>
std::string printed(const char* format, const T&... values) {
  std::vector<std::byte> block;
  [[maybe_unused]] const auto add = [&](const auto& value) {
    const size_t offset = (block.size() + sizeof value - 1) / sizeof value * sizeof value;
    block.resize(offset + sizeof value);
    std::memcpy(&block[offset], static_cast<const void*>(&value), sizeof value);
  };
  (add(values), ...);
  return format_print(format, block);
}

template <class... T>
void expect_as_c_prints(const char* format, T... values) {
  char text[600];
  std::snprintf(text, sizeof text, format, values...);
  EXPECT_EQ(printed(format, values...), text) << format;
}

TEST(PrintFormat, AgreesWithC) {
  expect_as_c_prints("%d %f %u %lld%%\n", -3, 2.5, ~0U, -(1LL << 40));
  expect_as_c_prints("[%-6d|%+06.2f|%#x|%#o|% i|%.0d]", 42, 3.14159, 255, 8, 7, 0);
  expect_as_c_prints("%hhd %hhu %hd %hx %zu %lX", 200, -1, 40000, -1, ~0UL, 1UL << 63);
  expect_as_c_prints("%*d|%-*.*e|%.*g", -5, 1, 14, 3, 1e-7, -1, 1.0 / 3);
  expect_as_c_prints("%c%3c %s %.2s %8s %p", int{'a'}, int{'b'}, "one", "two", "three", &errno);
  expect_as_c_prints("%f %a %G %lf %032d", 1e300, 0.1, -HUGE_VAL, 0.5, 1);
}

TEST(PrintFormat, PrintsOpenclVectors) {
  EXPECT_EQ(printed("%d %2.1v4hlf", 1, std::array{1.F, 2.F, 3.F, 4.F}), "1 1.0,2.0,3.0,4.0");
  EXPECT_EQ(printed("%v3hd %d", std::array<short, 4>{-1, 2, 3, 99}, 7), "-1,2,3 7");
  EXPECT_EQ(printed("%#v2hhx", std::array<uint8_t, 2>{0xfa, 1}), "0xfa,0x1");
  EXPECT_EQ(printed("%v2hg", std::array<uint16_t, 2>{0xc100, 1}), "-2.5,5.96046e-08");
}

TEST(PrintFormat, ShowsWhatItCannotConvertAsWritten) {
  EXPECT_EQ(printed("%d %d %f", 1), "1 %d %f");
  EXPECT_EQ(printed("%y %d 100%", 1), "%y 1 100%");
  EXPECT_EQ(printed("%*d %d", 2'000'000'000, 1, 2), "%*d 2");
  EXPECT_EQ(printed("%s", static_cast<const char*>(nullptr)), "(null)");
}

TEST(PrintFormat, NeverWritesThroughPercentN) {
  int count = 7;
  EXPECT_EQ(printed("ab%n%d", &count, 1), "ab1");
  EXPECT_EQ(count, 7);
}

TEST(PrintFormat, KeepsTheTextAroundAnyConversion) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): failures must repeat.
  const std::string_view letters = "%%%%-+#0*.v1349hlLzdxfgcn";
  for (int round = 0; round < 5000; ++round) {
    std::string format = "<";
    for (int i = 0; i < 8; ++i) format += letters[random() % letters.size()];
    const std::vector<std::byte> block(random() % 24, static_cast<std::byte>(random()));
    const std::string text = format_print((format + ">").c_str(), block);
    ASSERT_TRUE(text.starts_with('<') && text.ends_with('>')) << format;
  }
}

std::string symbol_for(std::string_view name) {
  const LoadModule module{
      .kernels = {{.name = "saxpy", .symbol = "a"},
                  {.name = "blas::dot", .symbol = "b"},
                  {.name = "fir<float, 4>", .symbol = "c"},
                  {.name = "scale", .symbol = "d", .parameters = {{"x", "float *"}, {"n", "int"}}},
                  {.name = "scale", .symbol = "e", .parameters = {{"x", "double *"}}}},
      .templates = {"fir"}};
  const Result<const Signature*> kernel = find_kernel(module, name);
  return kernel ? (*kernel)->symbol : kernel.error().message;
}

TEST(FindKernel, TakesAnyUnambiguousName) {
  EXPECT_EQ(symbol_for("saxpy"), "a");
  EXPECT_EQ(symbol_for("dot"), "b");
  EXPECT_EQ(symbol_for("fir<float,4>"), "c");
  EXPECT_EQ(symbol_for("scale(double*)"), "e");
  EXPECT_EQ(symbol_for("scale(float *x, int n)"), "d");
}

TEST(FindKernel, SaysWhatThereIs) {
  EXPECT_EQ(symbol_for("Saxpy"),
            "there is no kernel Saxpy (did you mean saxpy?); the module has saxpy, blas::dot, "
            "fir<float, 4>, scale, scale, fir<...>");
  EXPECT_EQ(symbol_for("scale"),
            "2 kernels are called scale; name one of \"scale(float *, int)\", \"scale(double *)\"");
  EXPECT_EQ(symbol_for("fir"),
            "kernel fir is a template; give its arguments, as in \"fir<float>\"");
}

TEST(Cache, StaysWithinItsLimitAndKeepsTheNewest) {
  const ScratchFolder folder;
  constexpr uint64_t limit_bytes = 200'000;
  const Cache cache(folder.path(), limit_bytes);
  const std::string bytes(1000, 'x');
  for (int i = 0; i < 600; ++i) {
    const std::string key = content_hash(std::to_string(i));
    cache.store(key, bytes);
    ASSERT_EQ(cache.find(key), bytes);
  }
  uint64_t total = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder.path())) {
    if (file.is_regular_file()) total += file.file_size();
  }
  EXPECT_LE(total, limit_bytes);
  EXPECT_GT(total, limit_bytes / 2);
}

LoadModule small_module() {
  const Parameter field{"mode", "unsigned", ParameterKind::scalar, ScalarType::u32, 1, 4, 1, 2, 3};
  return {.hash = std::string(32, 'a'),
          .kernels = {{.name = "k",
                       .parameters = {{.name = "p",
                                       .kind = ParameterKind::structure,
                                       .bytes = 8,
                                       .members = {field}}},
                       .argument_bytes = 8,
                       .required_block = {1, 2, 3}}},
          .templates = {"t", ""},
          .bitcode = std::string("B \n\0C", 5),
          .resolved = true,
          .variables = {{{.name = "v", .type = ScalarType::bf16}, Variable::Access::read_only}},
          .baselines = {{"k", "ELF"}}};
}

TEST(SavedModule, ComesBackAsItWas) {
  const LoadModule module = *decode_module(encode_module(small_module()), "m");
  EXPECT_EQ(encode(module), encode(small_module()));
  EXPECT_EQ(module.baselines.at(0).shared_object, "ELF");
}

// Files like this one exist, so this test may never change.
TEST(SavedModule, ReadsVersionOneAndPassesOverWhatItDoesNotKnow) {
  const std::string body =
      "hash 32 0123456789abcdef0123456789abcdef\n"
      "kernel 93 name 1 k\nparameter 44 name 1 x\nkind 6 buffer\ntype 3 f64\nbytes 1 8\n\n"
      "argument_bytes 1 8\nnew 0 \n\n"
      "x86_64_abi_1 3 old\nbitcode 2 BC\n";
  const Result<LoadModule> module = decode_module(
      fmt::format("booth load module 1 {} {}\n{}", body.size(), content_hash(body), body), "m");
  ASSERT_TRUE(module) << module.error().message;
  const Parameter& parameter = module->kernels.at(0).parameters.at(0);
  EXPECT_EQ(std::tuple(parameter.name, parameter.kind, parameter.type),
            std::tuple("x", ParameterKind::buffer, ScalarType::f64));
  EXPECT_EQ(module->bitcode, "BC");
  EXPECT_TRUE(module->baselines.empty());
}

TEST(SavedModule, RefusesWhatIsForeignNewerCutOrChanged) {
  const auto refusal = [](const std::string& bytes) {
    const Result<LoadModule> module = decode_module(bytes, "m");
    return module ? "" : module.error().message;
  };
  const std::string whole = encode_module(small_module());
  EXPECT_EQ(refusal("\177ELF"),
            "BTH0590E m is not a load module; `save` on a compile or link step makes one");
  EXPECT_EQ(refusal("booth load module 2 whatever"),
            "BTH0591E m is a load module of version 2, from a later release of booth; this one "
            "reads up to version 1");
  EXPECT_EQ(refusal(whole + "\n"), "BTH0592E the load module m is damaged");
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] ^= 1;
    EXPECT_NE(refusal(changed), "") << at;
    if (at < whole.find('1')) continue;
    EXPECT_EQ(refusal(whole.substr(0, at)), "BTH0592E the load module m is cut short");
  }
  LoadModule overrunning = small_module();
  overrunning.kernels[0].parameters[0].members[0].offset = 8;
  EXPECT_EQ(refusal(encode_module(overrunning)), "BTH0592E the load module m is damaged");
}

TEST(RecentlyUsed, DropsWhatHasGoneUnusedLongest) {
  RecentlyUsed<int> values(2, 100);
  values.store("a", 1, 10);
  values.store("b", 2, 10);
  EXPECT_EQ(*values.find("a"), 1);
  values.store("c", 3, 10);
  EXPECT_EQ(values.find("b"), nullptr);
  values.store("a", 4, 500);
  EXPECT_EQ(*values.find("a"), 4);
  EXPECT_EQ(values.find("c"), nullptr);
}

}  // namespace
}  // namespace booth
