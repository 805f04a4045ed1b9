#pragma once

#include "spool/base/files.h"

namespace booth {

/// A file that is written in pieces, and takes the place of its path only when it is finished. A
/// pipe or a device, such as /dev/stdout, is written directly.
class ReportFile {
 public:
  explicit ReportFile(const Path& path);
  ReportFile(const ReportFile&) = delete;
  ReportFile& operator=(const ReportFile&) = delete;
  ~ReportFile();

  /// The first failure so far. Writing after it does nothing.
  const Status& status() const { return status_; }
  void write(std::string_view text);
  Status finish();

  static bool is_stream(const Path& path);

 private:
  void drain();

  Path path_;
  std::string draft_;  ///< Empty for a stream.
  Descriptor file_;
  std::string held_;
  Status status_;
};

}  // namespace booth
