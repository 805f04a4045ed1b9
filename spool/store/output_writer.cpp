#include "spool/store/output_writer.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "spool/base/hash.h"
#include "spool/base/spelling.h"
#include "spool/base/text.h"

namespace booth {
namespace {

constexpr size_t text_chunk_bytes = size_t{64} << 10;
// The `records` view reads such a chunk once for each line, and has 15 bits for a line's start.
constexpr size_t binary_chunk_bytes = size_t{4} << 10;
constexpr size_t overflow_chunk_bytes = size_t{256} << 10;
// Writing back starts after each such stretch, so that a sync finds little left to wait for.
constexpr int64_t write_back_bytes = int64_t{8} << 20;

/// The whole lines at the front of `bytes` that fit in `room`; the first line if none does.
std::string_view first_lines(std::string_view bytes, size_t room) {
  if (bytes.size() <= room) return bytes;
  size_t end = bytes.rfind('\n', room - 1);
  if (end == bytes.npos) end = std::min(bytes.find('\n', room), bytes.size());
  return bytes.substr(0, end + 1);
}

int64_t count_lines(std::string_view bytes) {
  constexpr size_t block = 128;  // A fixed length and a narrow sum let the loop be vectorized.
  int64_t lines = bytes.ends_with('\n') ? 0 : 1;
  for (; bytes.size() >= block; bytes.remove_prefix(block)) {
    uint8_t newlines = 0;
    for (size_t index = 0; index < block; ++index) newlines += bytes[index] == '\n' ? 1 : 0;
    lines += newlines;
  }
  return lines + std::ranges::count(bytes, '\n');
}

/// As the schema describes them.
std::string spans_of(std::string_view bytes) {
  std::string spans;
  for (const std::string_view whole : lines_of(bytes)) {
    const std::string_view line = chomp(whole);
    const size_t start = whole.data() - bytes.data();
    spans += spans.empty() ? '[' : ',';
    spans += std::to_string((line.size() << 16) | (start << 1) | (is_text(line) ? 0 : 1));
  }
  return spans += ']';
}

/// Not made from the output's id, which may differ when a commit is repeated.
std::string overflow_name(JobId job, const OutputKey& key) {
  const std::string whole = fmt::format("{}.{}.{}", key.step, key.dd, key.output_class);
  return fmt::format("{}-{}", job, content_hash(upper_case(whole)));
}

Status sync_file(const Path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file ? fsync(file.get()) == 0 : errno == ENOENT) return {};
  return os_error("write " + path.string());
}

}  // namespace

struct OutputWriter::Chunk {
  int64_t first_line = 0;
  std::string_view tag;
  std::string_view bytes;
  std::string spans;
  std::optional<int64_t> position;  ///< In the overflow file.
};

OutputWriter::OutputWriter(JobId job, OutputKey key, bool may_exist)
    : job_(job), key_(std::move(key)), may_exist_(may_exist) {}

Status OutputWriter::append(Store& store, std::string_view tag, std::string_view bytes) {
  if (bytes.empty()) return {};
  if (held_.empty() || held_.back().tag != tag || !held_.back().bytes.ends_with('\n')) {
    held_.push_back({std::string(tag)});
    held_bytes_ += sizeof(Run) + tag.size();
  }
  held_.back().bytes += bytes;
  held_bytes_ += bytes.size();
  return held_bytes_ >= text_chunk_bytes ? flush(store) : Status();
}

Status OutputWriter::flush(Store& store) {
  if (held_.empty()) return {};
  Database& database = store.database();
  if (std::exchange(may_exist_, false)) BOOTH_TRY(find_stored(database));
  const std::vector<Chunk> chunks = cut_chunks();
  BOOTH_TRY(store_totals(database));
  if (overflow_bytes_ > 0) BOOTH_TRY(store_overflow(store, chunks));
  for (const Chunk& chunk : chunks) {
    BOOTH_TRY(database.run("INSERT INTO chunk VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
                           {id_, chunk.first_line, Value::unless_empty(chunk.tag), chunk.spans,
                            Blob{chunk.position ? "" : chunk.bytes}, chunk.position,
                            chunk.position ? Value(chunk.bytes.size()) : Value()}));
  }
  held_.clear();
  held_bytes_ = 0;
  return {};
}

