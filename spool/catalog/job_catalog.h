#pragma once

#include <span>

#include "spool/catalog/catalog_view.h"
#include "spool/store/store.h"

// What the scheduler does to the catalogue for a job that names data sets. Call each inside a
// commit. The scheduler sees to it that jobs whose uses clash never run at once.
namespace booth {

/// The steps whose changes matter to an instance of a call matrix: those before the matrix, and its
/// own. By default, all.
struct StepsInSight {
  uint32_t matrix_start = 0;
  uint32_t first = 0;
  uint32_t end = UINT32_MAX;
};

/// The first call for a job fixes its generation numbers, and keeps `booth catalog` off those
/// names until the job is settled. Any call gives the view with the changes noted so far.
Result<CatalogView> open_datasets(Store& store, JobId job, std::span<const DatasetUse> uses,
                                  StepsInSight sight = {});

/// `step` counts from 0.
Status note_changes(Store& store, JobId job, size_t step, std::span<const DatasetChange> changes);

struct Settlement {
  std::vector<std::string> messages;  ///< Lines for the job log, with their numbers.
  std::vector<Path> unwanted;         ///< Files to remove once the commit is synced.
  /// Why the changes of a job that succeeded cannot be made. It was settled as failed, and must end
  /// so. The line is among `messages` too.
  std::string failure;
};

/// Applies the normal or the abnormal dispositions. What a restart would need is kept if
/// `restartable`. Harmless for a job that never opened its data sets.
Result<Settlement> settle_datasets(Store& store, JobId job, bool succeeded, bool restartable);

/// Gives `job`, a restart of `earlier`, its generation numbers and the changes of the steps that
/// it will not run again.
Status inherit_datasets(Store& store, JobId job, JobId earlier, std::span<const size_t> steps);

/// For a job that is being purged. Returns the files to remove once the commit is synced.
Result<std::vector<Path>> forget_datasets(Store& store, JobId job);

/// Removes the files that a dead process meant to. Call it outside a commit. Its cost does not
/// depend on the size of the catalogue.
Status sweep_catalog(Store& store);

}  // namespace booth
