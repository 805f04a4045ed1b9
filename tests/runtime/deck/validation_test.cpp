// Validation as a deck asks for it, with the test in the kernel's place.
#include <gmock/gmock.h>

#include <map>

#include "runtime/data/poison.h"
#include "runtime/deck/deck.h"
#include "runtime/deck/launch.h"
#include "tests/support/scratch_folder.h"

namespace booth {
namespace {

using testing::HasSubstr;

class Validation : public testing::Test {
 protected:
  // Makes the arguments of a step GO, then validates GO.out with the keys in `check`.
  Result<Verdict> try_check(const std::string& arguments, const std::string& check) {
    const Path deck = folder.write("t.job",
                                   "job: T\nsteps:\n- {name: C, compile: {lang: cuda, source: x}}\n"
                                   "- {name: GO, run: k, threads: 1, args: {" +
                                       arguments +
                                       "}}\n"
                                       "- {name: V, validate: GO.out, " +
                                       check + "}\n");
    const Decks decks = Decks::read({deck}, {});
    if (decks.member_count() == 0) return Error{render(decks.diagnostics()[0])};
    const Job job = decks.member(0);
    std::map<std::string, Buffer> buffers;
    const DataContext context{
        .earlier = [&](const BufferName& name) { return &buffers.at(name.argument); },
        .length = [&](const std::string& name) { return buffers.at(name).count(); }};
    for (const Argument& argument : std::get<RunStep>(job.steps[1].action).arguments) {
      buffers.emplace(argument.name,
                      BOOTH_TRY(make_buffer(std::get<DataDescription>(argument.value), {},
                                            argument.name, context)));
    }
    for (const auto& [name, index] : unwritten) poison_element(buffers.at(name), index);
    const auto& step = std::get<ValidateStep>(job.steps[2].action);
    return validate_buffer(buffers.at("out"), step.subject, std::get<DataDescription>(step.expect),
                           step.tolerance, context);
  }

  bool passes(const std::string& out, const std::string& check) {
    return try_check("out: {" + out + "}", check)->passed;
  }
  std::string summary(const std::string& out, const std::string& check) {
    return try_check("out: {" + out + "}", check)->summary;
  }

