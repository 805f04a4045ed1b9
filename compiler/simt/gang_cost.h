#pragma once

#include "compiler/simt/gang.h"

namespace booth {

class ControlFlow;
class Shapes;

/// Roughly what one thread costs when a region runs in gangs of this shape; for comparing gangs
/// with each other, one lane included. `shapes` must be those of the gang.
double cycles_per_thread(const ControlFlow& flow, const Shapes& shapes, Gang gang,
                         const VectorUnit& unit);

}  // namespace booth
