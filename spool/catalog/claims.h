#pragma once

#include "spool/catalog/job_catalog.h"
#include "spool/catalog/rows.h"

// What the spool remembers of one job's dealings with the catalogue.
namespace booth {

struct Claims {
  CatalogView view;
  std::vector<int64_t> change_ids;  ///< One for each of the view's changes.
  bool held = false;                ///< Whether the job has opened its data sets and not ended.
};

/// Changes come in the order in which they were made, but those of a call matrix by instance, so
/// that the outcome does not depend on which ran first. `sight` counts only once they are held.
Result<Claims> read_claims(Database& database, JobId job, StepsInSight sight = {});

Status write_claim(Database& database, JobId job, const NameView& view, bool held);

/// What a restart sees of a name: `earlier` is what the job that it repeats saw, and `changes` are
/// those of the steps that do not run again. Its remarks say what has happened since.
Result<NameView> view_for_restart(Database& database, const DatasetUse& use, NameView earlier,
                                  std::span<const DatasetChange> changes);

}  // namespace booth
