#include "spool/catalog/sweep.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "spool/catalog/job_catalog.h"
#include "spool/catalog/pieces.h"

namespace booth {
namespace {

// Keeps each transaction to a few milliseconds.
constexpr int64_t litter_batch = 1000;

/// False once there is no more.
Result<bool> remove_some_litter(Store& store) {
  Database& database = store.database();
  std::vector<std::string> files;
  int64_t last = 0;
  // A file may go only once the commit that let it go is synced. Its writer may have died before
  // that, and a commit is synced only if it changes something.
  const auto list = [&]() -> Status {
    BOOTH_TRY(database.run("SELECT id, file FROM dataset_litter ORDER BY id LIMIT ?1",
                           {litter_batch}, [&](Row row) {
                             last = row[0].integer();
                             files.push_back(row[1].text());
                           }));
    if (files.empty()) return {};
    return database.run("INSERT INTO dataset_litter (file) VALUES (?1)", {files.back()});
  };
  BOOTH_TRY(store.commit(list, Durability::synced));
  for (const std::string& file : files) unlink((store.home().catalog_folder() / file).c_str());
  BOOTH_TRY(store.commit([&]() -> Status {
    if (files.empty()) return {};
    return database.run("DELETE FROM dataset_litter WHERE id <= ?1 OR file = ?2",
                        {last, files.back()});
  }));
  return std::ssize(files) == litter_batch;
}

}  // namespace

Result<std::optional<ImportTurn>> take_import_turn(Store& store, bool waits) {
  const Path folder = store.home().catalog_folder(), lock = folder / "import.lock";
  ImportTurn turn{Descriptor(open(lock.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600))};
  if (!turn.lock) return os_error("open " + lock.string());
  while (flock(turn.lock.get(), LOCK_EX | (waits ? 0 : LOCK_NB)) != 0) {
    if (errno == EWOULDBLOCK) return std::optional<ImportTurn>();
    if (errno != EINTR) return os_error("lock " + lock.string());
  }
  turn.serial =
      1 + BOOTH_TRY(store.database().integer("SELECT imports FROM dataset_imports")).value_or(0);
  unlink((folder / piece_name(0, turn.serial)).c_str());
  return std::optional(std::move(turn));
}

Status sweep_catalog(Store& store) {
  Database& database = store.database();
  const Path folder = store.home().catalog_folder();
  const int64_t imports =
      BOOTH_TRY(database.integer("SELECT imports FROM dataset_imports")).value_or(0);
  if (access((folder / piece_name(0, imports + 1)).c_str(), F_OK) == 0) {
    BOOTH_TRY(take_import_turn(store, false));
  }
  bool more = BOOTH_TRY(database.integer("SELECT 1 FROM dataset_litter LIMIT 1")).has_value();
  while (more) more = BOOTH_TRY(remove_some_litter(store));
  return {};
}

}  // namespace booth