Status OutputWriter::find_stored(Database& database) {
  return database.run(R"sql(
      SELECT id, lines, bytes, overflow_bytes FROM output
       WHERE job = ?1 AND step IS ?2 AND dd = ?3 AND class = ?4)sql",
                      {job_, Value::unless_empty(key_.step), key_.dd, key_.output_class},
                      [&](Row row) {
                        id_ = row[0].integer();
                        lines_ = row[1].integer();
                        bytes_ = row[2].integer();
                        overflow_bytes_ = row[3].integer();
                      });
}

/// Also adds them to the totals.
std::vector<OutputWriter::Chunk> OutputWriter::cut_chunks() {
  std::vector<Chunk> chunks;
  const auto take = [&](const Run& run, std::string_view& from, size_t room) -> Chunk& {
    const std::string_view bytes = first_lines(from, room);
    from.remove_prefix(bytes.size());
    chunks.push_back({lines_ + 1, run.tag, bytes});
    lines_ += count_lines(bytes);
    bytes_ += std::ssize(bytes);
    return chunks.back();
  };
  for (const Run& run : held_) {
    for (std::string_view rest = run.bytes; !rest.empty();) {
      if (bytes_ >= overflow_threshold_bytes) {
        Chunk& chunk = take(run, rest, overflow_chunk_bytes);
        chunk.position = overflow_bytes_;
        overflow_bytes_ += std::ssize(chunk.bytes);
      } else if (is_text(first_lines(rest, text_chunk_bytes))) {
        take(run, rest, text_chunk_bytes);
      } else {
        Chunk& chunk = take(run, rest, binary_chunk_bytes);
        if (!is_text(chunk.bytes)) chunk.spans = spans_of(chunk.bytes);
      }
    }
  }
  return chunks;
}

Status OutputWriter::store_totals(Database& database) {
  if (id_ != 0) {
    return database.run("UPDATE output SET lines = ?2, bytes = ?3 WHERE id = ?1",
                        {id_, lines_, bytes_});
  }
  BOOTH_TRY(database.run(
      "INSERT INTO output (job, step, dd, class, lines, bytes) VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
      {job_, Value::unless_empty(key_.step), key_.dd, key_.output_class, lines_, bytes_}));
  id_ = sqlite3_last_insert_rowid(database.connection());
  return {};
}

Status OutputWriter::store_overflow(Store& store, std::span<const Chunk> chunks) {
  const std::string name = overflow_name(job_, key_);
  const std::string path = store.home().overflow_folder() / name;
  const int64_t start = *std::ranges::find_if(chunks, [](const Chunk& chunk) {
                           return chunk.position.has_value();
                         })->position;
  if (!overflow_) {
    // Whatever lies past `start` is of a commit that never happened.
    overflow_ = Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
    if (!overflow_ || ftruncate(overflow_.get(), start) != 0) return os_error("write " + path);
  }
  for (const Chunk& chunk : chunks) {
    if (chunk.position) BOOTH_TRY(write_all(overflow_.get(), chunk.bytes, path));
  }
  const int64_t from = start - start % write_back_bytes;
  const int64_t to = overflow_bytes_ - overflow_bytes_ % write_back_bytes;
  if (to > from) sync_file_range(overflow_.get(), from, to - from, SYNC_FILE_RANGE_WRITE);
  BOOTH_TRY(store.database().run("INSERT OR IGNORE INTO unsynced_overflow VALUES (?1)", {name}));
  return store.database().run(
      "UPDATE output SET overflow_bytes = ?2, overflow_file = ?3 WHERE id = ?1",
      {id_, overflow_bytes_, name});
}

Status sync_overflow(Store& store) {
  std::vector<std::string> names;
  BOOTH_TRY(store.database().run("SELECT file FROM unsynced_overflow", {},
                                 [&](Row row) { names.push_back(row[0].text()); }));
  if (names.empty()) return {};
  const Path folder = store.home().overflow_folder();
  for (const std::string& name : names) BOOTH_TRY(sync_file(folder / name));
  BOOTH_TRY(sync_file(folder));
  return store.database().run("DELETE FROM unsynced_overflow");
}

}  // namespace booth
