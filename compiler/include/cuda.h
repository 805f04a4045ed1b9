// The driver's header. Kernels have everything of it already, but for what it includes.
#pragma once

#include <stdint.h>
