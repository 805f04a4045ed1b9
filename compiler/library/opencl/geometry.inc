// Geometric functions, for vectors of one to four elements.

template <class T, int n>
__BOOTH_INLINE T dot(Vector<T, n> a, Vector<T, n> b) {
  T sum = a[0] * b[0];
#pragma unroll
  for (int i = 1; i < n; ++i) sum += a[i] * b[i];
  return sum;
}

/// A power of two that brings the squares of `v` into range: OpenCL allows them no overflow.
template <class T, int n>
__BOOTH_INLINE T scale_for(Vector<T, n> v) {
  constexpr bool single = sizeof(T) == 4;
  const T square = dot(v, v);
  if (square < T(single ? 0x1p-100 : 0x1p-960)) return single ? 0x1p100 : 0x1p600;
  return __builtin_isinf(square) ? (single ? 0x1p-70 : 0x1p-600) : 1;
}

template <class T, int n>
__BOOTH_INLINE T plain_length(Vector<T, n> v) {
  return __builtin_elementwise_sqrt(dot(v, v));
}

template <class T, int n>
__BOOTH_INLINE T length(Vector<T, n> v) {
  const T scale = scale_for(v);
  return plain_length(v * scale) / scale;
}

template <class T, int n>
__BOOTH_INLINE Vector<T, n> plain_normalize(Vector<T, n> v) {
  const T size = plain_length(v);
  return size == 0 ? v : v * (1 / size);
}

template <class T, int n>
__BOOTH_INLINE Vector<T, n> normalize(Vector<T, n> v) {
  v *= scale_for(v);
  // Infinite elements share the direction among them.
  const bool is_infinite = __builtin_isinf(dot(v, v));
#pragma unroll
  for (int i = 0; i < n; ++i) {
    const T element = v[i];
    if (is_infinite)
      v[i] = __builtin_elementwise_copysign(T(__builtin_isinf(element) ? 1 : 0), element);
  }
  return plain_normalize(v);
}

#define GEOMETRY(T, n)                                                                   \
  using T##x##n = Vector<T, n>;                                                          \
  BUILT_IN T __opencl_dot_##T##x##n(T##x##n a, T##x##n b) { return dot(a, b); }          \
  BUILT_IN T __opencl_length_##T##x##n(T##x##n v) { return length(v); }                  \
  BUILT_IN T __opencl_distance_##T##x##n(T##x##n a, T##x##n b) { return length(a - b); } \
  BUILT_IN T##x##n __opencl_normalize_##T##x##n(T##x##n v) { return normalize(v); }

#define FAST_GEOMETRY(n)                                                           \
  BUILT_IN f32 __opencl_fast_length_f32x##n(f32x##n v) { return plain_length(v); } \
  BUILT_IN f32 __opencl_fast_distance_f32x##n(f32x##n a, f32x##n b) {              \
    return plain_length(a - b);                                                    \
  }                                                                                \
  BUILT_IN f32x##n __opencl_fast_normalize_f32x##n(f32x##n v) { return plain_normalize(v); }

#define ALL_GEOMETRY(T)                                                                   \
  GEOMETRY(T, 2)                                                                          \
  GEOMETRY(T, 3)                                                                          \
  GEOMETRY(T, 4)                                                                          \
  BUILT_IN T __opencl_dot_##T(T a, T b) { return a * b; }                                 \
  BUILT_IN T __opencl_length_##T(T x) { return __builtin_elementwise_abs(x); }            \
  BUILT_IN T __opencl_distance_##T(T a, T b) { return __builtin_elementwise_abs(a - b); } \
  BUILT_IN T __opencl_normalize_##T(T x) { return x > 0 ? 1 : x < 0 ? -1 : x; }           \
  BUILT_IN T##x3 __opencl_cross_##T##x3(T##x3 a, T##x3 b) {                               \
    return a.yzx * b.zxy - a.zxy * b.yzx;                                                 \
  }                                                                                       \
  BUILT_IN T##x4 __opencl_cross_##T##x4(T##x4 a, T##x4 b) {                               \
    const T##x3 product = __opencl_cross_##T##x3(a.xyz, b.xyz);                           \
    return T##x4{product.x, product.y, product.z, 0};                                     \
  }

ALL_GEOMETRY(f32)
ALL_GEOMETRY(f64)
FAST_GEOMETRY(2)
FAST_GEOMETRY(3)
FAST_GEOMETRY(4)
BUILT_IN f32 __opencl_fast_length_f32(f32 x) { return __opencl_length_f32(x); }
BUILT_IN f32 __opencl_fast_distance_f32(f32 a, f32 b) { return __opencl_distance_f32(a, b); }
BUILT_IN f32 __opencl_fast_normalize_f32(f32 x) { return __opencl_normalize_f32(x); }

// A scalar's function must not be applied to each element of these, so half has its own.
#define HALF_GEOMETRY(n)                                                                      \
  using f16x##n = Vector<f16, n>;                                                             \
  __BOOTH_INLINE f32x##n widen(f16x##n v) { return __builtin_convertvector(v, f32x##n); }     \
  BUILT_IN f16 __opencl_dot_f16x##n(f16x##n a, f16x##n b) { return dot(widen(a), widen(b)); } \
  BUILT_IN f16 __opencl_length_f16x##n(f16x##n v) { return plain_length(widen(v)); }          \
  BUILT_IN f16 __opencl_distance_f16x##n(f16x##n a, f16x##n b) {                              \
    return plain_length(widen(a) - widen(b));                                                 \
  }                                                                                           \
  BUILT_IN f16x##n __opencl_normalize_f16x##n(f16x##n v) {                                    \
    return __builtin_convertvector(normalize(widen(v)), f16x##n);                             \
  }

HALF_GEOMETRY(2)
HALF_GEOMETRY(3)
HALF_GEOMETRY(4)

#define HALF_CROSS(n)                                                                    \
  BUILT_IN f16x##n __opencl_cross_f16x##n(f16x##n a, f16x##n b) {                        \
    return __builtin_convertvector(__opencl_cross_f32x##n(widen(a), widen(b)), f16x##n); \
  }

HALF_CROSS(3)
HALF_CROSS(4)
