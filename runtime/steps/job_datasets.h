#pragma once

#include "runtime/data/description.h"
#include "spool/base/files.h"

namespace booth {

/// A job's side of the catalogue: reads what its view shows, and stages what its steps write.
class JobDatasets {
 public:
  JobDatasets() = default;
  JobDatasets(Path catalog_folder, int64_t job, CatalogView view);

  /// As things stood when the job started.
  bool exists(const DatasetReference& reference) const;

  /// What the step that has just run wants done. Later steps see it from now on.
  std::vector<DatasetChange> take_changes();
  /// Forgets it, for a step that will be tried again.
  void discard_changes();
};

}  // namespace booth
