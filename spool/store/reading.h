#pragma once

#include "spool/store/database.h"

namespace booth {

/// Runs `work` on one state of the spool: in the transaction under way, or else in a new one.
Status read_at_once(Database& database, const std::function<Status()>& work);

/// As `Database::run`, with a visitor that may fail. Rows after a failure are not visited.
Status for_each_row(Database& database, std::string_view sql, std::initializer_list<Value> values,
                    const std::function<Status(Row)>& visit);

/// Whether the file has been deleted or renamed since it was opened.
bool has_moved(Database& database);

}  // namespace booth
