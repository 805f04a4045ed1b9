#include "compiler/simt/stride_rules.h"

#include <algorithm>
#include <bit>

namespace booth {
namespace {

using enum IntegerOperation;

int64_t wrapped(uint64_t value, unsigned bits) {
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

bool fits(uint64_t span, unsigned bits) { return std::bit_width(span) <= bits; }

std::optional<unsigned> shift_count(const StrideQuery& query) {
  const auto& count = query.right.constant;
  if (!count || *count < 0 || *count >= query.bits) return std::nullopt;
  return *count;
}

unsigned result_zeros(const StrideQuery& query) {
  const unsigned left = query.left.zeros;
  const unsigned right = query.right.zeros;
  switch (query.operation) {
    case add:
    case subtract:
    case bit_or:
    case bit_xor:
    case remainder: return std::min(left, right);
    case multiply: return left + right;
    case shift_left: return left + shift_count(query).value_or(0);
    case shift_right:
    case shift_right_signed: return left - std::min(left, shift_count(query).value_or(left));
    case bit_and:
      if (query.right.constant && fits(*query.right.constant, left)) return query.bits;
      return std::max(left, right);
    case quotient: return 0;
    case truncate:
    case zero_extend:
    case sign_extend: return left;
  }
  return 0;
}

StrideRule always(int64_t stride) { return {.result = {.stride = stride}}; }

// The rule that holds while no carry leaves the low `bits` bits. An aligned base proves that.
std::optional<StrideRule> without_carry(const StrideQuery& query, int64_t stride, unsigned bits,
                                        bool is_signed = false) {
  const uint64_t span = span_of(query.left.stride, query.lanes);
  const unsigned room = bits - (is_signed ? 1 : 0);
  if (!fits(span, std::min(room, 63U))) return std::nullopt;
  if (query.left.stride > 0 && fits(span, query.left.zeros)) return always(stride);
  return StrideRule{{.stride = stride}, {.carry_bits = bits, .is_signed = is_signed}};
}

std::optional<StrideRule> shifted_right(const StrideQuery& query) {
  const std::optional<unsigned> count = shift_count(query);
  if (!count) return std::nullopt;
  const int64_t stride = query.left.stride;
  if (*count > unsigned(std::countr_zero<uint64_t>(stride))) return without_carry(query, 0, *count);
  return without_carry(query, stride >> *count, query.bits, query.operation == shift_right_signed);
}

// Where the right operand's bits are alike over all that the lanes change, those bits are kept,
// cleared, set or flipped together.
std::optional<StrideRule> bitwise(const StrideQuery& query) {
  const int64_t stride = query.left.stride;
  const auto stride_under = [&](bool ones) -> int64_t {
    if (query.operation == bit_and) return ones ? stride : 0;
    if (query.operation == bit_or) return ones ? 0 : stride;
    return ones ? -static_cast<uint64_t>(stride) : stride;
  };
  if (query.right.constant) {
    const unsigned fixed = std::countr_zero<uint64_t>(stride);
    const auto rest = static_cast<uint64_t>(*query.right.constant >> fixed);
    const bool ones = (rest & 1) != 0;
    const unsigned alike = fixed + (ones ? std::countr_one(rest) : std::countr_zero(rest));
    if (alike >= query.bits) return always(stride_under(ones));
    return without_carry(query, stride_under(ones), alike);
  }
  const unsigned bits = std::bit_width(span_of(stride, query.lanes));
  if (bits == 0 || bits >= query.bits) return std::nullopt;
  if (query.right.zeros >= bits) return without_carry(query, stride_under(false), bits);
  // The likely cases: `i & (n - 1)`, and `i ^ step` for a large step.
  const bool ones = query.operation == bit_and;
  return StrideRule{{.stride = stride_under(ones)}, {.carry_bits = bits, .right_low_bits = ones}};
}

std::optional<StrideRule> divided(const StrideQuery& query) {
  const int64_t stride = query.left.stride;
  const uint64_t span = span_of(stride, query.lanes);
  if (stride < 0 || !fits(span, query.bits - 1)) return std::nullopt;
  if (query.right.constant && *query.right.constant <= int64_t(span)) return std::nullopt;
  return StrideRule{{.stride = query.operation == remainder ? stride : 0},
                    {.carry_bits = query.bits, .is_signed = true, .one_quotient = true}};
}

std::optional<StrideRule> stride_and_test(const StrideQuery& query) {
  const auto left = static_cast<uint64_t>(query.left.stride);
  const auto right = static_cast<uint64_t>(query.right.stride);
  if (left == 0 && right == 0) return always(0);
  if (query.operation == add) return always(left + right);
  if (query.operation == subtract) return always(left - right);
  if (right != 0) return std::nullopt;
  switch (query.operation) {
    case multiply:
      if (!query.right.constant) return std::nullopt;
      return always(left * *query.right.constant);
    case shift_left:
      if (!shift_count(query)) return std::nullopt;
      return always(left << *shift_count(query));
    case shift_right:
    case shift_right_signed: return shifted_right(query);
    case bit_and:
    case bit_or:
    case bit_xor: return bitwise(query);
    case quotient:
    case remainder: return divided(query);
    case truncate: return always(left);
    default: return without_carry(query, left, query.bits, query.operation == sign_extend);
  }
}

}  // namespace

uint64_t span_of(int64_t stride, unsigned lanes) {
  const uint64_t step = stride < 0 ? -static_cast<uint64_t>(stride) : stride;
  uint64_t span = 0;
  return __builtin_mul_overflow(step, lanes - 1, &span) ? UINT64_MAX : span;
}

std::optional<StrideRule> stride_rule(const StrideQuery& query) {
  std::optional<StrideRule> rule = stride_and_test(query);
  if (rule) {
    rule->result.stride = wrapped(rule->result.stride, query.result_bits);
    rule->result.zeros = std::min(result_zeros(query), query.result_bits);
  }
  return rule;
}

}  // namespace booth
