#pragma once

#include "spool/store/database.h"
#include "spool/store/job_selection.h"

namespace booth {

struct OutputRecord {
  int64_t id = 0;
  JobId job = 0;
  std::string job_name;
  std::string member;
  OutputKey key;
  int64_t lines = 0;
  int64_t bytes = 0;
  int64_t overflow_bytes = 0;
  std::string overflow_file;
};

/// Letter case is ignored, and an empty field takes everything.
struct OutputFilter {
  std::string classes;  ///< One character each.
  std::string step;     ///< Also takes the steps of a procedure call with this name.
  std::string dd;

  bool passes(const OutputKey& key) const;
};

/// A job's own outputs, then those of its steps in order.
Result<std::vector<OutputRecord>> find_outputs(Database& database, JobId job,
                                               const OutputFilter& filter);

/// Those of one job after another. No lock is held during a visit.
Status visit_outputs(Database& database, const JobSelection& jobs, const OutputFilter& filter,
                     const std::function<Status(const OutputRecord&)>& visit);

/// Outputs are stored in chunks, whose ids rise with time across the whole spool.
using ChunkId = int64_t;

Result<ChunkId> latest_chunk(Database& database);

/// How many lines the output had when `chunk` was the latest.
Result<int64_t> lines_until(Database& database, const OutputRecord& output, ChunkId chunk);

/// The lines from `first_line` to `output.lines`.
struct OutputGain {
  OutputRecord output;
  int64_t first_line = 0;
};

/// What the outputs gained in a batch of the chunks after `chunk`, which moves past that batch.
Result<std::vector<OutputGain>> gains_after(Database& database, ChunkId& chunk,
                                            const JobSelection& jobs, const OutputFilter& filter);

}  // namespace booth
