#include "runtime/deck/read_data.h"
#include "runtime/deck/read_datasets.h"
#include "runtime/deck/read_verbs.h"

namespace booth {

CopyStep read_copy(const Fields& fields, MemberReader& reader) {
  CopyStep step{reader.buffer(fields["copy"], "`copy`").value_or(BufferName())};
  const DeckValue to = fields.required("to");
  if (!to || to.is(Node::Kind::broken)) return step;
  const Fields target(to.is(Node::Kind::map) ? to : DeckValue(), {"`to`", "path dsn disp limit"},
                      reader.reporter);
  if (target.one_of("path dsn").empty() && to.node->entries.size() != 1) {
    reader.report(to, Mistake::wrong_form, "`to` takes {path: FILE} or {dsn: NAME}");
  }
  if (auto dataset = read_dataset(target, DatasetRole::written, reader)) step.target = *dataset;
  if (const auto path = read_data_path(target["path"], "`path`", reader)) {
    step.target = *path;
    reader.note_saved(target["path"], *path, step.subject.text());
  }
  return step;
}

}  // namespace booth
