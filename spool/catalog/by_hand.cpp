#include "spool/catalog/by_hand.h"

#include "spool/catalog/job_catalog.h"
#include "spool/catalog/piece_sync.h"
#include "spool/catalog/sweep.h"

namespace booth {
namespace {

// The scheduler waits for each transaction, and this many take about 5 ms.
constexpr uint64_t generations_at_once = 200;

Result<NameView> look_up(Database& database, const DatasetReference& reference) {
  std::vector<DatasetUse> uses;
  add_use(uses, reference);
  NameView view = BOOTH_TRY(read_name(database, uses[0]));
  const Status fits = check_kind(reference, view.is_group, !view.slots.empty());
  if (!fits) return refusal("{}", fits.error().message);
  return view;
}

/// Runs `work` in a commit of its own, unless a job holds the name.
Status alter(Store& store, const std::string& name,
             const std::function<Status(CatalogWriter&)>& work) {
  return store.commit(
      [&]() -> Status {
        BOOTH_TRY(check_free(store.database(), name, true));
        CatalogWriter writer(store);
        BOOTH_TRY(work(writer));
        BOOTH_TRY(writer.finish());
        return {};
      },
      Durability::synced);
}

/// Removes the oldest generations past the limit, or all of them and the group.
Status shorten(Store& store, const std::string& name, bool entirely, Alteration& done) {
  Database& database = store.database();
  for (bool more = true; more;) {
    const auto batch = [&](CatalogWriter& writer) -> Status {
      const uint32_t kept =
          entirely ? 0 : BOOTH_TRY(read_group(database, name)).value_or(Group{}).limit;
      const std::vector<int64_t> numbers =
          BOOTH_TRY(writer.roll_off(name, kept, generations_at_once));
      done.removed.insert(done.removed.end(), numbers.begin(), numbers.end());
      more = numbers.size() == generations_at_once;
      if (more || !entirely) return {};
      return database.run("DELETE FROM dataset_group WHERE name = ?1", {name});
    };
    BOOTH_TRY(alter(store, name, batch));
    BOOTH_TRY(sweep_catalog(store));
  }
  return {};
}

/// The number that an import is to have.
Result<int64_t> place_for(Database& database, const DatasetReference& reference, bool replace) {
  const NameView view = BOOTH_TRY(look_up(database, reference));
  if (reference.generation > 0) return view.base + *reference.generation;
  const Result<Dataset> found = find_dataset(database, reference);
  if (found && replace) return found->number;
  if (found) {
    return refusal("{} exists, as {} from {}; --replace replaces it",
                   dataset_label(view.name, found->number), found->description(), found->writer());
  }
  if (found.error().number != refused) return found.error();
  if (!reference.generation && (reference.number == 0 || reference.number > view.base)) {
    return reference.number;
  }
  return refusal("{}; '{}(+1)' adds a generation", found.error().message, view.name);
}

}  // namespace

Result<std::optional<Holder>> find_holder(Database& database, const std::string& name) {
  std::optional<Holder> holder;
  BOOTH_TRY(database.run(R"sql(
      SELECT job, (SELECT name FROM job WHERE id = claim.job), held = 'exclusive'
        FROM dataset_claim AS claim WHERE name = ?1 AND held IS NOT NULL LIMIT 1)sql",
                         {name}, [&](Row row) {
                           holder = Holder{row[0].integer(), row[1].text(), row[2].integer() != 0};
                         }));
  return holder;
}

Status check_free(Database& database, const std::string& name, bool exclusive) {
  const std::optional<Holder> holder = BOOTH_TRY(find_holder(database, name));
  if (!holder || !(exclusive || holder->exclusive)) return {};
  return refusal("{0} is held by {1} {2}, which is running; `booth wait {1}` waits for its end",
                 name, job_label(holder->job), holder->job_name);
}

Result<Dataset> find_dataset(Database& database, const DatasetReference& reference) {
  const NameView view = BOOTH_TRY(look_up(database, reference));
  for (const Slot& slot : view.slots) {
    if (slot.is_called(reference)) return slot.dataset;
  }
  return refusal("{} does not exist: {}", reference.text(), view.contents());
}

Result<Alteration> import_dataset(Store& store, const DatasetReference& reference, Dataset content,
                                  const ContentWriter& writer, bool replace) {
  Database& database = store.database();
  BOOTH_TRY(check_free(database, reference.name, true));  // Before a long copy, and again after.
  BOOTH_TRY(place_for(database, reference, replace));
  const auto write_and_commit = [&]() -> Status {
    const ImportTurn turn = *BOOTH_TRY(take_import_turn(store, true));
    uint64_t serial = turn.serial;
    content.pieces = {BOOTH_TRY(write_piece(store.home().catalog_folder(), 0, serial, writer))};
    BOOTH_TRY(sync_pieces(store.home().catalog_folder(), content.pieces));
    content.stamp = content.pieces[0].file;
    content.written = wall_time_now().time_since_epoch().count();
    const auto put = [&](CatalogWriter& catalog) -> Status {
      content.number = BOOTH_TRY(place_for(database, reference, replace));
      BOOTH_TRY(catalog.put(reference.name, content));
      return database.run("UPDATE dataset_imports SET imports = ?1", {serial - 1});
    };
    return alter(store, reference.name, put);
  };
  const Status imported = write_and_commit();
  const Status swept = sweep_catalog(store);
  BOOTH_TRY(imported);
  BOOTH_TRY(swept);
  Alteration done{content};
  // The import stands even if a job takes the name just now; the next generation then rolls off
  // more.
  const Status shortened = shorten(store, reference.name, false, done);
  if (!shortened && shortened.error().number != refused) return shortened.error();
  return done;
}

Result<Alteration> delete_dataset(Store& store, const DatasetReference& reference) {
  Alteration done;
  const auto remove = [&](CatalogWriter& writer) -> Status {
    done.removed = {BOOTH_TRY(find_dataset(store.database(), reference)).number};
    return writer.remove(reference.name, done.removed[0]);
  };
  BOOTH_TRY(alter(store, reference.name, remove));
  BOOTH_TRY(sweep_catalog(store));
  return done;
}

Result<Alteration> delete_group(Store& store, const std::string& name) {
  Alteration done;
  BOOTH_TRY(shorten(store, name, true, done));
  return done;
}

Result<Alteration> limit_group(Store& store, const std::string& name, uint32_t limit) {
  const auto set = [&](CatalogWriter& writer) -> Status {
    BOOTH_TRY(look_up(store.database(), {name, 0}));
    return writer.set_limit(name, limit);
  };
  BOOTH_TRY(alter(store, name, set));
  Alteration done;
  BOOTH_TRY(shorten(store, name, false, done));
  return done;
}

}  // namespace booth
