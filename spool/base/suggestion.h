#pragma once

#include <span>
#include <string>
#include <string_view>

// How a message offers the spelling that was probably meant.
namespace booth {

/// "did you mean ...?", or nothing for no spelling.
std::string did_you_mean(std::string_view spelling);

/// The same for the candidate that `word` is most likely a slip for; if none is near, `otherwise`.
std::string suggestion(std::string_view word, std::span<const std::string> candidates,
                       std::string otherwise = "");

/// A hint as the end of a sentence: "; did you mean ...?", or nothing.
std::string as_clause(const std::string& hint);

}  // namespace booth
