#include "runtime/data/input_file.h"
#include "runtime/deck/read_data.h"
#include "runtime/deck/read_datasets.h"
#include "runtime/deck/read_verbs.h"

namespace booth {
namespace {

// Then it may be a file of any kind. So may one that has been reported as missing.
bool is_from_program(const BufferName& subject, const MemberReader& reader) {
  const Scope job;
  const auto* const owner = reader.step_names.find(subject.step, &job, StepNames::Wanted::step);
  return owner == nullptr ||
         std::holds_alternative<HostStep>(reader.steps[owner->steps.first].action);
}

}  // namespace

CopyStep read_copy(const Fields& fields, MemberReader& reader) {
  CopyStep step{reader.buffer(fields["copy"], "`copy`").value_or(BufferName())};
  const DeckValue to = fields.required("to");
  if (!to || to.is(Node::Kind::broken)) return step;
  const Fields target(to.is(Node::Kind::map) ? to : DeckValue(), {"`to`", "path dsn disp limit"},
                      reader.reporter);
  if (target.one_of("path dsn").empty() && to.node->entries.size() != 1) {
    reader.report(
        to, Mistake::wrong_form, "`to` takes {path: FILE} or {dsn: NAME}",
        data_format(to.node->text) ? fmt::format("write {{path: {}}}", to.node->text) : "");
  }
  if (auto dataset = read_dataset(target, DatasetRole::written, reader)) step.target = *dataset;
  if (const auto path = is_from_program(step.subject, reader)
                            ? reader.path(target["path"], "`path`")
                            : read_data_path(target["path"], "`path`", reader)) {
    step.target = *path;
    reader.note_saved(target["path"], *path, step.subject.text());
  }
  return step;
}

}  // namespace booth
