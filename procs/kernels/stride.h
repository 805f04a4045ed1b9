// For both CUDA and OpenCL C.
#pragma once

// Where element i of a BLAS vector of n elements is. A negative stride starts from the far end.
#define STRIDED(i, n, stride) ((long)((stride) < 0 ? (i) - (n) + 1 : (i)) * (stride))
