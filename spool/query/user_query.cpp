#include "spool/query/user_query.h"

#include <sqlite3.h>

#include <algorithm>
#include <array>

#include "spool/base/spelling.h"

namespace booth {
namespace {

constexpr std::string_view only_reads = "`query` only reads the spool: give it one SELECT";

bool is_reading_pragma(const char* name, const char* argument) {
  constexpr std::array<std::string_view, 7> describing = {
      "table_info", "table_xinfo",     "table_list", "index_list",
      "index_info", "integrity_check", "quick_check"};
  const std::string pragma = lower_case(name);
  return std::ranges::count(describing, pragma) > 0 ||
         (argument == nullptr && (pragma == "user_version" || pragma == "journal_mode"));
}

// A read-only connection alone would still run ATTACH, VACUUM INTO and pragmas that make files.
int authorize(void* /*context*/, int action, const char* first, const char* second,
              const char* /*schema*/, const char* /*view*/) {
  switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_FUNCTION:
    case SQLITE_RECURSIVE: return SQLITE_OK;
    case SQLITE_PRAGMA: return is_reading_pragma(first, second) ? SQLITE_OK : SQLITE_DENY;
    // SQLite asks this, and writes nothing, at the first use of a table such as json_each.
    case SQLITE_UPDATE: return std::string_view(first) == "sqlite_master" ? SQLITE_OK : SQLITE_DENY;
    default: return SQLITE_DENY;
  }
}

Error query_error(Database& database) {
  const std::string cause = sqlite3_errmsg(database.connection());
  if (sqlite3_errcode(database.connection()) == SQLITE_AUTH || cause == "not authorized" ||
      cause.starts_with("cannot modify")) {
    return {std::string(only_reads)};
  }
  if (!cause.starts_with("no such table")) return error("the query failed: {}", cause);
  std::string views;
  BOOTH_TRY(database.run(R"sql(
      SELECT group_concat(name, ', ')
        FROM (SELECT name FROM sqlite_master WHERE type = 'view' ORDER BY name))sql",
                         {}, [&](Row row) { views = row[0].bytes(); }));
  return error("the query failed: {}; the views are {}", cause, views);
}

}  // namespace

Result<UserQuery> UserQuery::prepare(const Path& spool_file, const std::string& sql) {
  UserQuery query;
  query.database_ = BOOTH_TRY(Database::open(spool_file, Database::Access::read));
  sqlite3* connection = query.database_.connection();
  sqlite3_limit(connection, SQLITE_LIMIT_ATTACHED, 0);
  sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, nullptr);
  sqlite3_set_authorizer(connection, authorize, nullptr);

  for (const char* rest = sql.c_str(); *rest != '\0';) {
    sqlite3_stmt* next = nullptr;
    if (sqlite3_prepare_v2(connection, rest, -1, &next, &rest) != SQLITE_OK) {
      return query_error(query.database_);
    }
    if (next == nullptr) continue;  // A comment, or an empty statement.
    const bool second = std::exchange(query.statement_, Database::Statement(next)) != nullptr;
    if (second || sqlite3_column_count(next) == 0) return Error{std::string(only_reads)};
  }
  if (!query.statement_) return Error{std::string(only_reads)};
  return query;
}

std::vector<std::string> UserQuery::columns() const {
  std::vector<std::string> names(sqlite3_column_count(statement_.get()));
  for (size_t index = 0; index < names.size(); ++index) {
    names[index] = sqlite3_column_name(statement_.get(), index);
  }
  return names;
}

Status UserQuery::run(const RowVisitor& visit) {
  if (!Database::visit_rows(statement_.get(), visit)) return query_error(database_);
  return {};
}

}  // namespace booth
