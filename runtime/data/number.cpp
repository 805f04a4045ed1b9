#include "runtime/data/number.h"

#include <charconv>

#include "runtime/data/element.h"

namespace booth {
namespace {

template <class Value, class... Format>
std::optional<Value> parse_all(std::string_view text, Format... format) {
  Value value{};
  const auto [stop, status] =
      std::from_chars(text.data(), text.data() + text.size(), value, format...);
  if (stop != text.data() + text.size() || status != std::errc()) return std::nullopt;
  return value;
}

// For long double, libstdc++ 12 may call strlen on its input, so it gets a copy with an end.
std::optional<Number> parse_wide(std::string_view text,
                                 std::chars_format format = std::chars_format::general) {
  return parse_all<Number>(std::string(text), format);
}

// Whether the digits that a double drops could matter: to a 64-bit integer, or because the double
// may lie exactly halfway between two values of a narrower float.
bool needs_more_digits(double value, std::string_view text) {
  constexpr size_t digits_always_kept = 7;
  if (text.size() <= digits_always_kept || !std::isfinite(value)) return false;
  return (value >= exact_double_limit && value <= 0x1p64) ||
         std::bit_cast<uint64_t>(value) % (1 << 28) == 0;
}

std::optional<Number> parse_magnitude(std::string_view text) {
  if (text.empty() || text[0] == '-' || text.back() == ')') return std::nullopt;
  if (text.starts_with("0x") || text.starts_with("0X")) {
    text.remove_prefix(2);
    if (text.empty() || (std::isxdigit(text[0] & 0xFF) == 0 && text[0] != '.')) return std::nullopt;
    return parse_wide(text, std::chars_format::hex);
  }
  if (const auto value = parse_all<double>(text)) {
    if (!needs_more_digits(*value, text)) return *value;
    const Number precise = parse_wide(text).value_or(*value);
    return static_cast<double>(precise) == *value ? precise : *value;
  }
  if (const size_t letter = text.find_first_of("dD"); letter != std::string_view::npos) {
    if (text.find_first_of("dD", letter + 1) != std::string_view::npos) return std::nullopt;
    std::string with_e(text);
    with_e[letter] = 'e';
    return parse_magnitude(with_e);
  }
  // Past a double's range. Whoever stores it will refuse the overflow or round the underflow.
  return parse_wide(text);
}

// Rounding to odd first makes the second rounding, to a narrower float, the correct one.
double rounded_to_odd(Number value) {
  const auto nearest = static_cast<double>(value);
  if (!std::isfinite(nearest) || nearest == value || std::bit_cast<uint64_t>(nearest) % 2 == 1) {
    return nearest;
  }
  return std::nextafter(nearest, value > nearest ? HUGE_VAL : -HUGE_VAL);
}

template <class Element>
Status store_integer(Number value, ScalarType type, std::byte* element) {
  using Limits = std::numeric_limits<Element>;
  if (!is_whole(value)) {
    return error("{} is not a whole number, as {} needs", number_text(value), name_of(type));
  }
  if (value < Limits::min() || value > Limits::max()) {
    return error("{} is outside the range of {}, {} to {}", number_text(value), name_of(type),
                 +Limits::min(), +Limits::max());
  }
  store_element(static_cast<Element>(value), element);
  return {};
}

template <class Element>
Status store_float(Number value, ScalarType type, std::byte* element) {
  const auto rounded = std::is_same_v<Element, double> ? Element(static_cast<double>(value))
                                                       : Element(rounded_to_odd(value));
  if (std::isinf(static_cast<double>(rounded)) && !std::isinf(value)) {
    return error("{} is too large for {}", number_text(value), name_of(type));
  }
  store_element(rounded, element);
  return {};
}

}  // namespace

std::optional<Number> parse_number(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const std::optional<Number> magnitude = parse_magnitude(text);
  return magnitude && negative ? -*magnitude : magnitude;
}

std::string number_text(Number value, ScalarType type) {
  if (std::isnan(value)) return "nan";
  const auto wide = static_cast<double>(value);
  if (is_float(type) && type != ScalarType::f64) return fmt::format("{}", static_cast<float>(wide));
  if (value != 0 && is_whole(value) && std::abs(value) < 0x1p64L) {
    return fmt::format("{}{}", value < 0 ? "-" : "", static_cast<uint64_t>(std::abs(value)));
  }
  if (wide == value) return fmt::format("{}", wide);
  for (int digits = 15;; ++digits) {
    std::string text = fmt::format("{:.{}g}", value, digits);
    if (digits == std::numeric_limits<Number>::max_digits10 || parse_wide(text) == value) {
      return text;
    }
  }
}

bool is_whole(Number value) { return std::isfinite(value) && std::rint(value) == value; }

Number load_number(ScalarType type, const std::byte* element) {
  return with_element_type(type, [&]<class Element>(Element) -> Number {
    using Wide = std::conditional_t<std::is_integral_v<Element>, Number, double>;
    return static_cast<Wide>(load_element<Element>(element));
  });
}

Status store_number(Number value, ScalarType type, std::byte* element) {
  return with_element_type(type, [&]<class Element>(Element) {
    if constexpr (std::is_integral_v<Element>) {
      return store_integer<Element>(value, type, element);
    } else {
      return store_float<Element>(value, type, element);
    }
  });
}

}  // namespace booth
