#include "spool/base/suggestion.h"

#include "spool/base/spelling.h"

namespace booth {

std::string did_you_mean(std::string_view spelling) {
  return spelling.empty() ? "" : "did you mean " + std::string(spelling) + "?";
}

std::string suggestion(std::string_view word, std::span<const std::string> candidates,
                       std::string otherwise) {
  const std::optional<std::string> nearest = nearest_spelling(word, candidates);
  return nearest ? did_you_mean(*nearest) : std::move(otherwise);
}

std::string as_clause(const std::string& hint) { return hint.empty() ? "" : "; " + hint; }

}  // namespace booth
