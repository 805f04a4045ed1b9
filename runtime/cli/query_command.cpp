#include "runtime/cli/backlog.h"
#include "runtime/cli/commands.h"
#include "runtime/cli/terminal.h"
#include "runtime/scheduler/client.h"
#include "spool/query/user_query.h"

namespace booth {
namespace {

/// Until the widths are known, the cells wait in `cells`, a line each.
Status measure_rows(UserQuery& query, Table& table, Backlog& cells) {
  for (const std::string& name : query.columns()) table.columns.push_back({name, true});
  std::vector<Cell> line(table.columns.size());
  return query.run([&](Row row) {
    for (size_t index = 0; index < row.size(); ++index) {
      const Value& value = row[index];
      if (!value.is_null() && !value.is_number()) table.columns[index].right_aligned = false;
      const std::optional<double> real = value.get<double>();
      line[index].text = real ? fmt::format("{:.6g}", *real) : printable(plain_text(value));
      cells.add(line[index].text);
      cells.add("\n");
    }
    table.measure(line);
  });
}

Status put_table(Table& table, Backlog& cells) {
  const Style style = style_of(stdout);
  put(table.heading_line(style));
  std::vector<Cell> line(table.columns.size());
  size_t column = 0;
  return cells.drain([&](std::string_view text) {
    for (size_t end = 0; (end = text.find('\n')) != text.npos; text.remove_prefix(end + 1)) {
      line[column].text += text.substr(0, end);
      if (++column < line.size()) continue;
      put(table.line(line, style));
      for (Cell& cell : line) cell.text.clear();
      column = 0;
    }
    line[column].text += text;
  });
}

Status write_csv(UserQuery& query, UnhurriedOutput& output) {
  const std::vector<std::string> names = query.columns();
  output.write(csv_line(std::vector<Value>(names.begin(), names.end())));
  return query.run([&](Row row) { output.write(csv_line(row)); });
}

Status write_json(UserQuery& query, UnhurriedOutput& output) {
  const std::vector<std::string> names = distinct_names(query.columns());
  JsonArray array;
  BOOTH_TRY(query.run([&](Row row) {
    JsonObject object;
    for (size_t index = 0; index < row.size(); ++index) object.add(names[index], row[index]);
    output.write(array.element(object.text()));
  }));
  output.write(fmt::format("{}\n", array.end()));
  return {};
}

}  // namespace

Result<ExitStatus> query_command(const QueryArguments& arguments) {
  const Home home = BOOTH_TRY(home_from_environment());
  // The connection that may write closes last, so that it can tidy the write-ahead log away.
  const Store store = BOOTH_TRY(open_recovered(home));
  end_with_reader();
  Result<UserQuery> query = UserQuery::prepare(home.spool_file(), arguments.sql);
  if (!query) return refuse(query.error().message);
  Status ran;
  if (arguments.json || arguments.csv) {
    UnhurriedOutput output(home.folder);
    ran = arguments.json ? write_json(*query, output) : write_csv(*query, output);
    BOOTH_TRY(output.finish());
  } else {
    Table table;
    Backlog cells(home.folder);
    ran = measure_rows(*query, table, cells);
    if (ran) BOOTH_TRY(put_table(table, cells));
  }
  return ran ? ExitStatus::success : refuse(ran.error().message);
}

}  // namespace booth
