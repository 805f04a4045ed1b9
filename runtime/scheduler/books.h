#pragma once

#include <unordered_map>

#include "runtime/scheduler/ledger.h"

namespace booth {

/// The scheduler's hold on the spool: one transaction that stays open while changes gather, and the
/// ledgers of the jobs that they concern. After any Error it is not to be used again.
class Books {
 public:
  explicit Books(Store store) : store_(std::move(store)) {}

  const Home& home() const { return store_.home(); }

  /// For writing or reading; it begins the transaction if need be.
  Result<Store*> store();
  /// For work that makes transactions of its own.
  Store& between_commits() {
    BOOTH_ASSERT(!is_open_);
    return store_;
  }
  Result<Ledger*> ledger(JobId job);
  /// Null unless it is open.
  const Ledger* find_ledger(JobId job) const;
  /// Writes the ledger out and forgets it.
  Status close_ledger(JobId job);

  /// Straight after a commit.
  void forget_ledgers() { ledgers_.clear(); }

  void remove_when_synced(Path path) { unwanted_.push_back(std::move(path)); }
  /// Ledgers opened from now on spare the disk.
  void spare_the_disk(bool spare) { spares_disk_ = spare; }

  /// What is committed survives any process's death; what is synced, the machine's too.
  Status commit(Durability durability);
  /// Undoes a transaction that touched no ledger.
  Status roll_back();
  bool has_uncommitted() const { return is_open_; }
  bool has_unsynced() const { return is_open_ || has_unsynced_; }

  /// Fails if the spool was deleted or replaced, which SQLite would not notice.
  Status check_still_there() { return store_.check_still_there(); }

 private:
  Store store_;
  std::unordered_map<JobId, Ledger> ledgers_;
  std::vector<Path> unwanted_;
  bool is_open_ = false;
  bool has_unsynced_ = false;
  bool spares_disk_ = false;
};

}  // namespace booth