  ScratchFolder folder;
  std::vector<std::pair<std::string, uint64_t>> unwritten;
};

TEST_F(Validation, ReportsTheFirstAndWorstWithTheirRows) {
  const std::string table = folder.write("r.csv", "Title\n\nx,value\n1,1\n2,2.5\n\n3,8\n4,0\n");
  const Verdict verdict =
      *try_check("out: {type: f32, shape: [2, 2], values: [1, 2, 4, 0]}",
                 "expect: {path: r.csv, column: value}, tolerance: {abs: 0.25, rel: 0.01}");
  const std::string first = "element 1 (row 2, " + table + ":5) at [0, 1]: got 2, expected 2.5";
  EXPECT_EQ(verdict.report, "FAILED GO.out: 2 of 4 elements mismatched; the first is " + first +
                                "\n"
                                "  reference       " +
                                table +
                                ", column value\n"
                                "  tolerance       abs 0.25 or rel 0.01 (f32)\n"
                                "  mismatches      2 of 4\n"
                                "  first           " +
                                first +
                                "\n"
                                "  worst           element 2 (row 3, " +
                                table +
                                ":7) at [1, 0]: got 4, expected 8\n"
                                "  largest errors  abs 4 at 2, rel 0.5 at 2, ulp 4.19e+06 at 2\n"
                                "  zeros pass      1 of 4\n");
  EXPECT_FALSE(verdict.passed);
  EXPECT_EQ(verdict.mismatches, 2);
  EXPECT_EQ(verdict.max_ulp, 0x1p22);
}

TEST_F(Validation, FloatsGetFourUlpOfTheirOwnTypeAndIntegersNone) {
  for (const auto& [type, digits] : {std::pair("f16", 10), {"bf16", 7}, {"f32", 23}, {"f64", 52}}) {
    EXPECT_TRUE(
        passes(fmt::format("type: {}, values: [1 + 4 * 2**-{}]", type, digits), "expect: 1"));
    EXPECT_FALSE(
        passes(fmt::format("type: {}, values: [1 + 5 * 2**-{}]", type, digits), "expect: 1"));
  }
  EXPECT_TRUE(passes("type: f32, values: [1, 4 * 2**-149]", "expect: [1, 0]"));
  EXPECT_FALSE(passes("type: f32, values: [1, 5 * 2**-149]", "expect: [1, 0]"));
  EXPECT_FALSE(passes("type: i32, values: [1001]", "expect: 1000"));
  EXPECT_FALSE(passes("type: i32, values: [2]", "expect: 2.25"));
  EXPECT_TRUE(passes("type: i32, values: [1001]", "expect: 1000, tolerance: {ulp: 1}"));
}

TEST_F(Validation, AnyOneBoundSufficesAndReplacesTheDefault) {
  EXPECT_TRUE(passes("type: f64, values: [0.001, 1001]",
                     "expect: [0, 1000], tolerance: {abs: 0.01, rel: 0.01}"));
  EXPECT_FALSE(
      passes("type: f64, values: [0.001, 1001]", "expect: [0, 1000], tolerance: {abs: 0.01}"));
  EXPECT_FALSE(
      passes("type: f64, values: [0.001, 1001]", "expect: [0, 1000], tolerance: {rel: 0.01}"));
  EXPECT_FALSE(passes("type: f32, values: [0.1]", "expect: 0.1, tolerance: {abs: 0}"));
  EXPECT_TRUE(passes("type: f32, values: [0.1]",
                     "expect: {values: [0.1], type: f32}, tolerance: {abs: 0}"));
}

TEST_F(Validation, NanMatchesOnlyNanAndAnInfinityOnlyItself) {
  const std::string wide = ", tolerance: {abs: 1e300}";
  EXPECT_TRUE(passes("type: f32, values: [nan, inf, -inf]", "expect: [.nan, .inf, -.inf]"));
  EXPECT_FALSE(passes("type: f32, values: [nan, inf]", "expect: [1, inf]" + wide));
  EXPECT_FALSE(passes("type: f32, values: [1, inf]", "expect: [nan, inf]" + wide));
  EXPECT_FALSE(passes("type: f32, values: [inf]", "expect: -inf" + wide));
  EXPECT_FALSE(passes("type: f32, values: [inf]", "expect: 1e39"));
  EXPECT_FALSE(passes("type: f64, values: [inf]", "expect: 1e400"));
  EXPECT_FALSE(passes("type: f64, values: [1e308]", "expect: inf, tolerance: {rel: 0.9}"));
}

TEST_F(Validation, PoisonMatchesNothingNotEvenItself) {
  for (const std::string_view type : scalar_type_names) {
    const std::string out = fmt::format("type: {}, shape: 3", type);
    EXPECT_FALSE(passes(out, "expect: nan")) << type;
    EXPECT_THAT(summary(out, "expect: {from: GO.out}"), HasSubstr("(3 never written)")) << type;
  }
  EXPECT_FALSE(passes("type: u8, shape: 3", "expect: 0xA5"));
  EXPECT_TRUE(passes("type: u8, shape: 3, init: 0xA5", "expect: 0xA5"));
}

TEST_F(Validation, AReferenceMadeFromPoisonIsPoison) {
  unwritten = {{"x", 1}};
  for (const std::string type : {"f32", "i32"}) {
    const std::string arguments =
        "out: {type: f32, values: [1, 1]}, x: {type: " + type + ", values: [1, 1]}";
    EXPECT_FALSE(try_check(arguments, "expect: 'fmax(GO.x, 1)'")->passed);
    EXPECT_FALSE(try_check(arguments, "expect: 'GO.x[1] != 5'")->passed);
    EXPECT_TRUE(try_check(arguments, "expect: 'where(i == 0, GO.x, 1)'")->passed);
  }
}

TEST_F(Validation, OutliersExcuseTheirShareButNeverPoisonOrNan) {
  const std::string check = "expect: 1, tolerance: {outliers: 0.29}";
  EXPECT_TRUE(passes("type: i32, shape: 100, expr: 1 + (i < 29)", check));
  EXPECT_FALSE(passes("type: i32, shape: 100, expr: 1 + (i < 30)", check));
  EXPECT_FALSE(passes("type: f32, shape: 100, expr: 'where(i == 7, nan, 1)'", check));
  unwritten = {{"out", 99}};
  EXPECT_FALSE(passes("type: i32, shape: 100, init: ones", check));
  EXPECT_FALSE(passes("type: f32, shape: 100, init: ones", check));
}

TEST_F(Validation, OtherLengthsAndNoElementsFail) {
  const std::string ones = "type: f32, shape: 3, init: ones";
  EXPECT_EQ(summary(ones, "expect: [1]"),
            "GO.out: lengths differ: it has 3 elements, but the reference has 1");
  EXPECT_FALSE(passes(ones, "expect: [1, 1, 1, 1]"));
  EXPECT_FALSE(passes(ones, "expect: {shape: 2, init: ones}"));
  EXPECT_FALSE(passes(ones, "expect: {shape: 3, values: [1, 1, 1, 1]}"));
  for (const char* check :
       {"expect: GO.x", "expect: GO.out * GO.x", "expect: {shape: 3, expr: GO.x}"}) {
    EXPECT_THAT(try_check("out: {" + ones + "}, x: {type: f32, values: [1]}", check)->summary,
                HasSubstr("lengths differ"));
  }
  EXPECT_EQ(summary("type: f32, shape: 0", "expect: 0"),
            "GO.out: it has no elements, so nothing was checked");
}

TEST_F(Validation, ACheckThatZerosWouldPassFails) {
  const std::string out = "type: f32, values: [0, 0, 0, 0.5]",
                    expect = "expect: [0, 0, 0, 0.5], tolerance: ";
  EXPECT_EQ(summary(out, expect + "{abs: 0.5}"),
            "GO.out: the tolerance is so wide that all zeros would pass");
  EXPECT_FALSE(passes(out, expect + "{rel: 1}"));
  EXPECT_FALSE(passes(out, expect + "{ulp: 1e8}"));
  EXPECT_FALSE(passes(out, expect + "{outliers: 0.25}"));
  EXPECT_TRUE(passes(out, expect + "{abs: 0.49, outliers: 0.24}"));
  EXPECT_TRUE(passes("type: f32, values: [0, 1e-9]", "expect: 0, tolerance: {abs: 1}"));
}

TEST_F(Validation, SixtyFourBitIntegersAreComparedInFull) {
  folder.write("r.csv", "v\n9007199254740993\n");
  for (const char* check :
       {"expect: 9007199254740993", "expect: 2**53 + 1", "expect: [0x20000000000001]",
        "expect: {path: r.csv}", "expect: {from: GO.x}", "expect: GO.x + i", "expect: 'GO.x[0]'",
        "expect: (GO.x - 3) / 2 * 2 + 3", "expect: (i + 3) * 3002399751580331"}) {
    const std::string x = "x: {type: i64, values: [9007199254740993]}, ";
    EXPECT_TRUE(try_check(x + "out: {type: u64, values: [9007199254740993]}", check)->passed)
        << check;
    EXPECT_FALSE(try_check(x + "out: {type: u64, values: [9007199254740992]}", check)->passed)
        << check;
  }
}

TEST_F(Validation, ExpressionsSpanBlocksAndMayIndex) {
  const std::string arguments =
      "x: {type: f64, shape: 1301, init: iota}, out: {type: i32, shape: len(x), expr: 1300 - i}";
  EXPECT_TRUE(try_check(arguments, "expect: 'GO.x[len(GO.x) - 1 - i]'")->passed);
  EXPECT_TRUE(try_check(arguments, "expect: 'i == 0 ? 1300 : 1299 - GO.x[i - 1]'")->passed);
  EXPECT_EQ(try_check(arguments, "expect: 1300 - GO.x + (i == 1300)")->mismatches, 1);
  EXPECT_EQ(try_check(arguments, "expect: 'GO.x[i + 1]'").error().message,
            "BTH0430E cannot validate GO.out: at i = 1300, GO.x has no element 1301: it has 1301 "
            "elements");
  EXPECT_TRUE(
      passes("type: f16, shape: 900, init: normal", "expect: {init: normal}, tolerance: {ulp: 0}"));
}

TEST_F(Validation, BoundsThatCouldHideAFaultAreDeckErrors) {
  for (const char* tolerance :
       {"{abs: -1}", "{rel: nan}", "{ulp: inf}", "{outliers: 1}", "{outliers: -0.1}"}) {
    EXPECT_THAT(try_check("out: {shape: 1}", std::string("expect: 1, tolerance: ") + tolerance)
                    .error()
                    .message,
                HasSubstr("BTH0205E"));
  }
  EXPECT_THAT(try_check("out: {shape: 1}", "expect: 1, tolerance: 1e-3").error().message,
              HasSubstr("BTH0204E"));
  EXPECT_THAT(try_check("out: {shape: 1}", "expect: {shape: 1}").error().message,
              HasSubstr("BTH0203E"));
}

TEST_F(Validation, BitwiseOperatorsAreExactOnAllIntegers) {
  EXPECT_TRUE(passes("type: i32, values: [1, 0, 3, 2]", "expect: 'xor(i, 1)'"));
  EXPECT_TRUE(passes("type: i32, values: [8, 11, 10, 9]", "expect: '-i & 3 | 1 << 3'"));
  EXPECT_TRUE(passes("type: i32, values: [1, 0, 1, 0]", "expect: 'i & 1 == 0'"));
  EXPECT_TRUE(passes("type: u64, values: [0xFFFFFFFFFFFFFFF0, 0xFFFFFFFFFFFFFFF1]",
                     "expect: '0xFFFFFFFFFFFFFFFF & -16 | i'"));
  EXPECT_TRUE(passes("type: i64, values: [1, 0]", "expect: '0x7FFFFFFFFFFFFFFF - i & 1'"));
  EXPECT_FALSE(passes("type: i32, values: [1]", "expect: '1.5 & 1'"));
}

TEST_F(Validation, ShowsEnoughDigitsToTellTheValuesApart) {
  EXPECT_THAT(summary("type: f32, values: [0.1]", "expect: 0.1, tolerance: {abs: 0}"),
              HasSubstr("got 0.10000000149011612, expected 0.1"));
}

TEST_F(Validation, NeverTakesARowOfDataForTheHeader) {
  folder.write("r.csv", "5,0\n6,1\n7,2\n");
  for (const std::string column : {"0", "1"}) {
    const Result<Verdict> verdict = try_check("out: {type: i32, values: [1, 2]}",
                                              "expect: {path: r.csv, column: " + column + "}");
    ASSERT_FALSE(verdict);
    EXPECT_THAT(verdict.error().message, HasSubstr("has no header row that names the column"));
  }
  folder.write("named.csv", "n,0,1\n5,1,3\n6,2,4\n");
  EXPECT_TRUE(passes("type: i32, values: [3, 4]", "expect: {path: named.csv, column: 1}"));
}

TEST(TextValidation, NeedsEveryPartAndPattern) {
  const std::string text = "start\nsum = 42\n" + std::string(1 << 20, 'a');
  EXPECT_TRUE(
      validate_text(text, "GO.SYSPRINT", {{"sum = 4"}, {R"(^sum = \d+$)", "^(a|b)+$"}})->passed);
  EXPECT_EQ(validate_text(text, "GO.SYSPRINT", {{"start"}, {"^um"}})->summary,
            "GO.SYSPRINT: nothing in it matches \"^um\"");
  EXPECT_FALSE(validate_text(text, "GO.SYSPRINT", {{"s.m"}})->passed);
  EXPECT_FALSE(check_pattern("(open"));
}

}  // namespace
}  // namespace booth
