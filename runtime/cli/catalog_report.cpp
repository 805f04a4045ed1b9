#include "runtime/cli/catalog_report.h"

#include <array>
#include <ctime>

#include "runtime/cli/terminal.h"
#include "runtime/steps/dataset_content.h"
#include "spool/base/spelling.h"
#include "spool/base/text.h"
#include "spool/report/formats.h"
#include "spool/report/job_text.h"
#include "spool/store/reading.h"

namespace booth {
namespace {

constexpr uint64_t values_shown = 8;

using DatasetVisitor = std::function<void(const std::string& name, const Dataset&)>;

/// `rest` is the query from its FROM on. Each data set comes with one nameless piece, of its size.
Status visit_datasets(Database& database, std::string_view rest, const std::string& pattern,
                      const DatasetVisitor& visit) {
  return database.run(fmt::format("SELECT name, bytes, {} {}", dataset_columns, rest), {pattern},
                      [&](Row row) {
                        Dataset dataset = dataset_of(row.subspan(2));
                        dataset.pieces = {{"", uint64_t(row[1].integer())}};
                        visit(row[0].text(), dataset);
                      });
}

std::string local_time(int64_t milliseconds) {
  const std::time_t seconds = milliseconds / 1000;
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%F %T", localtime_r(&seconds, &parts));
  return text.data();
}

std::string writer_text(const Dataset& dataset) {
  if (dataset.job == 0) return "import";
  return printable(fmt::format("{} {}, step {}", dataset.writer(), dataset.job_name, dataset.step));
}

Table table_with(std::string first, std::string second) {
  return {{{std::move(first)}, {std::move(second)}, {"HOLDS"}, {"WRITTEN"}, {"BY"}}};
}

std::vector<Cell> cells_of(std::string first, std::string second, const Dataset& dataset) {
  return {{std::move(first)},
          {std::move(second)},
          {printable(dataset.description())},
          {local_time(dataset.written)},
          {writer_text(dataset)}};
}

/// Chooses by `condition`, which tests `name` against ?1.
Status put_json(Database& database, std::string_view condition, const std::string& pattern) {
  JsonArray datasets, groups;
  put("{\"datasets\": ");
  BOOTH_TRY(visit_datasets(database,
                           fmt::format("FROM dataset WHERE {} ORDER BY name, number", condition),
                           pattern, [&](const std::string& name, const Dataset& dataset) {
                             put(datasets.element(dataset_json(name, dataset)));
                           }));
  put(fmt::format("{}, \"groups\": ", datasets.end()));
  BOOTH_TRY(database.run(
      fmt::format("SELECT name, generations, most FROM dataset_group WHERE {}", condition),
      {pattern}, [&](Row row) {
        put(groups.element(JsonObject()
                               .add("name", row[0])
                               .add("generations", row[1])
                               .add("limit", row[2])
                               .text()));
      }));
  put(fmt::format("{}}}\n", groups.end()));
  return {};
}

/// A line for each name, which for a group tells of its latest generation.
Status put_names(Database& database, std::string_view condition, const std::string& pattern) {
  std::map<std::string, std::vector<Cell>> rows;
  BOOTH_TRY(for_each_row(
      database,
      fmt::format("SELECT name, generations, most FROM dataset_group WHERE {}", condition),
      {pattern}, [&](Row row) -> Status {
        const std::string name = row[0].text();
        const std::string count = fmt::format("{} of {}", row[1].integer(), row[2].integer());
        rows[name] = {{name}, {count}, {}, {}, {}};
        return visit_datasets(
            database, "FROM dataset WHERE name = ?1 ORDER BY number DESC LIMIT 1", name,
            [&](const std::string&, const Dataset& latest) {
              rows[name] = cells_of(
                  name, fmt::format("{}, to {}", count, dataset_label("", latest.number).substr(1)),
                  latest);
            });
      }));
  BOOTH_TRY(visit_datasets(database,
                           fmt::format("FROM dataset WHERE number = 0 AND ({})", condition),
                           pattern, [&](const std::string& name, const Dataset& dataset) {
                             rows[name] = cells_of(name, "", dataset);
                           }));
  if (rows.empty()) {
    put(pattern == "*" ? "booth: the catalogue is empty\n" : "booth: no data set matches\n",
        stderr);
    return {};
  }
  Table table = table_with("NAME", "GENERATIONS");
  for (auto& [name, cells] : rows) table.rows.push_back(std::move(cells));
  put(table.text(style_of(stdout)));
  return {};
}

Status put_holder(Database& database, const std::string& name) {
  if (const std::optional<Holder> holder = BOOTH_TRY(find_holder(database, name))) {
    put(fmt::format("{} {} is running, and {} it.\n", job_label(holder->job), holder->job_name,
                    holder->exclusive ? "may change" : "reads"));
  }
  return {};
}

Status put_group(Database& database, const std::string& name, const Group& group) {
  put(fmt::format("{} is a group of {}, and keeps the latest {}.\n", name,
                  counted(group.generations, "generation"), group.limit));
  BOOTH_TRY(put_holder(database, name));
  Table table = table_with("", "NAME");
  table.columns[0].right_aligned = true;
  BOOTH_TRY(visit_datasets(database, "FROM dataset WHERE name = ?1 ORDER BY number DESC", name,
                           [&](const std::string&, const Dataset& dataset) {
                             table.rows.push_back(
                                 cells_of(fmt::format("({})", -std::ssize(table.rows)),
                                          dataset_label(name, dataset.number), dataset));
                           }));
  if (!table.rows.empty()) put(table.text(style_of(stdout)));
  return {};
}

Result<std::string> first_values(const Dataset& dataset, const Path& folder) {
  const Buffer first = BOOTH_TRY(load_beginning(dataset, folder, values_shown));
  std::string text;
  for (uint64_t index = 0; index < first.count(); ++index) {
    const Number value = first.at(index);
    text += index == 0 ? "" : ", ";
    text += is_float(first.type()) ? fmt::format("{:.7g}", double(value)) : number_text(value);
  }
  return text + (first.bytes().size() < dataset.bytes() ? ", ..." : "");
}

Status put_dataset(Store& store, const std::string& name, const Dataset& dataset) {
  Table table{.columns = {{}, {}}, .indent = 2};
  table.rows = {{{"holds"}, {printable(dataset.description())}},
                {{"written"}, {local_time(dataset.written)}},
                {{"by"}, {writer_text(dataset)}}};
  if (dataset.is_array()) {
    const Result<std::string> values = first_values(dataset, store.home().catalog_folder());
    table.rows.push_back({{"values"}, {values ? *values : values.error().message}});
  }
  put(dataset_label(name, dataset.number) + "\n" + table.text(style_of(stdout)));
  return put_holder(store.database(), name);
}

}  // namespace

std::string dataset_json(std::string_view name, const Dataset& dataset) {
  const auto unless_zero = [](int64_t number) { return number == 0 ? Value() : Value(number); };
  return JsonObject()
      .add("name", name)
      .add("generation", unless_zero(dataset.number))
      .add("dsn", dataset_label(name, dataset.number))
      .add("type", dataset.type)
      .add_json("shape", shape_json(dataset).value_or("null"))
      .add("bytes", dataset.bytes())
      .add("job", unless_zero(dataset.job))
      .add("job_name", Value::unless_empty(dataset.job_name))
      .add("step", Value::unless_empty(dataset.step))
      .add("written", utc_text(WallTime(std::chrono::milliseconds(dataset.written))))
      .text();
}

Status put_catalog_list(Database& database, std::string_view pattern, bool json) {
  const std::string glob = pattern.empty() ? "*" : upper_case(pattern);
  constexpr std::string_view condition = "name GLOB ?1 OR name GLOB rtrim(?1, '.') || '.*'";
  return read_at_once(database,
                      [&] { return (json ? put_json : put_names)(database, condition, glob); });
}

Status put_catalog_entry(Store& store, const DatasetReference& reference, bool json) {
  Database& database = store.database();
  const std::string& name = reference.name;
  return read_at_once(database, [&]() -> Status {
    const std::optional<Group> group = BOOTH_TRY(read_group(database, name));
    if (group && !reference.names_generation()) {
      return json ? put_json(database, "name = ?1", name) : put_group(database, name, *group);
    }
    const Dataset dataset = BOOTH_TRY(find_dataset(database, reference));
    if (!json) return put_dataset(store, name, dataset);
    put(fmt::format("{{\"datasets\": [\n{}\n], \"groups\": []}}\n", dataset_json(name, dataset)));
    return {};
  });
}

}  // namespace booth
