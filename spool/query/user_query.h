#pragma once

#include "spool/store/database.h"

namespace booth {

/// One SQL statement of the user's, on a connection of its own that can write to no file.
class UserQuery {
 public:
  /// Refuses anything but a single statement that only reads.
  static Result<UserQuery> prepare(const Path& spool_file, const std::string& sql);

  std::vector<std::string> columns() const;
  Status run(const RowVisitor& visit);

 private:
  Database database_;
  Database::Statement statement_;
};

}  // namespace booth
