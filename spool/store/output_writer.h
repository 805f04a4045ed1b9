#pragma once

#include "spool/store/store.h"

namespace booth {

/// What an output holds past this goes to a file.
inline constexpr int64_t overflow_threshold_bytes = int64_t{64} << 20;

/// One output of a job, being written. Call it inside a commit, and forget it if a commit fails:
/// a new writer that `may_exist` can then repeat the same appends.
class OutputWriter {
 public:
  /// With `may_exist`, it goes on from what the spool already has of this output.
  OutputWriter(JobId job, OutputKey key, bool may_exist);

  const OutputKey& key() const { return key_; }

  /// Adds any bytes, starting a new record. It may hold back some kilobytes until `flush`.
  Status append(Store& store, std::string_view tag, std::string_view bytes);
  /// Costs nothing if nothing is held back.
  Status flush(Store& store);

 private:
  /// Records that share a tag. Only the last may lack its newline.
  struct Run {
    std::string tag;
    std::string bytes;
  };
  struct Chunk;

  Status find_stored(Database& database);
  std::vector<Chunk> cut_chunks();
  Status store_totals(Database& database);
  Status store_overflow(Store& store, std::span<const Chunk> chunks);

  JobId job_;
  OutputKey key_;
  bool may_exist_;
  std::vector<Run> held_;
  size_t held_bytes_ = 0;

  int64_t id_ = 0;  ///< 0 until it has a row.
  int64_t lines_ = 0;
  int64_t bytes_ = 0;
  int64_t overflow_bytes_ = 0;
  Descriptor overflow_;
};

/// Puts on the disk what overflow files have gained since the last call, by any process. Call it
/// last in each synced commit.
Status sync_overflow(Store& store);

}  // namespace booth
