#pragma once

#include "spool/store/store.h"

namespace booth {

/// One output of a job, being written. Call it inside a commit, and forget it if a commit fails.
class OutputWriter {
 public:
  /// With `may_exist`, it goes on from what the spool already has of this output.
  OutputWriter(JobId job, OutputKey key, bool may_exist);

  const OutputKey& key() const { return key_; }

  /// Adds any bytes, starting a new record. It may hold back some kilobytes until `flush`.
  Status append(Store& store, std::string_view tag, std::string_view bytes);
  Status flush(Store& store);

 private:
  OutputKey key_;
};

}  // namespace booth
