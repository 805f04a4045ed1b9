#include "runtime/deck/route.h"

#include <fnmatch.h>

namespace booth {

const Route* find_route(std::span<const Route> routes, std::string_view step,
                        std::string_view output, std::string_view tag) {
  if (routes.empty()) return nullptr;
  const std::string name = std::string(step) + (step.empty() ? "" : ".") + std::string(output);
  const std::string whole_tag(tag);
  for (const Route& route : routes) {
    const auto matches = [&](const std::string& text) {
      return !text.empty() && fnmatch(route.pattern.c_str(), text.c_str(), FNM_CASEFOLD) == 0;
    };
    if (matches(whole_tag) || matches(name)) return &route;
  }
  return nullptr;
}

}  // namespace booth
