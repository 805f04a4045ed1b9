#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace booth {

/// The element types of buffers and scalar arguments. The numbers are stored in load modules.
enum class ScalarType : uint8_t { f16, bf16, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64 };

inline constexpr std::array<std::string_view, 12> scalar_type_names = {
    "f16", "bf16", "f32", "f64", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"};

constexpr std::string_view name_of(ScalarType type) {
  return scalar_type_names[static_cast<size_t>(type)];
}

constexpr size_t bytes_of(ScalarType type) {
  constexpr std::array<size_t, 12> bytes = {2, 2, 4, 8, 1, 2, 4, 8, 1, 2, 4, 8};
  return bytes[static_cast<size_t>(type)];
}

constexpr bool is_float(ScalarType type) { return type <= ScalarType::f64; }
constexpr bool is_unsigned(ScalarType type) { return type >= ScalarType::u8; }

}  // namespace booth
