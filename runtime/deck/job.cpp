#include "runtime/deck/job.h"

namespace booth {

std::string_view Step::verb() const {
  constexpr std::string_view verbs[] = {"compile", "link", "run", "validate"};
  return verbs[action.index()];
}

}  // namespace booth
