#pragma once

#include <string>
#include <vector>

#include "spool/base/wire.h"

namespace booth {

/// What a process hands to its children, and cannot always take back. An initiator takes these on
/// once, and then serves only submitters who have the same.
struct ProcessSettings {
  struct Limit {
    int resource = 0;
    uint64_t soft = 0;
    uint64_t hard = 0;
    bool operator==(const Limit&) const = default;
    BOOTH_FIELDS(resource, soft, hard)
  };
  uint32_t umask = 0;
  int nice = 0;
  std::vector<Limit> limits;
  std::vector<uint16_t> cores;  ///< Those that it may run on.
  bool operator==(const ProcessSettings&) const = default;
  BOOTH_FIELDS(umask, nice, limits, cores)

  /// A limit on processor time counts for a whole process, which then must not serve two jobs.
  bool limits_processor_time() const;
};

/// What a job runs with. It may hold secrets, so it never enters the database or a listing.
struct Submitter {
  std::vector<std::string> environment;
  ProcessSettings process;
  BOOTH_FIELDS(environment, process)
};

Submitter this_submitter();

/// Returns a line for the job log about each that this process may not have.
std::vector<std::string> take_on(const ProcessSettings& settings);

/// How many cores a process here could be given, whatever this one has.
unsigned machine_cores();

/// Raises each soft limit to its hard one, so that the first submitter's do not bind the scheduler.
void lift_limits();

}  // namespace booth
