#include "spool/catalog/job_catalog.h"

#include <algorithm>

#include "spool/catalog/claims.h"

namespace booth {

Result<CatalogView> open_datasets(Store& store, JobId job, std::span<const DatasetUse> uses,
                                  StepsInSight sight) {
  Database& database = store.database();
  Claims claims = BOOTH_TRY(read_claims(database, job, sight));
  CatalogView& view = claims.view;
  if (claims.held) return std::move(view);
  std::vector<NameView> inherited = std::exchange(view.names, {});
  for (const DatasetUse& use : uses) {
    const auto earlier = std::ranges::lower_bound(inherited, use.name, {}, &NameView::name);
    view.names.push_back(BOOTH_TRY(earlier != inherited.end() && earlier->name == use.name
                                       ? view_for_restart(database, use, *earlier, view.changes)
                                       : read_name(database, use)));
    BOOTH_TRY(write_claim(database, job, view.names.back(), true));
  }
  std::ranges::sort(view.names, {}, &NameView::name);
  return std::move(view);
}

Status note_changes(Store& store, JobId job, size_t step, std::span<const DatasetChange> changes) {
  for (const DatasetChange& change : changes) {
    const std::vector<Piece>& pieces = change.content.pieces;
    BOOTH_TRY(store.database().run("INSERT INTO dataset_change VALUES (NULL, ?1, ?2, ?3, ?4)",
                                   {job, step, pieces.empty() ? Value() : Value(pieces[0].file),
                                    Blob{encode_stored(change)}}));
  }
  return {};
}

Status inherit_datasets(Store& store, JobId job, JobId earlier, std::span<const size_t> steps) {
  Database& database = store.database();
  BOOTH_TRY(database.run(
      "INSERT INTO dataset_claim SELECT ?1, name, NULL, seen FROM dataset_claim WHERE job = ?2",
      {job, earlier}));
  std::string list;
  for (const size_t step : steps) list += fmt::format("{}{}", list.empty() ? "" : ",", step);
  return database.run(R"sql(
      INSERT INTO dataset_change
      SELECT NULL, ?1, step, file, change FROM dataset_change
       WHERE job = ?2 AND step IN (SELECT value FROM json_each(?3)) ORDER BY id)sql",
                      {job, earlier, fmt::format("[{}]", list)});
}

Result<std::vector<Path>> forget_datasets(Store& store, JobId job) {
  CatalogWriter writer(store);
  Database& database = store.database();
  BOOTH_TRY(database.run("SELECT file FROM dataset_change WHERE job = ?1 AND file IS NOT NULL",
                         {job}, [&](Row row) { writer.let_go(row[0].text()); }));
  BOOTH_TRY(database.run("DELETE FROM dataset_change WHERE job = ?1", {job}));
  BOOTH_TRY(database.run("DELETE FROM dataset_claim WHERE job = ?1", {job}));
  return writer.finish();
}

}  // namespace booth
