#pragma once

#include <gtest/gtest.h>

#include "spool/query/user_query.h"
#include "spool/report/output_report.h"
#include "spool/store/output_writer.h"
#include "tests/support/scratch_folder.h"

namespace booth {

/// A fresh spool, into which jobs are put in any state, with no scheduler.
class Spool : public ::testing::Test {
 protected:
  SubmissionId add_submission(WallTime time = {}) {
    return **database.integer("INSERT INTO submission (submitted) VALUES (?1) RETURNING id",
                              {milliseconds(time)});
  }

  JobId add_job(const JobRecord& job) {
    const JobEnd end = job.end.value_or(JobEnd{});
    const JobId id = **database.integer(
        R"sql(
        INSERT INTO job (submission, name, member, deck, class, msgclass, state, outcome, maxcc,
                         abend, cause, started, ended, restart_of)
        VALUES (?1, ?2, ?3, '', 'A', 'X', ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11) RETURNING id)sql",
        {job.submission, job.name, Value::unless_empty(job.member), name_of(job.state),
         job.end ? name_of(end.outcome) : Value(), end.maxcc, end.abend, end.cause,
         milliseconds(job.started), milliseconds(job.ended), job.restart_of});
    int number = 0;
    for (const auto& [name, verb, state, result] : job.steps) {
      EXPECT_TRUE(database.run(R"sql(
          INSERT INTO step (job, number, name, verb, state, rc, abend, seconds, failed, cause, attempts)
          VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11))sql",
                               {id, ++number, name, verb, name_of(state), result.rc, result.abend,
                                result.seconds, result.failed, result.cause, result.attempts}));
    }
    return id;
  }
  JobId add_job(const std::string& name, SubmissionId submission) {
    return add_job({.submission = submission, .name = name, .steps = {{"GO", "run"}}});
  }
  JobId add_job() { return add_job("FIRST", add_submission()); }

  Status append(JobId job, const OutputKey& key, std::string_view tag, std::string_view bytes) {
    OutputWriter writer(job, key, true);
    BOOTH_TRY(writer.append(store, tag, bytes));
    return writer.flush(store);
  }

  std::string rows(const std::string& sql) {
    Result<UserQuery> query = UserQuery::prepare(home.spool_file(), sql);
    if (!query) return query.error().message;
    std::string text;
    const Status status = query->run([&](Row row) { text += csv_line(row); });
    return status ? text : status.error().message;
  }

  std::string printed(JobId job, const LineFilter& lines, OutputForm form) {
    std::string text;
    OutputPrinter printer(store, form, {}, [&](std::string_view piece) { text += piece; });
    EXPECT_TRUE(visit_outputs(database, {job, job}, {}, [&](const OutputRecord& output) {
      return printer.print(output, lines);
    }));
    printer.finish();
    return text;
  }

  ScratchFolder folder;
  Home home{folder.path() / "home"};
  Store store = *Store::open(home);
  Database& database = store.database();
  OutputKey sysprint{"GO", "SYSPRINT", "A"};

 private:
  static Value milliseconds(std::optional<WallTime> time) {
    return time ? Value(time->time_since_epoch().count()) : Value();
  }
};

}  // namespace booth
