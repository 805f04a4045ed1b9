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

struct GangLimits {
  bool warps = false;              ///< The gang must be a warp.
  bool must_widen = false;         ///< One lane is to be picked only if nothing else is correct.
  size_t kernel_instructions = 0;  ///< In all regions together, for the sake of compile time.
};

/// Picks the gang that a model of throughput, latency and registers expects to be fastest.
Result<GangChoice> choose_gang(const ControlFlow& flow, const BlockLayout& layout,
                               const VectorUnit& unit, const GangLimits& limits);

}  // namespace booth
