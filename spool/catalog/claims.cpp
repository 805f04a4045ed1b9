#include "spool/catalog/claims.h"

#include <algorithm>

namespace booth {
namespace {

using Action = DatasetChange::Action;

struct NotedChange {
  int64_t id = 0;
  int64_t step = 0;
  DatasetChange change;

  /// The part of the step's name that comes before `mark`; empty if it has none.
  std::string_view before(std::string_view mark) const {
    const size_t end = change.content.step.find(mark);
    return std::string_view(change.content.step).substr(0, end == std::string::npos ? 0 : end);
  }
  std::string_view matrix() const { return before("["); }
  std::string_view instance() const { return before("]."); }
};

void order_by_instance(std::vector<NotedChange>& changes) {
  std::map<std::string, int64_t, std::less<>> places;
  for (NotedChange& noted : changes) {
    noted.step = places.emplace(noted.instance(), noted.step).first->second;
  }
  for (auto first = changes.begin(); first != changes.end();) {
    const auto end = std::find_if(first, changes.end(), [&](const NotedChange& noted) {
      return noted.matrix() != first->matrix();
    });
    std::sort(first, end, [](const NotedChange& one, const NotedChange& other) {
      return std::pair(one.step, one.id) < std::pair(other.step, other.id);
    });
    first = end;
  }
}

/// Appending does not depend on what is there. All else that a step does to a data set may.
bool relies_on(const DatasetChange& change, const Slot& slot) {
  const bool same =
      change.added > 0 ? slot.generation == change.added : change.number == slot.dataset.number;
  return same && change.action != Action::append && change.action != Action::merge &&
         change.action != Action::appended;
}

/// Brings `slot` up to date. False if it is a plain data set that is simply gone.
Result<bool> refresh(Database& database, Slot& slot, NameView& view,
                     std::span<const DatasetChange> changes) {
  const int64_t number = slot.dataset.number;
  const std::optional<Dataset> now = BOOTH_TRY(read_dataset(database, view.name, number));
  if (slot.dataset.stamp == (now ? now->stamp : "")) return now || !slot.obstacle.empty();
  const std::string news =
      fmt::format("{} has been {} since the earlier run", dataset_label(view.name, number),
                  now          ? "written by " + now->writer()
                  : number > 0 ? "rolled off or deleted"
                               : "deleted");
  const bool relied_on = std::ranges::any_of(changes, [&](const DatasetChange& change) {
    return change.name == view.name && relies_on(change, slot);
  });
  if (relied_on || (!now && number > 0)) {
    slot.obstacle =
        fmt::format("BTH0907E {}, so a restart cannot use it; submit the job anew", news);
    view.remarks.push_back("BTH0925W " + news);
    return true;
  }
  view.remarks.push_back(fmt::format("BTH0925W {}; the restart took it as it now is", news));
  if (now) slot.dataset = *now;
  return now.has_value();
}

}  // namespace

Result<Claims> read_claims(Database& database, JobId job, StepsInSight sight) {
  Claims claims;
  std::vector<std::string> records;
  BOOTH_TRY(database.run("SELECT seen, held FROM dataset_claim WHERE job = ?1 ORDER BY name", {job},
                         [&](Row row) {
                           records.push_back(row[0].text());
                           claims.held = claims.held || !row[1].is_null();
                         }));
  for (const std::string& record : std::exchange(records, {})) {
    claims.view.names.push_back(BOOTH_TRY(decode_stored<NameView>(record)));
  }
  if (!claims.held) sight = {};
  std::vector<NotedChange> changes;
  BOOTH_TRY(database.run(R"sql(
      SELECT id, step, change FROM dataset_change WHERE job = ?1 AND step < ?2 UNION ALL
      SELECT id, step, change FROM dataset_change WHERE job = ?1 AND step >= ?3 AND step < ?4
      ORDER BY id)sql",
                         {job, sight.matrix_start, sight.first, sight.end}, [&](Row row) {
                           changes.push_back({row[0].integer(), row[1].integer()});
                           records.push_back(row[2].text());
                         }));
  for (size_t index = 0; index < changes.size(); ++index) {
    changes[index].change = BOOTH_TRY(decode_stored<DatasetChange>(records[index]));
  }
  order_by_instance(changes);
  for (NotedChange& noted : changes) {
    claims.change_ids.push_back(noted.id);
    claims.view.changes.push_back(std::move(noted.change));
  }
  return claims;
}

Status write_claim(Database& database, JobId job, const NameView& view, bool held) {
  const Value how = held ? Value(view.exclusive ? "exclusive" : "shared") : Value();
  return database.run("REPLACE INTO dataset_claim VALUES (?1, ?2, ?3, ?4)",
                      {job, view.name, how, Blob{encode_stored(view)}});
}

Result<NameView> view_for_restart(Database& database, const DatasetUse& use, NameView earlier,
                                  std::span<const DatasetChange> changes) {
  const auto has_change = [&](const auto& wanted) {
    return std::ranges::any_of(changes, [&](const DatasetChange& change) {
      return change.name == use.name && wanted(change.added);
    });
  };
  NameView now = BOOTH_TRY(read_name(database, use));
  // A generation that the earlier run catalogued is made anew if its step runs again.
  std::erase_if(earlier.slots, [&](const Slot& slot) {
    return slot.generation > 0 && !has_change([&](int added) { return added == slot.generation; });
  });
  // With nothing to remember, it sees what has been supplied since.
  if (earlier.slots.empty() && earlier.base == now.base && now.is_group) return now;
  if (earlier.slots.empty() && !has_change([](int) { return true; }) && !earlier.is_group) {
    if (!now.slots.empty()) {
      now.remarks = {fmt::format(
          "BTH0925W {} did not exist in the earlier run; the restart took it as it now is",
          use.name)};
    }
    return now;
  }
  earlier.remarks.clear();
  earlier.exclusive = use.exclusive;
  const bool was_plain = !earlier.is_group && !has_change([](int added) { return added > 0; });
  if (was_plain && earlier.slots.empty()) earlier.slots.emplace_back();
  for (Slot& slot : std::exchange(earlier.slots, {})) {
    if (BOOTH_TRY(refresh(database, slot, earlier, changes))) earlier.slots.push_back(slot);
  }
  // A name that has become the other kind must stop the restart's writes.
  if (now.is_group || !now.slots.empty()) earlier.is_group = now.is_group;
  if (!was_plain && !now.is_group && !now.slots.empty()) earlier.slots.push_back(now.slots[0]);
  return earlier;
}

}  // namespace booth
