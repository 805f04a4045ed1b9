#include "runtime/steps/leaf_numbers.h"

#include <algorithm>
#include <cmath>

namespace booth {
namespace {

const std::vector<Formula>& formulas_of(const Leaf& leaf) {
  return std::get<std::vector<Formula>>(leaf.argument->value);
}

bool is_start_of_array(const Leaf& leaf) {
  return leaf.is_whole_variable && leaf.layout->kind == ParameterKind::array &&
         formulas_of(leaf).size() < leaf.layout->components;
}

std::string numbers_text(std::span<const std::byte> bytes, ScalarType type) {
  constexpr size_t most_shown = 32;
  const size_t count = bytes.size() / bytes_of(type);
  std::string text;
  for (size_t index = 0; index < std::min(count, most_shown); ++index) {
    if (index > 0) text += ", ";
    text += number_text(load_number(type, &bytes[index * bytes_of(type)]), type);
  }
  if (count > most_shown) text += fmt::format(" and {} more", count - most_shown);
  return count > 1 ? "[" + text + "]" : text;
}

Status store_bits(const Leaf& leaf, std::span<const std::byte> value, std::span<std::byte> place) {
  const Parameter& field = *leaf.layout;
  const Number number = load_number(*field.type, value.data());
  const Number span = std::ldexp(Number(1), field.bits);
  const Number lowest = is_unsigned(*field.type) ? 0 : -span / 2;
  if (number < lowest || number >= lowest + span) {
    return error("BTH0584E {} does not fit the {} bits of `{}`", number_text(number, *field.type),
                 field.bits, leaf.name);
  }
  for (size_t bit = 0; bit < field.bits; ++bit) {
    const size_t to = field.first_bit + bit;
    const std::byte is_set = value[bit / 8] >> bit % 8 & std::byte{1};
    place[to / 8] = (place[to / 8] & ~(std::byte{1} << to % 8)) | is_set << to % 8;
  }
  return {};
}

}  // namespace

size_t bytes_of_numbers(const Leaf& leaf) {
  return is_start_of_array(leaf) ? formulas_of(leaf).size() * bytes_of(*leaf.layout->type)
                                 : leaf.layout->bytes;
}

Result<std::string> store_numbers(const Leaf& leaf, std::span<std::byte> place,
                                  const DataContext& context) {
  const Parameter& layout = *leaf.layout;
  const ScalarType type = *layout.type;
  const std::vector<Formula>& formulas = formulas_of(leaf);
  const Parameter wanted{
      .name = leaf.name,
      .spelling = layout.spelling,
      .kind = layout.kind,
      .type = type,
      .components = is_start_of_array(leaf) ? uint32_t(formulas.size()) : layout.components,
      .bytes = static_cast<uint32_t>(layout.bits > 0 ? bytes_of(type) : place.size())};
  const std::vector<std::byte> bytes = BOOTH_TRY(scalar_bytes(formulas, wanted, context));
  if (layout.bits > 0) {
    BOOTH_TRY(store_bits(leaf, bytes, place));
  } else {
    std::ranges::copy(bytes, place.begin());
  }
  return numbers_text(bytes, type);
}

}  // namespace booth
