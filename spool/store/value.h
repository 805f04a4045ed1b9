#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

namespace booth {

struct Blob {
  std::string_view bytes;
};

/// A value on its way into or out of SQLite. It borrows its text.
struct Value {
  Value() = default;
  Value(std::integral auto number) : held(static_cast<int64_t>(number)) {}
  Value(double number) : held(number) {}
  Value(std::string_view text) : held(text) {}
  Value(const std::string& text) : held(std::string_view(text)) {}
  Value(const char* text) : held(std::string_view(text)) {}
  Value(Blob blob) : held(blob) {}
  template <class T>
  Value(const std::optional<T>& value) : Value(value ? Value(*value) : Value()) {}

  /// Null stands for empty text.
  static Value unless_empty(std::string_view text) { return text.empty() ? Value() : Value(text); }

  bool is_null() const { return held.index() == 0; }
  bool is_number() const { return get<int64_t>() || get<double>(); }

  template <class T>
  std::optional<T> get() const {
    const T* value = std::get_if<T>(&held);
    return value != nullptr ? std::optional(*value) : std::nullopt;
  }

  /// 0 for anything but an integer.
  int64_t integer() const { return get<int64_t>().value_or(0); }

  /// Of text or a blob; otherwise empty.
  std::string_view bytes() const {
    return get<std::string_view>().value_or(get<Blob>().value_or(Blob{}).bytes);
  }
  std::string text() const { return std::string(bytes()); }

  std::variant<std::monostate, int64_t, double, std::string_view, Blob> held;
};

}  // namespace booth
