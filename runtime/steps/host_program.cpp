#include "runtime/steps/workspace.h"

namespace booth {

Status perform(const HostStep&, const Step&, Workspace&, StepReport&) {
  bug("the reader refuses this verb");
}

}  // namespace booth
