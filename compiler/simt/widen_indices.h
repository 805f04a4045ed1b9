#pragma once

namespace booth {

class ControlFlow;
class Shapes;

/// Redoes in 64 bits the index arithmetic that the language promises not to overflow, so that an
/// address such as `a[row * n + column]` is linear with no test at run time. Leaves `shapes` stale.
void widen_indices(const ControlFlow& flow, const Shapes& shapes);

}  // namespace booth
