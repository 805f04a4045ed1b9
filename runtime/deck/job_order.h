#pragma once

#include <map>
#include <unordered_map>

#include "runtime/deck/member_reader.h"

namespace booth {

/// The `after` keys of a submission, as a graph of job names.
class JobOrder {
 public:
  /// Reads `after` into the job, whose name and `typrun` must be in place. Adds the job to `order`,
  /// if there is one.
  static void read(DeckValue after, Job& job, JobOrder* order, MemberReader& reader);

  /// Reports each name that no job has, and each job that would wait for ever. `all_known`: whether
  /// every job of the submission could be read.
  void check(bool all_known, Reporter& reporter) const;

 private:
  struct Name {
    std::string spelling;
    bool exists = false;
    bool runs = false;                          // Some job of this name is not `typrun: scan`.
    std::map<uint32_t, const Node*> waits_for;  // With where it says so.
  };

  uint32_t number_of(const std::string& name);
  void check_names(Reporter& reporter) const;
  void check_cycles(Reporter& reporter) const;

  std::vector<Name> names_;
  std::unordered_map<std::string, uint32_t> numbers_;  // By lower-case name.
};

}  // namespace booth
