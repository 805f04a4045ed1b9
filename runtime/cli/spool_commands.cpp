#include <algorithm>
#include <deque>

#include "runtime/cli/commands.h"
#include "runtime/cli/terminal.h"
#include "runtime/scheduler/scheduler.h"
#include "spool/query/jobs.h"
#include "spool/query/user_query.h"
#include "spool/report/formats.h"
#include "spool/report/job_report.h"
#include "spool/report/output_report.h"

namespace booth {
namespace {

Result<std::vector<JobId>> jobs_to_print(Database& database, const SpoolArguments& arguments) {
  if (arguments.all) return jobs_submitted_since(database, WallTime());
  if (arguments.since.empty()) {
    return find_jobs(database, arguments.job.empty() ? "last" : arguments.job);
  }
  return jobs_submitted_since(database, BOOTH_TRY(parse_since(arguments.since, wall_time_now())));
}

Result<std::vector<OutputRecord>> outputs_of(Database& database, std::span<const JobId> jobs,
                                             const SpoolArguments& arguments) {
  OutputFilter filter{.step = arguments.step, .dd = arguments.dd};
  for (const std::string& name : arguments.classes) filter.classes += name;
  std::vector<OutputRecord> outputs;
  for (const JobId job : jobs) {
    std::ranges::move(BOOTH_TRY(find_outputs(database, job, filter)), std::back_inserter(outputs));
  }
  return outputs;
}

Status put_table(UserQuery& query) {
  Table table;
  for (const std::string& name : query.columns()) table.columns.push_back({name, true});
  std::vector<Cell> cells(table.columns.size());
  // Until the widths are known, the cells wait here a line each: kept as Cells they took ten times
  // their size.
  std::deque<char> waiting;
  BOOTH_TRY(query.run([&](Row row) {
    for (size_t index = 0; index < row.size(); ++index) {
      const Value& value = row[index];
      if (!value.is_null() && !value.is_number()) table.columns[index].right_aligned = false;
      const std::optional<double> real = value.get<double>();
      std::string& text = cells[index].text;
      text = real ? fmt::format("{:.6g}", *real) : printable(plain_text(value));
      waiting.insert(waiting.end(), text.begin(), text.end());
      waiting.push_back('\n');
    }
    table.measure(cells);
  }));
  const Style style = style_of(stdout);
  put(table.heading_line(style));
  for (auto next = waiting.begin(); next != waiting.end(); put(table.line(cells, style))) {
    for (Cell& cell : cells) {
      cell.text.clear();
      for (; *next != '\n'; ++next) cell.text += *next;
      ++next;
    }
  }
  return {};
}

Status put_csv(UserQuery& query) {
  const std::vector<std::string> names = query.columns();
  put(csv_line(std::vector<Value>(names.begin(), names.end())));
  return query.run([](Row row) { put(csv_line(row)); });
}

Status put_json(UserQuery& query) {
  const std::vector<std::string> names = distinct_names(query.columns());
  JsonArray array;
  BOOTH_TRY(query.run([&](Row row) {
    JsonObject object;
    for (size_t index = 0; index < row.size(); ++index) object.add(names[index], row[index]);
    put(array.element(object.text()));
  }));
  put(fmt::format("{}\n", array.end()));
  return {};
}

}  // namespace

Result<ExitStatus> status_command(const StatusArguments& arguments) {
  Store store = BOOTH_TRY(open_recovered(BOOTH_TRY(home_from_environment())));
  Database& database = store.database();
  const Result<std::vector<JobId>> ids = arguments.job.empty() ? BOOTH_TRY(current_jobs(database))
                                                               : find_jobs(database, arguments.job);
  if (!ids) return refuse(ids.error().message);
  const std::vector<JobRecord> jobs = BOOTH_TRY(read_jobs(database, *ids));
  put(arguments.json ? JsonObject().add_json("jobs", json_array(jobs, job_json)).text() + '\n'
                     : jobs_report(jobs, fitted_style_of(stdout)));
  return ExitStatus::success;
}

Result<ExitStatus> spool_command(const SpoolArguments& arguments) {
  LineFilter lines{.tail = arguments.tail};
  if (arguments.grep) {
    Result<LinePattern> pattern = LinePattern::compile(*arguments.grep);
    if (!pattern) return refuse(pattern.error().message);
    lines.pattern = *std::move(pattern);
  }
  Store store = BOOTH_TRY(open_recovered(BOOTH_TRY(home_from_environment())));
  Database& database = store.database();
  const Result<std::vector<JobId>> jobs = jobs_to_print(database, arguments);
  if (!jobs) return refuse(jobs.error().message);
  const std::vector<OutputRecord> outputs = BOOTH_TRY(outputs_of(database, *jobs, arguments));

  const OutputForm form = arguments.json  ? OutputForm::json
                          : arguments.raw ? OutputForm::raw
                                          : OutputForm::text;
  size_t shown = outputs.size();
  if (!arguments.list) {
    shown = BOOTH_TRY(write_outputs(database, outputs, lines, form, style_of(stdout),
                                    [](std::string_view text) { put(text); }));
  } else if (shown > 0 || arguments.json) {
    put(output_list(outputs, form, style_of(stdout)));
  }
  if (shown == 0 && form == OutputForm::text) {
    put(jobs->empty() ? "booth: the spool has no such jobs\n"
                      : "booth: no output matches; `booth spool --list` shows what there is\n",
        stderr);
  }
  return ExitStatus::success;
}

Result<ExitStatus> query_command(const QueryArguments& arguments) {
  const Home home = BOOTH_TRY(home_from_environment());
  // The connection that may write closes last, so that it can tidy the write-ahead log away.
  const Store store = BOOTH_TRY(open_recovered(home));
  Result<UserQuery> query = UserQuery::prepare(home.spool_file(), arguments.sql);
  if (!query) return refuse(query.error().message);
  const Status status = arguments.json  ? put_json(*query)
                        : arguments.csv ? put_csv(*query)
                                        : put_table(*query);
  return status ? ExitStatus::success : refuse(status.error().message);
}

}  // namespace booth
