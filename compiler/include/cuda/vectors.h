// CUDA's short vectors, and dim3. Part of booth_cuda.h.

// Makes a struct count as a number in a kernel's signature. Kernels move data of any type as
// `int4` or `float4`, so these may alias anything.
#define __BOOTH_NUMBER __attribute__((annotate("booth.number"), may_alias))

// clang-format off
#define __BOOTH_VECTORS(name, T) \
  struct __BOOTH_NUMBER name##1 { T x; }; \
  struct __BOOTH_NUMBER __align__(2 * sizeof(T)) name##2 { T x, y; }; \
  struct __BOOTH_NUMBER name##3 { T x, y, z; }; \
  struct __BOOTH_NUMBER __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
  __BOOTH_ANYWHERE constexpr name##1 make_##name##1(T x) { return {x}; } \
  __BOOTH_ANYWHERE constexpr name##2 make_##name##2(T x, T y) { return {x, y}; } \
  __BOOTH_ANYWHERE constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  __BOOTH_ANYWHERE constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
// clang-format on

__BOOTH_VECTORS(char, signed char)
__BOOTH_VECTORS(uchar, unsigned char)
__BOOTH_VECTORS(short, short)
__BOOTH_VECTORS(ushort, unsigned short)
__BOOTH_VECTORS(int, int)
__BOOTH_VECTORS(uint, unsigned)
__BOOTH_VECTORS(long, long)
__BOOTH_VECTORS(ulong, unsigned long)
__BOOTH_VECTORS(longlong, long long)
__BOOTH_VECTORS(ulonglong, unsigned long long)
__BOOTH_VECTORS(float, float)
__BOOTH_VECTORS(double, double)

struct __BOOTH_NUMBER dim3 {
  unsigned x, y, z;
  __BOOTH_ANYWHERE constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1)
      : x(x), y(y), z(z) {}
  __BOOTH_ANYWHERE constexpr dim3(uint3 sides) : x(sides.x), y(sides.y), z(sides.z) {}
  __BOOTH_ANYWHERE constexpr operator uint3() const { return {x, y, z}; }
};
