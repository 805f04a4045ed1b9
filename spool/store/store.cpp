#include "spool/store/store.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sqlite3.h>
#include <sys/vfs.h>

#include <cerrno>

#include "spool/store/output_writer.h"
#include "spool/store/schema.h"

namespace booth {
namespace {

int64_t milliseconds(WallTime time) { return time.time_since_epoch().count(); }

// A classic POSIX lock, because a forked initiator must not inherit it.
struct flock owner_lock(SubmissionId id) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = id, .l_len = 1};
}

bool is_on_network(const Descriptor& file) {
  struct statfs volume{};
  return fstatfs(file.get(), &volume) == 0 && volume.f_type == NFS_SUPER_MAGIC;
}

}  // namespace

Result<Store> Store::open(const Home& home) {
  BOOTH_TRY(prepare_home(home));
  Store store;
  store.home_ = home;
  store.owners_ = Descriptor(::open(home.owners_file().c_str(), O_RDWR | O_CLOEXEC));
  if (!store.owners_) return os_error("open " + home.owners_file().string());

  // SQLite does not wait when two connections change the journal mode at once, so they take turns.
  // No submission has the id 0.
  struct flock turn = owner_lock(0);
  while (fcntl(store.owners_.get(), F_SETLKW, &turn) != 0) {
    if (errno != EINTR) return os_error("lock " + home.owners_file().string());
  }
  Database& database = store.database_;
  database = BOOTH_TRY(Database::open(home.spool_file(), Database::Access::write));
  // `auto_vacuum` lets deleted jobs give their space back, and cannot be turned on later.
  if (BOOTH_TRY(database.integer("PRAGMA schema_version")) == 0) {
    BOOTH_TRY(database.script("PRAGMA synchronous = OFF; PRAGMA auto_vacuum = INCREMENTAL"));
    // A write-ahead log needs memory that all its users share.
    if (!is_on_network(store.owners_)) BOOTH_TRY(database.script("PRAGMA journal_mode = WAL"));
  }
  BOOTH_TRY(database.script("PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 16777216"));
  BOOTH_TRY(migrate(database, spool_migrations()));
  turn.l_type = F_UNLCK;
  fcntl(store.owners_.get(), F_SETLK, &turn);
  return store;
}

Status Store::commit(const std::function<Status()>& work, Durability durability) {
  if (durability == Durability::cache) return database_.transaction(Database::Access::write, work);
  BOOTH_TRY(database_.script("PRAGMA synchronous = FULL"));
  Status status = database_.transaction(Database::Access::write, work);
  BOOTH_TRY(database_.script("PRAGMA synchronous = NORMAL"));
  return status;
}

Result<SubmissionId> Store::add_submission(WallTime time) {
  BOOTH_TRY(database_.run("INSERT INTO submission (submitted) VALUES (?1)", {milliseconds(time)}));
  const SubmissionId id = sqlite3_last_insert_rowid(database_.connection());
  const struct flock lock = owner_lock(id);
  if (fcntl(owners_.get(), F_SETLK, &lock) != 0) return os_error("lock the new submission");
  owned_.insert(id);
  return id;
}

