#include "spool/catalog/rows.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "spool/base/spelling.h"

namespace booth {
namespace {

std::vector<uint64_t> shape_of(std::string_view json) {
  std::vector<uint64_t> shape;
  const char* const end = json.data() + json.size();
  for (const char* mark = json.data(); end - mark > 2;) {
    mark = std::from_chars(mark + 1, end, shape.emplace_back()).ptr;
  }
  return shape;
}

/// Looks only among the names that sort next to it, so that a large catalogue costs no more.
Result<std::string> nearest_name(Database& database, const std::string& name) {
  std::vector<std::string> names;
  for (const char* sql : {"SELECT name FROM dataset WHERE name < ?1 ORDER BY name DESC LIMIT 4",
                          "SELECT name FROM dataset WHERE name > ?1 ORDER BY name LIMIT 4"}) {
    BOOTH_TRY(database.run(sql, {name}, [&](Row row) { names.push_back(row[0].text()); }));
  }
  return nearest_spelling(name, names).value_or("");
}

}  // namespace

Dataset dataset_of(Row row) {
  return {.number = row[0].integer(),
          .type = row[1].text(),
          .shape = shape_of(row[2].bytes()),
          .extension = row[3].text(),
          .stamp = row[4].text(),
          .job = row[5].integer(),
          .job_name = row[6].text(),
          .step = row[7].text(),
          .written = row[8].integer()};
}

std::optional<std::string> shape_json(const Dataset& dataset) {
  if (!dataset.is_array()) return std::nullopt;
  std::string json = "[";
  for (const uint64_t extent : dataset.shape) {
    json += fmt::format("{}{}", json.size() > 1 ? "," : "", extent);
  }
  return json + "]";
}

Result<std::optional<Group>> read_group(Database& database, const std::string& name) {
  std::optional<Group> group;
  BOOTH_TRY(database.run(
      "SELECT last, generations, most FROM dataset_group WHERE name = ?1", {name}, [&](Row row) {
        group = Group{row[0].integer(), uint64_t(row[1].integer()), uint32_t(row[2].integer())};
      }));
  return group;
}

Result<std::optional<Dataset>> read_dataset(Database& database, const std::string& name,
                                            int64_t number) {
  static const std::string sql =
      fmt::format("SELECT {} FROM dataset WHERE name = ?1 AND number = ?2", dataset_columns);
  std::optional<Dataset> dataset;
  BOOTH_TRY(database.run(sql, {name, number}, [&](Row row) { dataset = dataset_of(row); }));
  if (!dataset) return dataset;
  BOOTH_TRY(database.run(
      "SELECT file, bytes FROM dataset_piece WHERE name = ?1 AND number = ?2 ORDER BY position",
      {name, number},
      [&](Row row) { dataset->pieces.push_back({row[0].text(), uint64_t(row[1].integer())}); }));
  return dataset;
}

Result<NameView> read_name(Database& database, const DatasetUse& use) {
  NameView view{use.name, use.exclusive};
  std::vector<int64_t> numbers = {0};
  size_t relative = 0;
  if (const std::optional<Group> group = BOOTH_TRY(read_group(database, use.name))) {
    view.is_group = true;
    view.base = group->last;
    view.generations = group->generations;
    numbers.clear();
    // The latest is always there, for messages that say what the group has.
    BOOTH_TRY(
        database.run("SELECT number FROM dataset WHERE name = ?1 ORDER BY number DESC LIMIT ?2",
                     {use.name, std::max(use.depth, 1U)},
                     [&](Row row) { numbers.push_back(row[0].integer()); }));
    relative = numbers.size();
    for (const int64_t number : use.numbers) {
      if (std::ranges::count(numbers, number) == 0) numbers.push_back(number);
    }
  }
  for (size_t index = 0; index < numbers.size(); ++index) {
    std::optional<Dataset> dataset = BOOTH_TRY(read_dataset(database, use.name, numbers[index]));
    if (!dataset) continue;
    view.slots.push_back({*std::move(dataset)});
    if (index < relative) view.slots.back().generation = -int(index);
  }
  if (!view.is_group && view.slots.empty()) {
    view.nearest = BOOTH_TRY(nearest_name(database, use.name));
  }
  return view;
}

Status CatalogWriter::put(const std::string& name, const Dataset& dataset) {
  BOOTH_TRY(remove(name, dataset.number));
  BOOTH_TRY(database_.run(
      R"sql(
      INSERT INTO dataset VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, nullif(?8, 0),
                                  coalesce((SELECT name FROM job WHERE id = ?8), ?9), ?10, ?11))sql",
      {name, dataset.number, dataset.type, shape_json(dataset),
       Value::unless_empty(dataset.extension), dataset.bytes(), dataset.stamp, dataset.job,
       Value::unless_empty(dataset.job_name), Value::unless_empty(dataset.step), dataset.written}));
  size_t position = 0;
  for (const Piece& piece : dataset.pieces) {
    BOOTH_TRY(database_.run("INSERT INTO dataset_piece VALUES (?1, ?2, ?3, ?4, ?5)",
                            {name, dataset.number, position++, piece.file, piece.bytes}));
  }
  if (dataset.number == 0) return {};
  return database_.run(R"sql(
      INSERT INTO dataset_group VALUES (?1, ?2, 1, ?3)
      ON CONFLICT DO UPDATE SET last = max(last, ?2), generations = generations + 1)sql",
                       {name, dataset.number, default_generation_limit});
}

