#include "runtime/scheduler/recovery.h"

#include "runtime/scheduler/initiator.h"
#include "runtime/scheduler/run_folder.h"
#include "spool/base/processes.h"
#include "spool/catalog/job_catalog.h"
#include "spool/query/jobs.h"

namespace booth {
namespace {

// A command that is still reading its decks has a file that the spool does not know yet.
constexpr std::chrono::hours longest_reading{24};

std::vector<Path> files_ending_in(const Home& home, std::string_view ending) {
  std::vector<Path> files;
  std::error_code failure;
  for (std::filesystem::directory_iterator file(home.run_folder(), failure), end;
       !failure && file != end; file.increment(failure)) {
    if (file->path().extension() == ending) files.push_back(*file);
  }
  return files;
}

Status replay(Books& books, uint64_t mark, Journal& journal) {
  Store& store = *BOOTH_TRY(books.store());
  keep_results_of(books.home(), mark, journal);
  journal.seek(BOOTH_TRY(store.journal_position(mark)));
  for (Result<std::optional<Journal::Entry>> entry; (entry = journal.read()) && *entry;) {
    const JobId job = (*entry)->job;
    Result<News> news = decode<News>((*entry)->message, "news");
    const bool is_known =
        books.find_ledger(job) != nullptr ||
        BOOTH_TRY(store.database().integer("SELECT 1 FROM job WHERE id = ?1", {job}));
    if (!news || !is_known) continue;
    Ledger& ledger = *BOOTH_TRY(books.ledger(job));
    BOOTH_TRY(ledger.add(*std::move(news)));
    if (ledger.record().end) BOOTH_TRY(books.close_ledger(job));
  }
  return store.set_journal_position(mark, journal.position());
}

}  // namespace

Status replay_journals(Books& books) {
  const std::vector<Path> files = files_ending_in(books.home(), RunFolder::journal_ending);
  const auto mark_of = [](const Path& file) {
    return std::strtoull(file.stem().c_str(), nullptr, 10);
  };
  for (const Path& file : files) end_marked_processes(mark_of(file));
  for (const Path& file : files) {
    if (Result<Journal> journal = Journal::open(file)) {
      BOOTH_TRY(replay(books, mark_of(file), *journal));
    }
  }
  BOOTH_TRY(books.commit(Durability::cache));
  // What follows must not take a step that an old journal began for one that runs now.
  books.forget_ledgers();
  books.spare_the_disk(false);
  for (const Path& file : files) remove_initiator_files(books.home(), mark_of(file));
  return BOOTH_TRY(books.store())->database().run("DELETE FROM journal");
}

Status end_lost_submission(Books& books, SubmissionId submission, std::string_view why) {
  Store& store = *BOOTH_TRY(books.store());
  std::vector<JobId> jobs;
  BOOTH_TRY(store.database().run("SELECT id FROM job WHERE submission = ?1 AND state <> 'ended'",
                                 {submission}, [&](Row row) { jobs.push_back(row[0].integer()); }));
  const JobEnd end{.abend = "S2F3",
                   .cause = fmt::format("BTH0534E booth or the machine died under the job{}{}",
                                        why.empty() ? "" : ", which cannot go on: ", why)};
  for (const JobId job : jobs) {
    Ledger& ledger = *BOOTH_TRY(books.ledger(job));
    BOOTH_TRY(ledger.cut_short(
        ledger.record().state == JobState::running ? JobEvent::finish : JobEvent::drop, end, true));
    BOOTH_TRY(books.close_ledger(job));
  }
  return store.end_submission(submission, wall_time_now());
}

Status remove_leftovers(Books& books) {
  BOOTH_TRY(sweep_catalog(books.between_commits()));
  Store& store = *BOOTH_TRY(books.store());
  for (const Path& file : files_ending_in(books.home(), RunFolder::submission_ending)) {
    const std::string ticket = file.stem();
    const auto has_ended = BOOTH_TRY(store.database().integer(
        "SELECT ended IS NOT NULL FROM submission WHERE ticket = ?1", {ticket}));
    std::error_code gone;
    const auto age = std::filesystem::file_time_type::clock::now() -
                     std::filesystem::last_write_time(file, gone);
    if (!has_ended.value_or(!gone && age > longest_reading)) continue;
    books.remove_when_synced(RunFolder(books.home()).route_markers(ticket));
    books.remove_when_synced(file);
  }
  return {};
}

}  // namespace booth
