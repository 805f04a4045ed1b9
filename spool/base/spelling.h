#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace booth {

/// ASCII only, as deck names and keywords are.
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);

/// The candidate that `word` is most likely a slip for, whatever the letter case; none if all are
/// far from it.
std::optional<std::string> nearest_spelling(std::string_view word,
                                            std::span<const std::string> candidates);

}  // namespace booth
