#include "runtime/steps/deliver.h"

#include "runtime/data/input_file.h"
#include "runtime/data/npy.h"
#include "runtime/data/prefixed.h"
#include "runtime/steps/dataset_content.h"
#include "spool/base/text.h"

namespace booth {
namespace {

/// "NAME(0) = NAME.G0003V00".
std::string label_of(const DatasetReference& reference, const Dataset& dataset) {
  if (!reference.generation || dataset.number == 0) return reference.text();
  return fmt::format("{} = {}", reference.text(), dataset_label(reference.name, dataset.number));
}

Result<Dataset> read_dataset(const DatasetReference& reference, const Step& step, Workspace& work,
                             StepReport& report) {
  Dataset dataset = BOOTH_TRY(work.datasets.read(reference, step.name));
  report.system_messages +=
      fmt::format("BTH0910I {} read: {}, from {}\n", label_of(reference, dataset),
                  dataset.description(), dataset.writer());
  return dataset;
}

Result<Path> private_copy(const DatasetReference& reference, const Dataset& dataset,
                          const std::string& extension, Workspace& work) {
  const Path file = work.datasets.temporary_file(
      work.facilities.scratch_folder, dataset_label(reference.name, dataset.number) + extension);
  BOOTH_TRY(write_copy(dataset, work.datasets.folder(), file));
  return file;
}

Error failure_to(std::string_view verb, const DatasetReference& reference, const Error& cause) {
  return prefixed(cause, "BTH0906E cannot {} {}", verb, reference.text());
}

Status stage(const DatasetReference& reference, const Content& content, const Step& step,
             Workspace& work, StepReport& report) {
  const Dataset staged =
      BOOTH_TRY(work.datasets.write(reference, step.name, content.dataset, content.writer));
  report.system_messages += fmt::format("BTH0911I {} staged for {} until the job ends\n",
                                        staged.description(), reference.text());
  return {};
}

Status stage_buffer(const DatasetReference& reference, const Buffer& buffer,
                    const std::string& name, const Step& step, Workspace& work,
                    StepReport& report) {
  const Result<Content> content = content_of(buffer);
  if (!content) {
    return error("BTH0905E {} cannot go to {}: {}", name, reference.text(),
                 content.error().message);
  }
  return stage(reference, *content, step, work, report);
}

Status save_to_file(const Buffer& buffer, const std::string& name, const std::string& path,
                    StepReport& report) {
  BOOTH_TRY(save_buffer(buffer, name, path));
  report.system_messages += fmt::format("BTH0514I {} saved as {}\n", name, path);
  if (const uint64_t unwritten = count_unwritten(buffer)) {
    const std::string warning = fmt::format("BTH0527W {} was saved with {} never written", name,
                                            counted(unwritten, "element"));
    report.print_message(warning);
    if (report.end.rc && *report.end.rc <= rc_warning) report.end_with(rc_warning, warning);
  }
  return {};
}

}  // namespace

Result<DataDescription> open_description(const DataDescription& description, const Step& step,
                                         Workspace& work, StepReport& report) {
  if (!description.dataset) return description;
  const DatasetReference& reference = *description.dataset;
  if (!std::holds_alternative<CataloguedData>(description.source)) {
    BOOTH_TRY(work.datasets.check(reference, step.name));
    return description;
  }
  const Dataset dataset = BOOTH_TRY(read_dataset(reference, step, work, report));
  Result<DataDescription> opened =
      describe_dataset(description, dataset, work.datasets.folder(), label_of(reference, dataset),
                       [&](const std::string& extension) {
                         return private_copy(reference, dataset, extension, work);
                       });
  if (!opened) return failure_to("read", reference, opened.error());
  return opened;
}

Result<Path> dataset_file(const DatasetReference& reference, const Step& step, Workspace& work,
                          StepReport& report) {
  const Dataset dataset = BOOTH_TRY(read_dataset(reference, step, work, report));
  Result<Path> file =
      private_copy(reference, dataset, dataset.is_array() ? ".npy" : dataset.extension, work);
  if (!file) return failure_to("read", reference, file.error());
  return file;
}

Status deliver_buffer(const Buffer& buffer, const std::string& name, const std::string& save,
                      const std::optional<DatasetReference>& dataset, const Step& step,
                      Workspace& work, StepReport& report) {
  if (!save.empty()) BOOTH_TRY(save_to_file(buffer, name, save, report));
  if (!dataset || dataset->status == DatasetStatus::shr) return {};
  return stage_buffer(*dataset, buffer, name, step, work, report);
}

Status stage_module(const DatasetReference& reference, std::string_view bytes, const Step& step,
                    Workspace& work, StepReport& report) {
  return stage(reference, {{.type = std::string(module_type)}, bytes_writer(bytes)}, step, work,
               report);
}

Status stage_file(const DatasetReference& reference, const Path& file, const Step& step,
                  Workspace& work, StepReport& report) {
  if (data_format(file.string()) != DataFormat::npy) {
    return stage(reference, content_of(file), step, work, report);
  }
  const Result<Buffer> buffer = read_npy(file);
  if (!buffer) return failure_to("write", reference, buffer.error());
  return stage_buffer(reference, *buffer, file.filename(), step, work, report);
}

}  // namespace booth
