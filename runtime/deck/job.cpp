#include "runtime/deck/job.h"

namespace booth {

std::string_view Step::verb() const {
  constexpr std::string_view verbs[] = {"compile", "link", "run", "validate",
                                        "exec",    "copy", "loop"};
  const auto* host = std::get_if<HostStep>(&action);
  return host != nullptr && host->script ? "shell" : verbs[action.index()];
}

}  // namespace booth
