#pragma once

#include "spool/store/database.h"

namespace booth {

/// Runs `work` on one state of the spool: in the transaction under way, or else in a new one.
Status read_at_once(Database& database, const std::function<Status()>& work);

/// As `Database::run`, with a visitor that may fail. Rows after a failure are not visited.
Status for_each_row(Database& database, std::string_view sql, std::initializer_list<Value> values,
                    const std::function<Status(Row)>& visit);

/// Lets the statements that produce some text share read transactions, none of which lasts while
/// the text is passed on. Until `begin`, text is passed on at once.
class BatchedReading {
 public:
  BatchedReading(Database& database, std::function<void(std::string_view)> pass_on)
      : database_(database), pass_on_(std::move(pass_on)) {}
  BatchedReading(const BatchedReading&) = delete;
  BatchedReading& operator=(const BatchedReading&) = delete;
  ~BatchedReading() { end(); }

  void begin();
  /// Call it between statements, and often, even with no text: a batch is so many calls at most.
  void write(std::string_view text);

 private:
  void end();

  Database& database_;
  std::function<void(std::string_view)> pass_on_;
  bool begun_ = false;
  size_t writes_ = 0;
  std::string held_;
};

/// Whether the file has been deleted or renamed since it was opened.
bool has_moved(Database& database);

}  // namespace booth
