#pragma once

#include <fmt/core.h>

#include <source_location>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

namespace booth {

/// Why something could not be done, as a sentence for the user: what we were doing, to what, and
/// the cause.
struct Error {
  std::string message;
  int number = 0;  ///< The errno behind it, if any: a full disk or memory is an abend, not RC 12.
};

template <class... Arguments>
Error error(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  return {fmt::format(format, std::forward<Arguments>(arguments)...)};
}

/// "cannot <doing>: <the text of errno>".
Error os_error(std::string_view doing);

/// Reports a bug of our own and aborts. Input must never reach it.
[[noreturn]] void bug(std::string_view what,
                      std::source_location where = std::source_location::current());

/// A value, or the reason that there is none.
template <class T>
class [[nodiscard]] Result {
 public:
  Result() : state_(T{}) {}
  Result(T value) : state_(std::move(value)) {}
  Result(Error failure) : state_(std::move(failure)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() & { return *operator->(); }
  const T& operator*() const& { return *operator->(); }
  T&& operator*() && { return std::move(*operator->()); }
  T* operator->() { return const_cast<T*>(std::as_const(*this).operator->()); }
  const T* operator->() const {
    if (!*this) bug(error().message);
    return std::get_if<0>(&state_);
  }
  const Error& error() const { return std::get<1>(state_); }

 private:
  std::variant<T, Error> state_;
};

/// Success is `return {};`.
using Status = Result<std::monostate>;

}  // namespace booth

/// The value of a Result; on an error, returns it from the enclosing function.
#define BOOTH_TRY(...)                              \
  __extension__({                                   \
    auto booth_result = (__VA_ARGS__);              \
    if (!booth_result) return booth_result.error(); \
    *std::move(booth_result);                       \
  })

/// Stays on in release builds.
#define BOOTH_ASSERT(condition) ((condition) ? void() : ::booth::bug(#condition))
