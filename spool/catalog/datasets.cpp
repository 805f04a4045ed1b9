#include "spool/catalog/datasets.h"

#include <algorithm>
#include <charconv>

#include "spool/base/spelling.h"

namespace booth {
namespace {

constexpr size_t longest_name = 200;
constexpr int64_t farthest_generation = 1'000'000;
constexpr std::string_view name_characters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-@#$";

std::optional<int64_t> whole_number(std::string_view digits) {
  int64_t number = 0;
  const auto [stop, status] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (status != std::errc() || stop != digits.data() + digits.size() || digits.starts_with('-')) {
    return std::nullopt;
  }
  return number;
}

/// `text` runs from after the opening parenthesis.
std::optional<int> relative_generation(std::string text) {
  std::erase(text, ' ');
  if (!text.ends_with(')')) return std::nullopt;
  const bool has_sign = text[0] == '+' || text[0] == '-';
  const std::optional<int64_t> distance =
      whole_number(std::string_view(text).substr(has_sign, text.size() - 1 - has_sign));
  if (!distance || *distance > farthest_generation) return std::nullopt;
  if (!has_sign && *distance != 0) return std::nullopt;
  return text[0] == '-' ? -*distance : *distance;
}

/// Takes a last qualifier such as .G0003V00 off `name`.
std::optional<int64_t> take_absolute_generation(std::string& name) {
  const size_t start = name.rfind(".G");
  if (start == std::string::npos || name.size() < start + 9 || !name.ends_with("V00")) return {};
  const std::optional<int64_t> number =
      whole_number(std::string_view(name).substr(start + 2, name.size() - start - 5));
  if (number) name.resize(start);
  return number;
}

}  // namespace

std::string DatasetReference::text() const {
  if (!generation) return dataset_label(name, number);
  return fmt::format("{}({}{})", name, *generation > 0 ? "+" : "", *generation);
}

std::string dataset_label(std::string_view name, int64_t number) {
  return number == 0 ? std::string(name) : fmt::format("{}.G{:04}V00", name, number);
}

Result<DatasetReference> parse_dataset_name(std::string_view text) {
  const size_t parenthesis = text.find('(');
  DatasetReference reference{upper_case(text.substr(0, parenthesis))};
  std::string& name = reference.name;
  if (parenthesis != std::string_view::npos) {
    reference.generation = relative_generation(std::string(text.substr(parenthesis + 1)));
    if (!reference.generation) {
      return error(
          "`{}` names no generation: write (0) for the latest, (-1) for the one before or (+1) "
          "for a new one",
          text);
    }
  }
  if (const std::optional<int64_t> number = take_absolute_generation(name)) {
    if (reference.generation || *number == 0 || take_absolute_generation(name)) {
      return error("`{}` names no generation: write {}(0) or {}", text, name,
                   dataset_label(name, 1));
    }
    reference.number = *number;
  }
  if (name.empty() || name.size() > longest_name || name.starts_with('.') ||
      name.starts_with('-') || name.ends_with('.') || name.find("..") != std::string::npos ||
      name.find_first_not_of(name_characters) != std::string::npos) {
    return error(
        "`{}` is not a data set's name: that is up to {} letters, digits and _ - @ # $, in parts "
        "joined by dots",
        text, longest_name);
  }
  return reference;
}

void add_use(std::vector<DatasetUse>& uses, const DatasetReference& reference) {
  auto use = std::ranges::lower_bound(uses, reference.name, {}, &DatasetUse::name);
  if (use == uses.end() || use->name != reference.name) use = uses.insert(use, {reference.name});
  use->exclusive = use->exclusive || reference.is_exclusive();
  if (reference.generation && *reference.generation <= 0) {
    use->depth = std::max<uint32_t>(use->depth, 1 - *reference.generation);
  }
  if (reference.number > 0 && std::ranges::count(use->numbers, reference.number) == 0) {
    use->numbers.push_back(reference.number);
  }
}

}  // namespace booth
