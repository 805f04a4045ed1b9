#include <gmock/gmock.h>

#include <array>
#include <random>

#include "compiler/module/cache.h"
#include "compiler/module/load_module.h"
#include "compiler/module/print_format.h"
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

}  // namespace
}  // namespace booth