Status Store::end_submission(SubmissionId id, WallTime time) {
  int moved = 0;
  sqlite3_file_control(database_.connection(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  if (moved != 0) {
    return error("the spool {} was removed while jobs ran, and their results with it",
                 sqlite3_db_filename(database_.connection(), "main"));
  }
  return database_.run("UPDATE submission SET ended = ?2 WHERE id = ?1", {id, milliseconds(time)});
}

Result<std::vector<SubmissionId>> Store::abandoned_submissions() {
  std::vector<SubmissionId> abandoned;
  BOOTH_TRY(database_.run("SELECT id FROM submission WHERE ended IS NULL", {}, [&](Row row) {
    const SubmissionId id = row[0].integer();
    struct flock lock = owner_lock(id);
    if (!owned_.contains(id) && fcntl(owners_.get(), F_GETLK, &lock) == 0 &&
        lock.l_type == F_UNLCK) {
      abandoned.push_back(id);
    }
  }));
  return abandoned;
}

Result<JobId> Store::add_job(const JobRecord& job, std::span<const SymbolRecord> symbols) {
  BOOTH_TRY(database_.run(R"sql(
      INSERT INTO job (submission, name, member, deck, class, msgclass, state)
      VALUES (?1, ?2, ?3, ?4, ?5, ?6, 'queued'))sql",
                          {job.submission, job.name, Value::unless_empty(job.member), job.deck,
                           job.job_class, job.msgclass}));
  const JobId id = sqlite3_last_insert_rowid(database_.connection());
  size_t number = 0;
  for (const StepRecord& step : job.steps) {
    BOOTH_TRY(database_.run(
        "INSERT INTO step (job, number, name, verb, state) VALUES (?1, ?2, ?3, ?4, 'pending')",
        {id, ++number, step.name, step.verb}));
  }
  for (const SymbolRecord& symbol : symbols) {
    BOOTH_TRY(database_.run("INSERT INTO symbol VALUES (?1, ?2, ?3, ?4)",
                            {id, Value::unless_empty(symbol.step), symbol.name, symbol.value}));
  }
  return id;
}

Result<JobState> Store::job_state(JobId job) {
  std::string state;
  BOOTH_TRY(database_.run("SELECT state FROM job WHERE id = ?1", {job},
                          [&](Row row) { state = row[0].bytes(); }));
  return stored_enum<JobState>(job_state_names, state);
}

Status Store::add_event(JobId job, std::string_view event, JobState state, WallTime time) {
  BOOTH_TRY(database_.run(R"sql(
      INSERT INTO event VALUES (?1, (SELECT count(*) + 1 FROM event WHERE job = ?1), ?2, ?3))sql",
                          {job, milliseconds(time), event}));
  return database_.run(R"sql(
      UPDATE job SET state = ?2, started = coalesce(started, iif(?2 = 'running', ?3, NULL)),
                     ended = iif(?2 = 'ended', ?3, NULL)
       WHERE id = ?1)sql",
                       {job, name_of(state), milliseconds(time)});
}

Status Store::end_job(JobId job, const JobEnd& end) {
  BOOTH_TRY(database_.run("UPDATE step SET state = 'flushed' WHERE job = ?1 AND state = 'pending'",
                          {job}));
  return database_.run(
      "UPDATE job SET outcome = ?2, maxcc = ?3, abend = ?4, cause = ?5 WHERE id = ?1",
      {job, name_of(end.outcome), end.maxcc, Value::unless_empty(end.abend),
       Value::unless_empty(end.cause)});
}

Status Store::start_step(JobId job, size_t step) {
  return database_.run(
      "UPDATE step SET state = 'running', attempts = 1 WHERE job = ?1 AND number = ?2",
      {job, step + 1});
}

Status Store::end_step(JobId job, size_t step, const StepEnd& end) {
  const StepState state = end.abend.empty() ? StepState::ended : StepState::abended;
  return database_.run(
      R"sql(
      UPDATE step SET state = ?3, rc = ?4, abend = ?5, seconds = ?6, failed = ?7, summary = ?8,
                      cause = ?9
       WHERE job = ?1 AND number = ?2)sql",
      {job, step + 1, name_of(state), end.rc, Value::unless_empty(end.abend), end.seconds,
       end.failed, Value::unless_empty(end.summary), Value::unless_empty(end.cause)});
}

Status Store::append(JobId job, const OutputKey& output, std::string_view tag,
                     std::string_view bytes) {
  OutputWriter writer(job, output, true);
  BOOTH_TRY(writer.append(*this, tag, bytes));
  return writer.flush(*this);
}

Status Store::add_launches(JobId job, std::string_view step, const LaunchRecord& launches) {
  for (const double seconds : launches.seconds) {
    BOOTH_TRY(database_.run("INSERT INTO launch VALUES (?1, ?2, ?3, ?4, ?5)",
                            {job, step, launches.kernel, launches.device, seconds}));
  }
  return {};
}

Status Store::add_validation(JobId job, std::string_view step, const ValidationRecord& validation) {
  return database_.run("INSERT INTO validation VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
                       {job, step, validation.elements, validation.mismatches, validation.max_abs,
                        validation.max_rel, validation.max_ulp, validation.passed});
}

Status Store::add_abend(JobId job, std::string_view step, std::string_view code,
                        const AbendPlace& place) {
  return database_.run(
      "INSERT INTO abend VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)",
      {job, Value::unless_empty(step), code, Value::unless_empty(place.kernel),
       Value::unless_empty(place.file), place.line, Value::unless_empty(place.buffer), place.offset,
       place.block, place.thread});
}

}  // namespace booth
