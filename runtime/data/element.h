#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "compiler/module/scalar_type.h"

// The twelve element types as C++ types.
namespace booth {

/// A 16-bit float with `Fraction` stored bits. Conversions keep the top of a NaN's payload.
template <int Fraction>
struct SmallFloat {
  static constexpr int least_exponent = 2 - (1 << (14 - Fraction));
  static constexpr uint16_t infinity = 0x7FFF >> Fraction << Fraction;
  static constexpr int dropped = 52 - Fraction;

  SmallFloat() = default;
  explicit SmallFloat(double value) {
    const auto wide = std::bit_cast<uint64_t>(value);
    bits = (wide >> 48 & 0x8000) | rounded_magnitude(wide << 1 >> 1);
  }

  explicit operator double() const {
    const uint64_t magnitude = bits & 0x7FFF;
    double value = 0;
    if (magnitude >> Fraction == 0) {
      constexpr auto step = std::bit_cast<double>(uint64_t{1023 + least_exponent - Fraction} << 52);
      value = static_cast<double>(magnitude) * step;
    } else {
      const uint64_t bias = magnitude >= infinity ? 2047 - (infinity >> Fraction)  //
                                                  : 1022 + least_exponent;
      value = std::bit_cast<double>((magnitude << dropped) + (bias << 52));
    }
    return (bits & 0x8000) != 0 ? -value : value;
  }

  uint16_t bits = 0;

 private:
  static uint16_t rounded_magnitude(uint64_t wide) {
    constexpr uint64_t one = uint64_t{1} << 52;
    const uint64_t fraction = wide % one;
    if (wide > 2047 * one) return infinity | 1 << (Fraction - 1) | fraction >> dropped;
    const int exponent = static_cast<int>(wide >> 52) - 1023;
    const int shift = dropped + std::max(0, least_exponent - exponent);
    if (shift > 54) return 0;
    const uint64_t significand = one | fraction;
    const uint64_t just_under_half = (uint64_t{1} << (shift - 1)) - 1;
    const uint64_t rounded = (significand + just_under_half + (significand >> shift & 1)) >> shift;
    // The significand's leading bit, and any carry out of it, add to the exponent.
    const uint64_t scale = std::max(0, exponent - least_exponent);
    return std::min<uint64_t>((scale << Fraction) + rounded, infinity);
  }
};

using Half = SmallFloat<10>;
using BrainFloat = SmallFloat<7>;

/// Calls `visit` with a zero of the C++ type for `type`.
template <class Visit>
auto with_element_type(ScalarType type, Visit visit) {
  switch (type) {
    case ScalarType::f16: return visit(Half{});
    case ScalarType::bf16: return visit(BrainFloat{});
    case ScalarType::f32: return visit(float{});
    case ScalarType::f64: return visit(double{});
    case ScalarType::i8: return visit(int8_t{});
    case ScalarType::i16: return visit(int16_t{});
    case ScalarType::i32: return visit(int32_t{});
    case ScalarType::i64: return visit(int64_t{});
    case ScalarType::u8: return visit(uint8_t{});
    case ScalarType::u16: return visit(uint16_t{});
    case ScalarType::u32: return visit(uint32_t{});
    case ScalarType::u64: break;
  }
  return visit(uint64_t{});
}

template <class Element>
Element load_element(const std::byte* bytes, size_t index = 0) {
  Element element;
  std::memcpy(&element, bytes + index * sizeof element, sizeof element);
  return element;
}

template <class Element>
void store_element(Element element, std::byte* bytes, size_t index = 0) {
  std::memcpy(bytes + index * sizeof element, &element, sizeof element);
}

struct FloatFormat {
  int digits;          ///< Of the significand, the leading bit included.
  int least_exponent;  ///< Of a normal number.
};

constexpr FloatFormat float_format(ScalarType type) {
  constexpr FloatFormat formats[] = {{11, -14}, {8, -126}, {24, -126}, {53, -1022}};
  return formats[static_cast<size_t>(type)];
}

/// The poison of floats. Its payload fits bf16, so every conversion between floats keeps it.
inline constexpr uint64_t poison_bits = 0x7FFD'A000'0000'0000;

inline double poison_value() { return std::bit_cast<double>(poison_bits); }
inline bool is_poison(double value) {
  return std::bit_cast<uint64_t>(value) << 1 == poison_bits << 1;
}

}  // namespace booth
