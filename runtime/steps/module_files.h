#pragma once

#include "runtime/steps/workspace.h"

// Load modules in files and data sets.
namespace booth {

Result<SharedModule> read_module(const StoredModule& stored, const Step& step, Workspace& work,
                                 StepReport& report);

/// Writes the module to `save`, unless that is empty, and stages it as `dataset`, if there is one.
Status store_module(const LoadModule& module, const std::string& save,
                    const std::optional<DatasetReference>& dataset, const Step& step,
                    Workspace& work, StepReport& report);

/// The file's own name, or the data set's.
std::string short_name_of(const StoredModule& stored);

}  // namespace booth
