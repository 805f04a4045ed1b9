// OpenCL C's built-ins, in C++ on the kernel dialect. The front end calls `__opencl_NAME`, or else
// `__opencl_NAME_TYPE` by the type of the first argument ("u8", "f32x4"). Where a vector has no
// function it calls the scalar's for each element, and where half has none, float's. A bool result
// becomes OpenCL's 1 or -1.
#include "booth_math.h"
#include "booth_shared.h"

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long;
using u64 = unsigned long;
using f16 = _Float16;
using f32 = float;
using f64 = double;

template <class T, int length>
using Vector __attribute__((ext_vector_type(length))) = T;

#define GLOBAL __attribute__((address_space(1)))
#define LOCAL __attribute__((address_space(3)))
#define CONSTANT __attribute__((address_space(4)))

#define BUILT_IN extern "C" __attribute__((always_inline, nothrow))

#include "geometry.inc"
#include "numbers.inc"
#include "work_items.inc"
