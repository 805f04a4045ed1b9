#include "runtime/data/expression.h"
#include "runtime/data/input_file.h"
#include "runtime/data/program_file.h"
#include "runtime/steps/deliver.h"
#include "spool/base/text.h"

namespace booth {

Status perform(const CopyStep& action, const Step& step, Workspace& work, StepReport& report) {
  const Buffer* const buffer = work.data_context().earlier(action.subject);
  if (buffer == nullptr) {
    return error("BTH0521E {}", find_earlier(action.subject, {}).error().message);
  }
  const auto* const path = std::get_if<std::string>(&action.target);
  if (path != nullptr && !is_file(*buffer) && !data_format(*path)) {
    return error("BTH0420E {} is an array, so `path` must end in .npy, .npz, .csv, .tsv or .bin",
                 action.subject.text());
  }
  std::optional<DatasetReference> dataset;
  if (path == nullptr) dataset = std::get<DatasetReference>(action.target);
  report.end.summary = fmt::format("{}: {} to {}", action.subject.text(),
                                   counted(buffer->count(), is_file(*buffer) ? "byte" : "element"),
                                   dataset ? dataset->text() : Path(*path).filename().string());
  return deliver_buffer(*buffer, action.subject.argument, dataset ? "" : *path, dataset, step, work,
                        report);
}

}  // namespace booth
