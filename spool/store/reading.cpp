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

// Neither statement touches the file, and a fault shows in those between them.
void BatchedReading::begin() { begun_ = static_cast<bool>(database_.run("BEGIN")); }

void BatchedReading::end() {
  if (std::exchange(begun_, false)) std::ignore = database_.run("ROLLBACK");
  pass_on_(held_);
  held_.clear();
  writes_ = 0;
}

void BatchedReading::write(std::string_view text) {
  constexpr size_t most_writes = 1024;
  constexpr size_t most_bytes = size_t{64} << 10;
  if (!begun_) return pass_on_(text);
  if (++writes_ < most_writes && held_.size() + text.size() < most_bytes) {
    held_ += text;
    return;
  }
  end();
  pass_on_(text);
  begin();
}

bool has_moved(Database& database) {
  int moved = 0;
  sqlite3_file_control(database.connection(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  return moved != 0;
}

}  // namespace booth
