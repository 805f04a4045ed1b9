#include "compiler/simt/stride_rules.h"

#include <gtest/gtest.h>

#include <bit>

namespace booth {
namespace {

using enum IntegerOperation;

// One lane of an operation on 8 bits; casts give 4 or 16.
std::optional<int> evaluate(IntegerOperation operation, uint8_t a, uint8_t b, bool is_signed) {
  switch (operation) {
    case add: return a + b;
    case subtract: return a - b;
    case multiply: return a * b;
    case shift_left: return b < 8 ? std::optional(a << b) : std::nullopt;
    case shift_right: return b < 8 ? std::optional(a >> b) : std::nullopt;
    case shift_right_signed: return b < 8 ? std::optional(int8_t(a) >> b) : std::nullopt;
    case bit_and: return a & b;
    case bit_or: return a | b;
    case bit_xor: return a ^ b;
    case quotient:
      return b == 0 ? std::nullopt : std::optional(is_signed ? int8_t(a) / int8_t(b) : a / b);
    case remainder:
      return b == 0 ? std::nullopt : std::optional(is_signed ? int8_t(a) % int8_t(b) : a % b);
    case sign_extend: return int8_t(a);
    default: return a;
  }
}

// The test as stride_rules.h words it, lane by lane.
bool passes(const StrideTest& test, int base, int stride, int right, int lanes) {
  const int first = test.is_signed ? int8_t(base) + 128 : base & ((1 << test.carry_bits) - 1);
  const int last = first + stride * (lanes - 1);
  if (test.carry_bits != 0 && (last < 0 || last >> test.carry_bits != 0)) return false;
  const int low = (1 << test.carry_bits) - 1;
  if (test.right_low_bits && (right & low) != (*test.right_low_bits ? low : 0)) return false;
  return !test.one_quotient || (base < 128 && right > 0 && right < 128 &&
                                base / right == (base + stride * (lanes - 1)) / right);
}

unsigned zeros_of(int value) { return std::countr_zero(uint8_t(value)); }

// Returns how many rules applied.
int check_every_case(IntegerOperation operation, int lanes, int stride, bool right_is_known) {
  const bool is_cast = operation >= truncate;
  const unsigned bits = !is_cast ? 8 : operation == truncate ? 4 : 16;
  int applied = 0;
  for (int base = 0; base < 256; ++base) {
    for (int right = 0; right < (is_cast ? 1 : 256); ++right) {
      const Sequence known{0, zeros_of(right),
                           right_is_known ? std::optional(int8_t(right)) : std::nullopt};
      const auto rule =
          stride_rule({operation, 8, bits, unsigned(lanes), {stride, zeros_of(base)}, known});
      const bool is_signed = (base + right) % 2 != 0;
      const std::optional<int> first = evaluate(operation, base, right, is_signed);
      if (!rule || !first || !passes(rule->test, base, stride, right, lanes)) continue;
      ++applied;
      bool agrees = *first % (1 << rule->result.zeros) == 0;
      for (int lane = 1; lane < lanes; ++lane) {
        const int value = *evaluate(operation, base + stride * lane, right, is_signed);
        agrees = agrees && (value - *first - rule->result.stride * lane) % (1 << bits) == 0;
      }
      if (agrees) continue;
      ADD_FAILURE() << "operation " << int(operation) << ", base " << base << ", stride " << stride
                    << ", right " << right << ", " << lanes << " lanes";
      return applied;
    }
  }
  return applied;
}

TEST(StrideRules, HoldForEveryPairOfEightBitOperands) {
  for (int number = 0; number <= int(sign_extend); ++number) {
    int applied = 0;
    for (const int stride : {0, 1, 2, 3, 8, 12, 64, -1, -4, -128}) {
      for (const bool right_is_known : {false, true}) {
        applied += check_every_case(IntegerOperation(number), stride % 2 != 0 ? 8 : 4, stride,
                                    right_is_known);
      }
    }
    EXPECT_GT(applied, 256) << "operation " << number;
  }
}

TEST(StrideRules, AnAlignedIndexNeedsNoTestToBeExtended) {
  EXPECT_FALSE(stride_rule({zero_extend, 32, 64, 8, {1, 3}})->test.needed());
  EXPECT_TRUE(stride_rule({zero_extend, 32, 64, 8, {1, 2}})->test.needed());
}

}  // namespace
}  // namespace booth
