#pragma once

#include "spool/base/files.h"
#include "spool/report/formats.h"

namespace booth {

/// Text that waits to be read once, in order: a megabyte in memory, and the rest in a file with no
/// name.
class Backlog {
 public:
  explicit Backlog(Path folder) : folder_(std::move(folder)) {}

  /// False if the disk has no room; the text is then held in memory all the same.
  bool add(std::string_view text);
  uint64_t size() const { return filed_ + held_.size(); }

  /// Hands it over in pieces, and forgets it.
  Status drain(const TextSink& take);

 private:
  Path folder_;
  Descriptor file_;
  uint64_t filed_ = 0;
  bool refused_ = false;
  std::string held_;
};

/// Standard output for a command that holds a snapshot of the spool, which keeps the write-ahead
/// log from being reused. What a slow reader does not take at once waits in a backlog.
class UnhurriedOutput {
 public:
  explicit UnhurriedOutput(Path folder) : backlog_(std::move(folder)) {}

  void write(std::string_view text);
  /// Waits for the reader.
  Status finish();

 private:
  void pass_on();

  Backlog backlog_;
  std::string held_;
  std::chrono::steady_clock::duration waited_{};
  Status status_;
};

}  // namespace booth
