#pragma once

#include "runtime/cli/catalog_command.h"
#include "spool/catalog/by_hand.h"

// Between the user's files and the catalogue.
namespace booth {

Result<Alteration> import_file(Store& store, const DatasetReference& reference, const Path& file,
                               const CatalogArguments& options);

/// Converts as the file's extension asks. Returns what it read.
Result<Dataset> export_file(Store& store, const DatasetReference& reference, const Path& file,
                            const CatalogArguments& options);

}  // namespace booth
