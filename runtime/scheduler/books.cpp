#include "runtime/scheduler/books.h"

namespace booth {

Result<Store*> Books::store() {
  if (!std::exchange(is_open_, true)) BOOTH_TRY(store_.database().begin(Database::Access::write));
  return &store_;
}

Result<Ledger*> Books::ledger(JobId job) {
  BOOTH_TRY(store());
  auto found = ledgers_.find(job);
  if (found == ledgers_.end()) {
    found = ledgers_.emplace(job, BOOTH_TRY(Ledger::open(store_, job))).first;
    if (spares_disk_) found->second.spare_the_disk();
  }
  return &found->second;
}

const Ledger* Books::find_ledger(JobId job) const {
  const auto found = ledgers_.find(job);
  return found == ledgers_.end() ? nullptr : &found->second;
}

Status Books::close_ledger(JobId job) {
  Ledger& closing = *BOOTH_TRY(ledger(job));
  BOOTH_TRY(closing.flush());
  std::ranges::move(closing.unwanted, std::back_inserter(unwanted_));
  ledgers_.erase(job);
  return {};
}

Status Books::commit(Durability durability) {
  const bool syncs = durability == Durability::synced && has_unsynced();
  if (is_open_ || syncs) {
    BOOTH_TRY(store());
    for (auto& [job, open] : ledgers_) BOOTH_TRY(open.flush());
    if (syncs) BOOTH_TRY(sync_overflow(store_));
    is_open_ = false;
    has_unsynced_ = true;
    BOOTH_TRY(store_.database().end(true));
  }
  if (!syncs) return {};
  BOOTH_TRY(store_.database().sync());
  has_unsynced_ = false;
  BOOTH_TRY(check_still_there());
  for (const Path& path : std::exchange(unwanted_, {})) {
    std::error_code left_for_purge;
    std::filesystem::remove_all(path, left_for_purge);
  }
  return {};
}

Status Books::roll_back() {
  return std::exchange(is_open_, false) ? store_.database().end(false) : Status();
}

}  // namespace booth
