#pragma once

namespace booth {

class Shapes;

/// Adds prefetches to the loops of a region that jump far on each trip, as grid-stride loops and
/// walks down a column do: the processor's own do not follow such jumps. Leaves `shapes` stale.
void prefetch_far_steps(const Shapes& shapes);

}  // namespace booth
