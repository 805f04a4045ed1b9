#pragma once

#include "spool/base/files.h"

namespace booth {

/// Lets one of the processes forked after `open` have the cores to itself, for a timed launch.
/// A process that dies gives up whatever it held.
class CoreGate {
 public:
  static Result<CoreGate> open();

  /// Waits for every process that has the cores alone or asked to, then shares them with the rest.
  void share() const;

  /// Waits until every other process has ended, or is waiting in one of these two calls.
  void take_alone() const;

 private:
  void enter(short lock) const;

  Descriptor locks_;
};

}  // namespace booth
