#pragma once

#include <unordered_map>

#include "runtime/deck/job.h"
#include "runtime/steps/history.h"

namespace booth {

/// Notes the files that steps read, so that a restart can say which have changed.
class Fingerprints {
 public:
  /// Of the files that the step names, and of `others`.
  std::vector<Fingerprint> of_inputs(const Job& job, const Step& step,
                                     std::vector<std::string> others);

  /// Empty unless the path is that of a regular file.
  std::string digest_of(const std::string& path);

 private:
  struct Known {
    std::string status;
    std::string digest;
  };
  std::unordered_map<std::string, Known> known_;
};

}  // namespace booth
