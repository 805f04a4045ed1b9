#pragma once

#include "runtime/steps/workspace.h"

// How verbs read data sets and give their results to files and the catalogue. Each function adds
// its lines to the report's system messages. Nothing is catalogued before the job ends.
namespace booth {

/// The description, ready for make_buffer or validate_buffer. Call it before the step's work for an
/// output too: it refuses a data set whose status does not fit what there is.
Result<DataDescription> open_description(const DataDescription& description, const Step& step,
                                         Workspace& work, StepReport& report);

/// A private copy, which is removed when the step is over. An array comes as `.npy`, and anything
/// else as it was stored, with its extension.
Result<Path> dataset_file(const DatasetReference& reference, const Step& step, Workspace& work,
                          StepReport& report);

/// Whether deliver_buffer has anything to do.
inline bool is_delivered(const DataDescription& description) {
  return !description.save.empty() ||
         (description.dataset && description.dataset->status != DatasetStatus::shr);
}

/// Writes the finished buffer `name` to `save`, unless that is empty, and stages it as `dataset`,
/// unless that is only read. Elements never written are RC 4 in a file, and refused in a data set.
Status deliver_buffer(const Buffer& buffer, const std::string& name, const std::string& save,
                      const std::optional<DatasetReference>& dataset, const Step& step,
                      Workspace& work, StepReport& report);

inline Status deliver_buffer(const Buffer& buffer, const std::string& name,
                             const DataDescription& description, const Step& step, Workspace& work,
                             StepReport& report) {
  return deliver_buffer(buffer, name, description.save, description.dataset, step, work, report);
}

/// `bytes` are those of a saved load module.
Status stage_module(const DatasetReference& reference, std::string_view bytes, const Step& step,
                    Workspace& work, StepReport& report);

/// Copies a file. A `.npy` becomes an array, and any other keeps its bytes and its extension.
Status stage_file(const DatasetReference& reference, const Path& file, const Step& step,
                  Workspace& work, StepReport& report);

}  // namespace booth
