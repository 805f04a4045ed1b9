#include "spool/store/reading.h"

#include <sqlite3.h>

namespace booth {

Status read_at_once(Database& database, const std::function<Status()>& work) {
  if (sqlite3_get_autocommit(database.connection()) == 0) return work();
  return database.transaction(Database::Access::read, work);
}

Status for_each_row(Database& database, std::string_view sql, std::initializer_list<Value> values,
                    const std::function<Status(Row)>& visit) {
  Status status;
  BOOTH_TRY(database.run(sql, values, [&](Row row) {
    if (status) status = visit(row);
  }));
  return status;
}

bool has_moved(Database& database) {
  int moved = 0;
  sqlite3_file_control(database.connection(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  return moved != 0;
}

}  // namespace booth
