#include "runtime/steps/deliver.h"
#include "spool/base/text.h"

namespace booth {

Status perform(const CopyStep& action, const Step& step, Workspace& work, StepReport& report) {
  const Buffer* const buffer = work.data_context().earlier(action.subject);
  if (buffer == nullptr) {
    return error("BTH0521E step {} left no buffer called {}", action.subject.step,
                 action.subject.argument);
  }
  const auto* const path = std::get_if<std::string>(&action.target);
  std::optional<DatasetReference> dataset;
  if (path == nullptr) dataset = std::get<DatasetReference>(action.target);
  report.end.summary =
      fmt::format("{}: {} to {}", action.subject.text(), counted(buffer->count(), "element"),
                  dataset ? dataset->text() : Path(*path).filename().string());
  return deliver_buffer(*buffer, action.subject.argument, dataset ? "" : *path, dataset, step, work,
                        report);
}

}  // namespace booth