Status CatalogWriter::remove(const std::string& name, int64_t number) {
  if (!BOOTH_TRY(database_.integer("SELECT 1 FROM dataset WHERE name = ?1 AND number = ?2",
                                   {name, number}))) {
    return {};
  }
  BOOTH_TRY(database_.run("SELECT file FROM dataset_piece WHERE name = ?1 AND number = ?2",
                          {name, number}, [&](Row row) { let_go(row[0].text()); }));
  BOOTH_TRY(
      database_.run("DELETE FROM dataset_piece WHERE name = ?1 AND number = ?2", {name, number}));
  BOOTH_TRY(database_.run("DELETE FROM dataset WHERE name = ?1 AND number = ?2", {name, number}));
  return database_.run("UPDATE dataset_group SET generations = generations - 1 WHERE name = ?1",
                       {name});
}

Status CatalogWriter::set_limit(const std::string& name, uint32_t limit) {
  return database_.run(
      "INSERT INTO dataset_group VALUES (?1, 0, 0, ?2) ON CONFLICT DO UPDATE SET most = ?2",
      {name, limit});
}

Result<std::vector<int64_t>> CatalogWriter::roll_off(const std::string& name, uint64_t kept,
                                                     uint64_t most) {
  std::vector<int64_t> numbers;
  const Group group = BOOTH_TRY(read_group(database_, name)).value_or(Group{});
  if (group.generations <= kept) return numbers;
  BOOTH_TRY(database_.run("SELECT number FROM dataset WHERE name = ?1 ORDER BY number LIMIT ?2",
                          {name, std::min(group.generations - kept, most)},
                          [&](Row row) { numbers.push_back(row[0].integer()); }));
  for (const int64_t number : numbers) BOOTH_TRY(remove(name, number));
  return numbers;
}

// Litter is removed in the order in which it arose, so the first file that is still there ends the
// search. Only a sweep clears one that was overlooked.
Status CatalogWriter::forget_removed_litter() {
  const Path folder = store_.home().catalog_folder();
  while (true) {
    std::optional<int64_t> gone;
    BOOTH_TRY(
        database_.run("SELECT id, file FROM dataset_litter ORDER BY id LIMIT 1", {}, [&](Row row) {
          if (access((folder / row[1].bytes()).c_str(), F_OK) != 0) gone = row[0].integer();
        }));
    if (!gone) return {};
    BOOTH_TRY(database_.run("DELETE FROM dataset_litter WHERE id = ?1", {gone}));
  }
}

Result<std::vector<Path>> CatalogWriter::finish() {
  std::vector<Path> unwanted;
  std::ranges::sort(let_go_);
  let_go_.erase(std::unique(let_go_.begin(), let_go_.end()), let_go_.end());
  for (const std::string& file : std::exchange(let_go_, {})) {
    if (BOOTH_TRY(database_.integer(R"sql(
        SELECT EXISTS (SELECT 1 FROM dataset_piece WHERE file = ?1)
            OR EXISTS (SELECT 1 FROM dataset_change WHERE file = ?1))sql",
                                    {file})) == 1) {
      continue;
    }
    if (unwanted.empty()) BOOTH_TRY(forget_removed_litter());
    BOOTH_TRY(database_.run("INSERT INTO dataset_litter (file) VALUES (?1)", {file}));
    unwanted.push_back(store_.home().catalog_folder() / file);
  }
  return unwanted;
}

}  // namespace booth
