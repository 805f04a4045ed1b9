#include <gmock/gmock.h>
#include <sys/resource.h>

#include <bit>
#include <cmath>
#include <csignal>
#include <cstring>

#include "runtime/data/description.h"
#include "runtime/data/poison.h"
#include "runtime/data/table.h"
#include "tests/support/scratch_folder.h"

namespace booth {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Kind = GeneratedData::Kind;
using enum ScalarType;

std::vector<Number> values_of(const Buffer& buffer) {
  std::vector<Number> values(buffer.count());
  for (size_t index = 0; index < values.size(); ++index) values[index] = buffer.at(index);
  return values;
}

template <class T>
std::string failure_of(const Result<T>& result) {
  return result ? "no error" : result.error().message;
}

Result<Buffer> generated(const GeneratedData& data, ScalarType type, Number count,
                         const std::string& name = "x", uint64_t seed = 1) {
  return make_buffer({data, {{count}}}, type, name, {.seed = seed});
}

Result<Buffer> listed(std::vector<Number> values, ScalarType type) {
  return make_buffer({ListedData{std::move(values)}}, type, "x", {});
}

TEST(Numbers, AreReadInEverySpelling) {
  EXPECT_EQ(parse_number("1.5D+01"), 15);
  EXPECT_EQ(parse_number("+.5"), 0.5);
  EXPECT_EQ(parse_number("010"), 10);
  EXPECT_EQ(parse_number("-0x1F"), -31);
  EXPECT_EQ(parse_number("0.1"), 0.1);
  EXPECT_EQ(parse_number("18446744073709551615"), 18446744073709551615.0L);
  EXPECT_EQ(parse_number("9007199254740993.0"), 9007199254740993.0L);
  for (const char* text : {"", "-", "--1", "+-1", "1e", "1.2.3", "0x", "0x-1", "1 ", "no", "d"}) {
    EXPECT_EQ(parse_number(text), std::nullopt) << text;
  }
}

TEST(Numbers, AreRoundedOnceFromTheirText) {
  // Through a double, this lands on a tie and goes the wrong way.
  EXPECT_EQ(listed({*parse_number("7.038531e-26")}, f32)->at(0), 7.038531e-26F);
  EXPECT_EQ(listed({0x1p60L + 0x1p36L + 1}, f32)->at(0), 0x1p60 + 0x1p37);
  EXPECT_EQ(listed({0x1p60L + 0x1p52L + 1}, bf16)->at(0), 0x1p60 + 0x1p53);
}

// Checks every finite value against the format's definition, and the tie above it.
void check_small_float(ScalarType type, int fraction_bits, int bias) {
  const auto defined = [&](int bits) {
    const int exponent = bits >> fraction_bits, fraction = bits % (1 << fraction_bits);
    return std::ldexp(fraction + (exponent > 0 ? 1 << fraction_bits : 0),
                      std::max(exponent, 1) - bias - fraction_bits);
  };
  const auto stored = [&](double value) {
    uint16_t bits = 0;
    return store_number(value, type, reinterpret_cast<std::byte*>(&bits)) ? bits : -1;
  };
  const int infinity = (2 * bias + 1) << fraction_bits;
  for (int bits = 0; bits < infinity; ++bits) {
    const double tie = (defined(bits) + defined(bits + 1)) / 2;
    const int next = bits + 1 == infinity ? -1 : bits + 1;
    ASSERT_EQ(load_number(type, reinterpret_cast<const std::byte*>(&bits)), defined(bits));
    ASSERT_EQ(stored(-defined(bits)), bits | 0x8000);
    ASSERT_EQ(stored(std::nextafter(tie, 0)), bits);
    ASSERT_EQ(stored(tie), bits % 2 == 0 ? bits : next);
    ASSERT_EQ(stored(std::nextafter(tie, HUGE_VAL)), next);
  }
  EXPECT_EQ(stored(HUGE_VAL), infinity);
  EXPECT_GT(stored(NAN), infinity);
}

TEST(Numbers, HalvesRoundToNearestEven) { check_small_float(f16, 10, 15); }
TEST(Numbers, BrainFloatsRoundToNearestEven) { check_small_float(bf16, 7, 127); }

TEST(Buffers, HoldTheLimitsOfEveryIntegerAndRefuseWhatIsPastThem) {
  for (const ScalarType type : {i8, i16, i32, i64, u8, u16, u32, u64}) {
    const Number span = std::ldexp(1.0L, 8 * static_cast<int>(bytes_of(type)));
    const Number least = is_unsigned(type) ? 0 : -span / 2, most = least + (span - 1);
    EXPECT_THAT(values_of(*listed({least, most}, type)), ElementsAre(least, most));
    EXPECT_THAT(failure_of(listed({least - 1}, type)), HasSubstr("outside the range"));
    EXPECT_THAT(failure_of(listed({most + 1}, type)), HasSubstr("outside the range"));
    EXPECT_THAT(failure_of(listed({NAN}, type)), HasSubstr("not a whole number"));
  }
  EXPECT_EQ(
      failure_of(listed({1, 2.5}, i32)),
      "BTH0410E cannot make the buffer x: element 1: 2.5 is not a whole number, as i32 needs");
  EXPECT_THAT(failure_of(listed({1e39}, f32)), HasSubstr("1e+39 is too large for f32"));
  EXPECT_THAT(failure_of(generated({Kind::iota}, u8, 257)),
              HasSubstr("element 256: 256 is outside"));
}

TEST(Buffers, RefuseAShapeOrTypeThatDoesNotFit) {
  EXPECT_THAT(failure_of(make_buffer({ListedData{{1, 2}}, {{3}}}, f32, "x", {})),
              HasSubstr("the shape has 3 elements, but `values` has 2"));
  EXPECT_THAT(failure_of(make_buffer({OutputData{}, {{0x1p32}, {0x1p32}}}, f32, "x", {})),
              HasSubstr("more than 2^40"));
  EXPECT_THAT(failure_of(make_buffer({OutputData{}, {{0x1p40}}}, f64, "x", {})),
              HasSubstr("not enough memory"));
  EXPECT_THAT(failure_of(make_buffer({OutputData{}, {{1}}}, {}, "x", {})),
              HasSubstr("give a `type`"));
  EXPECT_EQ(make_buffer({OutputData{}, {{1}}, f32}, i8, "bytes", {})->type(), f32);
  EXPECT_THAT(failure_of(make_buffer({OutputData{}, {{1}}, f64}, f32, "x", {})),
              HasSubstr("its `type` is f64, but the parameter points at f32"));
}

// The expected values come from the recipe in docs/decks.md, worked in Python's integers and libm.
TEST(Generators, GiveTheDocumentedBits) {
  EXPECT_THAT(values_of(*generated({Kind::random}, f64, 2)),
              ElementsAre(0.8106318223562822, 0.5539424227605141));
  EXPECT_THAT(values_of(*generated({Kind::uniform, -5, 5}, i32, 4)), ElementsAre(3, 1, 4, 4));
  const Buffer normal = *generated({Kind::normal}, f64, 1000);
  EXPECT_NEAR(normal.at(0), 0.30768008354186843, 2e-15);
  EXPECT_NEAR(normal.at(999), 0.9649765563654313, 2e-15);
}

TEST(Generators, DependOnTheSeedAndNameButNotOnTheLength) {
  const Number first = generated({Kind::random}, f64, 1)->at(0);
  EXPECT_EQ(generated({Kind::random}, f64, 5000)->at(0), first);
  EXPECT_NE(generated({Kind::random}, f64, 1, "y")->at(0), first);
  EXPECT_NE(generated({Kind::random}, f64, 1, "x", 2)->at(0), first);
  const GeneratedData own{.kind = Kind::random, .seed = 7};
  EXPECT_EQ(generated(own, f64, 1, "x", 1)->at(0), generated(own, f64, 1, "y", 2)->at(0));
}

TEST(Generators, HaveTheRightDistributions) {
  constexpr int count = 200'000;
  Number sum = 0, squares = 0, beyond_two = 0;
  for (const Number value : values_of(*generated({Kind::normal}, f64, count))) {
    sum += value;
    squares += value * value;
    beyond_two += std::abs(value) > 2 ? 1 : 0;
  }
  EXPECT_NEAR(sum / count, 0, 0.01);
  EXPECT_NEAR(squares / count, 1, 0.01);
  EXPECT_NEAR(beyond_two / count, std::erfc(std::sqrt(2)), 0.002);
  EXPECT_EQ(std::ranges::max(values_of(*generated({Kind::random}, bf16, 5000))), 255.0 / 256);
  const auto [least, most] =
      std::ranges::minmax(values_of(*generated({Kind::uniform, 0, 255}, u8, 5000)));
  EXPECT_EQ(least, 0);
  EXPECT_EQ(most, 255);
  EXPECT_THAT(failure_of(generated({Kind::random}, i32, 1)),
              HasSubstr("use {uniform: [LOW, HIGH]}"));
}

TEST(Poison, TwoLaunchesTellATrueResultFromAnElementNeverWritten) {
  const Buffer before = *make_buffer({OutputData{}, {{4}}}, u8, "out", {});
  Buffer after = *before.copy(), second = *with_second_poison(before);
  const std::byte first_pattern = before.bytes()[0], second_pattern = second.bytes()[0];
  for (Buffer* launched : {&after, &second}) {
    launched->bytes()[0] = first_pattern;
    launched->bytes()[1] = second_pattern;
    launched->bytes()[3] = std::byte{7};
  }
  ASSERT_TRUE(needs_second_launch(before, after));
  mark_unwritten(before, after, second);
  EXPECT_THAT(after.unwritten, ElementsAre(false, false, true, false));

  const DataContext context{.earlier = [&](const BufferName&) { return &after; }};
  for (const ScalarType type : {u8, i64, f16, f32}) {
    const Buffer passed_on = *make_buffer({BufferName{"GO", "out"}}, type, "in", context);
    EXPECT_FALSE(is_unwritten(passed_on, 0));
    EXPECT_TRUE(is_unwritten(passed_on, 2));
  }
}

TEST(Scalars, KeepAllSixtyFourBitsAndRefuseWhatDoesNotFit) {
  const Parameter key{.name = "key", .spelling = "unsigned long", .type = u64, .bytes = 8};
  EXPECT_EQ(load_number(u64, scalar_bytes({{0x1p64L - 1}}, key, {})->data()), 0x1p64L - 1);
  EXPECT_EQ(failure_of(scalar_bytes({{1}, {2}}, key, {})),
            "BTH0412E unsigned long key takes 1 value, not 2");
  const Parameter flag{.name = "flag", .kind = ParameterKind::boolean, .bytes = 1};
  EXPECT_EQ(failure_of(scalar_bytes({{2}}, flag, {})),
            "BTH0413E argument flag: 2 is neither true nor false");
  Parameter vector{.name = "v", .spelling = "float3", .type = f32, .components = 4, .bytes = 16};
  EXPECT_EQ(load_number(f32, &(*scalar_bytes({{1}, {2}, {3}}, vector, {}))[8]), 3);
  vector.spelling = "float4";
  EXPECT_FALSE(scalar_bytes({{1}, {2}, {3}}, vector, {}));
}

Result<Buffer> from_npy(const std::string& dictionary, const std::string& data) {
  const ScratchFolder folder;
  const std::string start = {
      '\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, static_cast<char>(dictionary.size()), 0};
  return make_buffer({FileData{folder.write("a.npy", start + dictionary + data)}}, {}, "x", {});
}

TEST(Npy, ReadsEitherOrderAndByteOrder) {
  const Buffer buffer = *from_npy("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }",
                                  {0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 1, 0});
  EXPECT_EQ(buffer.type(), i16);
  EXPECT_THAT(buffer.shape(), ElementsAre(2, 3));
  EXPECT_THAT(values_of(buffer), ElementsAre(1, 2, 3, 4, 5, 256));
  EXPECT_THAT(values_of(*from_npy("{'descr': '|b1', 'fortran_order': False, 'shape': ()}", {1})),
              ElementsAre(1));
  EXPECT_THAT(values_of(*from_npy("{'descr': '>c8', 'fortran_order': False, 'shape': (1,)}",
                                  {0x40, 0, 0, 0, 0x3F, 0, 0, 0})),
              ElementsAre(2, 0.5));
}

TEST(Npy, RefusesWhatItCannotRead) {
  const auto refusal = [](const std::string& type, const std::string& shape) {
    return failure_of(from_npy(
        "{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + "}", "1234"));
  };
  EXPECT_THAT(refusal("'<f4'", "(2,)"), HasSubstr("promises 8 bytes of data, but it has 4"));
  EXPECT_THAT(refusal("'<f4'", "(0,)"), HasSubstr("promises 0 bytes of data, but it has 4"));
  EXPECT_THAT(refusal("'<f4'", "(-1,)"), HasSubstr("shape in its header is damaged"));
  EXPECT_THAT(refusal("'|O'", "(1,)"), HasSubstr("its type |O is no integer"));
  EXPECT_THAT(refusal("[('a', '<f4')]", "(1,)"), HasSubstr("it holds records"));
}

// Written by NumPy's savez and savez_compressed, with x = arange(6).reshape(2, 3) / 2 as '<f4', and
// counts = arange(6).reshape(2, 3) as '>i2' in Fortran's order. The second has the zip64 records
// of a large archive, because zipfile.ZIP64_LIMIT was set to 10.
const std::string stored_archive = BOOTH_SOURCE_DIR "/tests/runtime/data/numpy/stored.npz";
const std::string deflated_archive = BOOTH_SOURCE_DIR "/tests/runtime/data/numpy/deflated.npz";

Result<Buffer> from_file(const std::string& path, const std::string& column) {
  return make_buffer({FileData{path, column}}, {}, "x", {});
}

TEST(Npz, ReadsWhatNumPyWrote) {
  for (const std::string& path : {stored_archive, deflated_archive}) {
    EXPECT_THAT(values_of(*from_file(path, "x")), ElementsAre(0, 0.5, 1, 1.5, 2, 2.5));
    const Buffer counts = *from_file(path, "Counts");
    EXPECT_EQ(counts.type(), i16);
    EXPECT_THAT(counts.shape(), ElementsAre(2, 3));
    EXPECT_THAT(values_of(counts), ElementsAre(0, 1, 2, 3, 4, 5));
  }
}

TEST(Npz, ListsItsArraysWhenTheNameIsWrongOrMissing) {
  EXPECT_THAT(failure_of(from_file(stored_archive, "")),
              HasSubstr("stored.npz: it has the arrays x, counts; choose one with `column`"));
  EXPECT_THAT(failure_of(from_file(stored_archive, "count")),
              HasSubstr("it has no array count, only x, counts; did you mean counts?"));
}

TEST(Npz, NeverGivesWrongValuesFromADamagedArchive) {
  const ScratchFolder folder;
  const std::vector<Number> values = values_of(*from_file(stored_archive, "x"));
  int wrong_sums = 0;
  for (const std::string& path : {stored_archive, deflated_archive}) {
    const std::string whole = *read_file(path);
    for (size_t at = 0; at < whole.size(); at += 2) {
      std::string bytes = whole;
      bytes[at] ^= 4;
      const Result<Buffer> buffer = from_file(folder.write(fmt::format("{}.npz", at), bytes), "x");
      EXPECT_TRUE(!buffer || values_of(*buffer) == values) << at;
      wrong_sums += failure_of(buffer).ends_with("its CRC is wrong") ? 1 : 0;
    }
    EXPECT_THAT(failure_of(from_file(folder.write("cut.npz", whole.substr(0, 200)), "x")),
                HasSubstr("it is not a .npz file, or it is cut short"));
  }
  EXPECT_GE(wrong_sums, 12);
}

TEST(Saving, KeepsTheErrorNumberAndTheOldFile) {
  const ScratchFolder folder;
  const Buffer buffer = *generated({Kind::iota}, f64, 10000);
  const auto handler = signal(SIGXFSZ, SIG_IGN);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1000, usual.rlim_max};
  for (const char* name : {"x.npy", "x.npz", "x.csv", "x.bin"}) {
    const Path path = folder.write(name, "old");
    setrlimit(RLIMIT_FSIZE, &small);
    const Status saved = save_buffer(buffer, "x", path);
    setrlimit(RLIMIT_FSIZE, &usual);
    EXPECT_EQ(saved.error().number, EFBIG) << name;
    EXPECT_EQ(*read_file(path), "old");
  }
  signal(SIGXFSZ, handler);
}

TEST(Buffers, AndTablesPastTheBudgetAreRefusedWithItsErrorNumber) {
  const ScratchFolder folder;
  const std::string table = folder.path() / "x.csv";
  ASSERT_TRUE(save_buffer(*generated({Kind::iota}, u16, 10000), "x", table));
  EXPECT_EQ(generated({}, f64, 0x1p40).error().number, ENOMEM);
  ASSERT_TRUE(make_buffer({FileData{table}}, u16, "x", {}));
  set_memory_budget(100'000);
  EXPECT_TRUE(generated({}, f64, 10000));
  EXPECT_EQ(generated({}, f64, 20000).error().number, ENOMEM);
  EXPECT_EQ(make_buffer({FileData{table}}, u16, "x", {}).error().number, ENOMEM);
  set_memory_budget(std::nullopt);
}

TEST(Saving, EveryTypeComesBackFromEveryFormat) {
  const ScratchFolder folder;
  for (const ScalarType type : {f16, bf16, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64}) {
    const Number most = type == i64 || type == u64 ? 0x1p63L - 1 : 100;
    const Buffer buffer = *generated({Kind::uniform, 0, most}, type, 600);
    for (const char* name : {"new/x.npy", "x.npz", "x.csv", "x.tsv", "x.bin"}) {
      const std::string path = folder.path() / name;
      ASSERT_TRUE(save_buffer(buffer, "x", path));
      EXPECT_EQ(values_of(*make_buffer({FileData{path}}, type, "x", {})), values_of(buffer))
          << name;
    }
  }
}

TEST(Saving, WritesTheHeaderThatNumPyDoes) {
  const ScratchFolder folder;
  ASSERT_TRUE(save_buffer(*make_buffer({ListedData{{1, 2}}, {{1}, {2}}}, u8, "x", {}), "x",
                          folder.path() / "x.npy"));
  const std::string bytes = *read_file(folder.path() / "x.npy");
  EXPECT_THAT(bytes, HasSubstr("{'descr': '|u1', 'fortran_order': False, 'shape': (1, 2), }"));
  EXPECT_EQ(bytes.substr(127), "\n\1\2");
}

TEST(Tables, ReadTheSameHoweverTheyWereSaved) {
  for (const char* text : {
           "x,value\n1,1.5\n2,-20\n",
           "\xEF\xBB\xBFvalue,x\r\n1.5,1\r\n-20,2",
           "x,value\r1,1.5\r2,-20\r",
           "x;value\n1;1,5\n2;-20\n",
           "sep=;\nx;value\n1;1,500\n2;-2,0E+01\n",
           "x\tvalue\n1\t1,5\n2\t-20\n",
           "\"x\",\"value\"\n\"1\",\"1.5\"\n\"2\",\"-20\"\n",
           "x,value\n1,\"1,5\"\n2,-20\n",
           " x , value \n 1 , 1.5 \n 2 ,\xC2\xA0\u221220\n",
           "Table of x, value\nmade by hand\n\nx,value\n1,1.5\n2,-20\n",
           "Results,,\n,,\nx,value,\n1,1.5,\n,,\n\n2,-20,\n\n",
           "X,VALUE\n1,0.15D+01\n2,-2.0d1\n",
           "# x,value\n1,1.5\n# halfway\n2,-20\n",
           "note,value\n\"a, \"\"b\"\"\nc\",1.5\n5\" disk,-20\n",
           "value\n1,5\n-20\n",
           "Value,value\n7,1.5\n7,-20\n",
       }) {
    const Result<TableColumn> column = parse_column(text, "t.csv", "value");
    ASSERT_TRUE(column) << text << column.error().message;
    EXPECT_THAT(column->values, ElementsAre(1.5, -20)) << text;
  }
}

TEST(Tables, OfOneColumnNeedNoName) {
  for (const char* text :
       {"1.5\n-20\n", "y\n1.5\n-20\n", "Title\n\ny\n1,5\n-20\n", "# y\n1.5\n-20\n"}) {
    EXPECT_THAT(parse_column(text, "t.csv", "")->values, ElementsAre(1.5, -20)) << text;
  }
}

TEST(Tables, AreReadAgainAfterAChangeThatKeepsTheSizeAndTime) {
  const ScratchFolder folder;
  const Path path = folder.write("t.csv", "a\n1\n");
  const auto written = std::filesystem::last_write_time(path);
  EXPECT_THAT(read_column(path, "a")->values, ElementsAre(1));
  EXPECT_FALSE(check_column(path, "b"));
  std::filesystem::last_write_time(folder.write("t.csv", "b\n2\n"), written);
  EXPECT_FALSE(read_column(path, "a"));
  EXPECT_TRUE(check_column(path, "b"));
  EXPECT_THAT(read_column(path, "b")->values, ElementsAre(2));
}

TEST(Tables, KnowTheLineOfEachValue) {
  EXPECT_THAT(
      parse_column("Title\r\n\r\nn,v\r\n\"a\r\nb\",1\r\n\r\nc,2\r\n", "t.csv", "v")->origin->lines,
      ElementsAre(4, 7));
}

TEST(Tables, NameWhatIsWrongOrAmbiguous) {
  const auto refusal = [](std::string_view text, const std::string& column = "v") {
    return failure_of(parse_column(text, "t.csv", column));
  };
  EXPECT_EQ(refusal("x,v\n1,2\n2,\n"), "t.csv:3: row 2: column v is empty");
  EXPECT_EQ(refusal("v\n1\n\"\"\n3\n"), "t.csv:3: row 2: column v is empty");
  EXPECT_EQ(refusal("x,v\n1,n/a\n"), "t.csv:2: row 1: \"n/a\" in column v is not a number");
  EXPECT_EQ(refusal("v,x\n#N/A,1\n"), "t.csv:2: row 1: \"#N/A\" in column v is not a number");
  EXPECT_EQ(refusal("x,v\n1,2,5\n"),
            "t.csv:2: row 1: it has 3 cells, but the header on line 1 has 2");
  EXPECT_EQ(refusal("v,x\n1,\"a\n2,b\n"), "t.csv:2: row 1: a quote is never closed");
  EXPECT_EQ(refusal("x,value\n1,2\n", "valeu"),
            "t.csv has no column valeu, only x, value; did you mean value?");
  EXPECT_EQ(refusal("v,v\n1,2\n"), "t.csv:1: more than one column is called v");
  EXPECT_EQ(refusal("x,y\n1,2\n", ""), "t.csv has the columns x, y; choose one with `column`");
  EXPECT_THAT(refusal("x,v\n1,2\nx,v\n3,4\n"), HasSubstr("t.csv:3: row 2"));
  EXPECT_THAT(refusal("x,v\n1,oops\nx,v\n3,4\n"), HasSubstr("t.csv:2: row 1"));
  EXPECT_THAT(refusal("x,v\n1,\"1,234\"\n"), HasSubstr("may mark decimals or thousands"));
  EXPECT_THAT(refusal("x;v\n0,5;1.234\n"), HasSubstr("the point may mark decimals or thousands"));
  EXPECT_THAT(refusal("x;v\n1;1.234\n2;1,5\n"), HasSubstr("use one decimal mark"));
  EXPECT_THAT(refusal("y\noops\n1\n", ""),
              HasSubstr("may be the header or a cell that is not a number"));
  EXPECT_THAT(refusal("1,2\n3,4\n", ""), HasSubstr("no header to name them"));
  EXPECT_THAT(refusal(std::string_view("\xFF\xFEv\0", 4)), HasSubstr("not UTF-8"));
}

}  // namespace
}  // namespace booth
