#pragma once

#include "compiler/simt/gang_builder.h"

namespace booth {

/// How a region will run.
struct GangChoice {
  Gang gang;
  /// Guards such as `if (i < n)` that come before any effect and that nearly every gang passes or
  /// fails as one. The gang's code then needs no mask for them.
  BranchSet assumed;
  /// What runs the threads of a gang for which that turns out untrue.
  Gang fallback;
  /// Why the region runs one lane at a time, if it does.
  std::string reason;
};

/// Picks the gang that a model of throughput, latency and registers expects to be fastest. With
/// `warps` the gang is a warp; with `must_widen`, one lane is picked only if nothing else is
/// correct.
GangChoice choose_gang(const ControlFlow& flow, const BlockLayout& layout, const VectorUnit& unit,
                       bool warps, bool must_widen);

}  // namespace booth
