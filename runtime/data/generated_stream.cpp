// Each value depends on a key and its index alone, and is made with integer operations, IEEE 754's
// four operations and its square root. So the bits are the same on every machine. Users keep
// results made from them: never change what this file computes.
#include <numbers>

#include "runtime/data/element.h"
#include "runtime/data/value_stream.h"

namespace booth {
namespace {

// The output function of Steele, Lea and Flood's SplitMix64.
uint64_t mix(uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xBF58'476D'1CE4'E5B9;
  bits = (bits ^ bits >> 27) * 0x94D0'49BB'1331'11EB;
  return bits ^ bits >> 31;
}

uint64_t random_bits(uint64_t key, uint64_t counter) {
  return mix(key + (counter + 1) * 0x9E37'79B9'7F4A'7C15);
}

uint64_t key_for(uint64_t seed, std::string_view name) {
  uint64_t key = random_bits(seed, 0);
  for (const unsigned char letter : name) key = random_bits(key, letter);
  return key;
}

// At least 0 and below 1.
double unit_value(uint64_t bits) {
  return static_cast<double>(static_cast<int64_t>(bits >> 11)) * 0x1p-53;
}

// For a normal `value`: log(m 2^k) = k log 2 + 2 atanh((m - 1) / (m + 1)), with m near 1.
double logarithm(double value) {
  const auto bits = std::bit_cast<int64_t>(value);
  const auto exponent =
      static_cast<int32_t>((bits - std::bit_cast<int64_t>(std::numbers::sqrt2 / 2)) >> 52);
  const auto significand = std::bit_cast<double>(bits - (int64_t{exponent} << 52));
  const double ratio = (significand - 1) / (significand + 1);
  const double square = ratio * ratio;
  double series = 0;
#pragma GCC unroll 10
  for (int term = 19; term >= 1; term -= 2) series = series * square + 1.0 / term;
  return exponent * std::numbers::ln2 + 2 * ratio * series;
}

// Taylor's series, for an angle within a quarter turn of 0.
double sine(double angle) {
  const double square = angle * angle;
  double series = 1;
#pragma GCC unroll 10
  for (int term = 20; term >= 2; term -= 2) {
    series = 1 - series * (square * (1.0 / (term * (term + 1))));
  }
  return angle * series;
}

// Box and Muller's method. The sine of half a turn is distributed as the cosine of a whole one.
// Each stage has its own loop, so that the series are vectorized.
Status fill_normal(uint64_t key, ValueBlock& block) {
  std::array<double, ValueBlock::capacity> angles;
  auto& radii = block.values;
  const size_t count = block.count;
  for (size_t at = 0; at < count; ++at) {
    radii[at] = 1 - unit_value(random_bits(key, 2 * (block.first + at)));
    angles[at] = unit_value(random_bits(key, 2 * (block.first + at) + 1)) - 0.5;
  }
  for (size_t at = 0; at < count; ++at) radii[at] = -2 * logarithm(radii[at]);
  for (size_t at = 0; at < count; ++at) angles[at] = sine(std::numbers::pi * angles[at]);
  for (size_t at = 0; at < count; ++at) block.values[at] = std::sqrt(radii[at]) * angles[at];
  return {};
}

template <class ValueAt>
ValueStream stream_from(ValueAt value_at) {
  return [=](ValueBlock& block) -> Status {
    block.has_exact = false;
    if constexpr (std::is_same_v<decltype(value_at(0)), Number>) {
      for (size_t at = 0; at < block.count; ++at) block.set_exact(at, value_at(block.first + at));
    } else {
      const ValueAt local = value_at;
      for (size_t at = 0, first = block.first, count = block.count; at < count; ++at) {
        block.values[at] = local(first + at);
      }
    }
    return {};
  };
}

ValueStream constant_stream(Number value) {
  const auto rounded = static_cast<double>(value);
  if (rounded == value) return stream_from([=](uint64_t) { return rounded; });
  return stream_from([=](uint64_t) { return value; });
}

// Cut to the type's digits, because rounding could make it 1.
ValueStream random_stream(uint64_t key, ScalarType type) {
  const uint64_t kept = ~uint64_t{0} << (64 - float_format(type).digits);
  return stream_from([=](uint64_t index) { return unit_value(random_bits(key, index) & kept); });
}

Result<ValueStream> uniform_stream(const GeneratedData& data, uint64_t key, ScalarType type) {
  std::array<std::byte, 8> element{};
  BOOTH_TRY(store_number(data.low, type, element.data()));
  BOOTH_TRY(store_number(data.high, type, element.data()));
  const auto low = static_cast<double>(data.low), high = static_cast<double>(data.high);
  if (is_float(type)) {
    return stream_from([=](uint64_t index) {
      const double share = unit_value(random_bits(key, index));
      return std::clamp(low * (1 - share) + high * share, low, high);
    });
  }
  const __uint128_t choices = static_cast<__uint128_t>(data.high - data.low) + 1;
  const auto choice = [=](uint64_t index) {
    return static_cast<uint64_t>(random_bits(key, index) * choices >> 64);
  };
  if (bytes_of(type) == 8) {
    return stream_from([=, least = data.low](uint64_t index) { return least + choice(index); });
  }
  return stream_from([=](uint64_t index) { return low + static_cast<double>(choice(index)); });
}

}  // namespace

Result<ValueStream> generated_stream(const GeneratedData& data, ScalarType type, uint64_t job_seed,
                                     std::string_view name) {
  using Kind = GeneratedData::Kind;
  const uint64_t key = data.seed ? key_for(*data.seed, "") : key_for(job_seed, name);
  if (data.kind == Kind::constant) return constant_stream(data.low);
  if (data.kind == Kind::iota) {
    return stream_from(
        [](uint64_t index) { return static_cast<double>(static_cast<int64_t>(index)); });
  }
  if (data.kind == Kind::uniform) return uniform_stream(data, key, type);
  if (!is_float(type)) {
    return error(
        "`random` and `normal` make fractions, which {} cannot hold; use {{uniform: [LOW, HIGH]}}",
        name_of(type));
  }
  if (data.kind == Kind::random) return random_stream(key, type);
  return ValueStream([=](ValueBlock& block) {
    block.has_exact = false;
    return fill_normal(key, block);
  });
}

}  // namespace booth
