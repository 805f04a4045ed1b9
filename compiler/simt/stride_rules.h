#pragma once

#include <cstdint>
#include <optional>

// What integer operations do to values that step evenly from lane to lane. Arithmetic wraps at the
// type's width, and every rule is exact for all lanes, whether or not they are switched on.
namespace booth {

/// Lane `l` holds `base + stride * l`. The base is known only when the kernel runs.
struct Sequence {
  int64_t stride = 0;
  unsigned zeros = 0;  ///< Low bits of the base that are known to be zero.
  std::optional<int64_t>
      constant;  ///< The base, sign-extended, if it is known and the stride is 0.
};

enum class IntegerOperation : uint8_t {
  add,
  subtract,
  multiply,
  shift_left,
  shift_right,
  shift_right_signed,
  bit_and,
  bit_or,
  bit_xor,
  quotient,   ///< Signed or not: the test below admits only operands for which they agree.
  remainder,  ///< Likewise.
  truncate,
  zero_extend,
  sign_extend,
};

/// What must be true of the left operand's lanes for a rule to hold.
struct StrideTest {
  /// Stepping through the lanes carries nothing out of this many low bits; 0 for no such test.
  unsigned carry_bits = 0;
  /// The carry is that of signed overflow; `carry_bits` is then the whole width.
  bool is_signed = false;
  /// The right operand's low `carry_bits` bits are all this bit.
  std::optional<bool> right_low_bits;
  /// The left base is not negative, the right is positive, and all lanes have one quotient.
  bool one_quotient = false;

  bool needed() const { return carry_bits != 0 || one_quotient; }
};

/// If `test` passes, the result is a sequence whose base is the operation applied to the bases.
struct StrideRule {
  Sequence result;
  StrideTest test;
};

struct StrideQuery {
  IntegerOperation operation;
  unsigned bits;         ///< Of the operands; at most 64.
  unsigned result_bits;  ///< Differs from `bits` only for truncation and extension.
  unsigned lanes;
  Sequence left;
  Sequence right;  ///< Has stride 0, except in a sum or difference.
};

/// None if the result is not a sequence, or is unlikely to be one.
std::optional<StrideRule> stride_rule(const StrideQuery& query);

/// The distance from the first lane's value to the last's; saturates.
uint64_t span_of(int64_t stride, unsigned lanes);

}  // namespace booth
