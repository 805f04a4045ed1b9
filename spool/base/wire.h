#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <variant>
#include <vector>

#include "spool/base/result.h"

/// Lists the members of a struct that `encode` and `decode` carry. As templates these cost a file
/// nothing until it uses them; `std::tie` took a second in each.
#define BOOTH_FIELDS(...)                                      \
  auto visit_fields(auto visit) { return visit(__VA_ARGS__); } \
  auto visit_fields(auto visit) const { return visit(__VA_ARGS__); }

// A compact binary form for messages between booth's processes. It carries numbers, enums,
// times, strings, vectors, optionals, variants and structs with BOOTH_FIELDS, and no names: a
// stored format must put its own version in front.
namespace booth {
namespace wire {

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <class... T, template <class...> class Template>
inline constexpr bool is_a<Template<T...>, Template> = true;

template <class T>
inline constexpr bool is_plain =
    std::is_arithmetic_v<T> || std::is_enum_v<T> || is_a<T, std::chrono::time_point>;

/// Seven bits to a byte, since most sizes are small.
inline void put_size(std::string& out, uint64_t size) {
  for (; size >= 0x80; size >>= 7) out += static_cast<char>(size | 0x80);
  out += static_cast<char>(size);
}

/// Refuses a size that is more than the bytes that follow it.
inline bool take_size(std::string_view& in, uint64_t& size) {
  size = 0;
  for (int shift = 0; shift < 64 && !in.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(in.front());
    in.remove_prefix(1);
    size |= uint64_t{byte & 0x7Fu} << shift;
    if (byte < 0x80) return size <= in.size();
  }
  return false;
}

template <class T>
void put(std::string& out, const T& value) {
  if constexpr (is_plain<T>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    put_size(out, value.size());
    out += value;
  } else if constexpr (is_a<T, std::vector>) {
    put_size(out, value.size());
    for (const auto& element : value) put(out, element);
  } else if constexpr (is_a<T, std::optional>) {
    put(out, value.has_value());
    if (value) put(out, *value);
  } else if constexpr (is_a<T, std::variant>) {
    put<uint8_t>(out, value.index());
    std::visit([&](const auto& alternative) { put(out, alternative); }, value);
  } else {
    value.visit_fields([&](const auto&... field) { (put(out, field), ...); });
  }
}

template <class T>
bool take(std::string_view& in, T& value) {
  uint8_t tag = 0;
  uint64_t size = 0;
  if constexpr (std::is_same_v<T, bool>) {
    if (!take(in, tag)) return false;
    value = tag != 0;
    return true;
  } else if constexpr (is_plain<T>) {
    if (in.size() < sizeof value) return false;
    in.copy(reinterpret_cast<char*>(&value), sizeof value);
    in.remove_prefix(sizeof value);
    return true;
  } else if constexpr (std::is_same_v<T, std::string>) {
    if (!take_size(in, size)) return false;
    value = in.substr(0, size);
    in.remove_prefix(size);
    return true;
  } else if constexpr (is_a<T, std::vector>) {
    if (!take_size(in, size)) return false;
    while (size-- > 0) {
      if (!take(in, value.emplace_back())) return false;
    }
    return true;
  } else if constexpr (is_a<T, std::optional>) {
    if (!take(in, tag)) return false;
    value.reset();
    return tag == 0 || take(in, value.emplace());
  } else if constexpr (is_a<T, std::variant>) {
    return take(in, tag) && [&]<size_t... Index>(std::index_sequence<Index...>) {
      return ((tag == Index && take(in, value.template emplace<Index>())) || ...);
    }(std::make_index_sequence<std::variant_size_v<T>>());
  } else {
    return value.visit_fields([&](auto&... field) { return (take(in, field) && ...); });
  }
}

}  // namespace wire

template <class T>
std::string encode(const T& value) {
  std::string bytes;
  wire::put(bytes, value);
  return bytes;
}

/// Refuses bytes that are cut short or left over. `what` names them in the error.
template <class T>
Result<T> decode(std::string_view bytes, std::string_view what) {
  T value{};
  if (!wire::take(bytes, value) || !bytes.empty()) return error("{} is damaged", what);
  return value;
}

}  // namespace booth
