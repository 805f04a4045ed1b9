// Integer, common and relational functions, and the math that booth_math.h lacks.

template <class T>
constexpr int bits_in = 8 * sizeof(T);

template <class T>
inline T multiply_add_saturated(T a, T b, T c) {
  using Unsigned = __make_unsigned(T);
  constexpr T least = __is_signed(T) ? T(Unsigned(1) << (bits_in<T> - 1)) : 0;
  // The exact result, in two halves.
  const Unsigned low = u64(a) * u64(b) + u64(c);
  const T high = u64(__booth::multiply_high(a, b)) - (c < 0) + (low < Unsigned(c));
  if (high == (T(low) < 0 ? T(-1) : T(0))) return low;
  return high < 0 ? least : ~least;
}

#define ORDERED(T)                                                                  \
  BUILT_IN T __opencl_min_##T(T a, T b) { return __builtin_elementwise_min(a, b); } \
  BUILT_IN T __opencl_max_##T(T a, T b) { return __builtin_elementwise_max(a, b); } \
  BUILT_IN T __opencl_clamp_##T(T x, T low, T high) {                               \
    return __builtin_elementwise_min(__builtin_elementwise_max(x, low), high);      \
  }

#define INTEGER(T, U)                                                                           \
  ORDERED(T)                                                                                    \
  BUILT_IN U __opencl_abs_##T(T x) { return x < 0 ? -U(x) : x; }                                \
  BUILT_IN U __opencl_abs_diff_##T(T a, T b) { return a < b ? U(b) - U(a) : U(a) - U(b); }      \
  BUILT_IN T __opencl_add_sat_##T(T a, T b) { return __builtin_elementwise_add_sat(a, b); }     \
  BUILT_IN T __opencl_sub_sat_##T(T a, T b) { return __builtin_elementwise_sub_sat(a, b); }     \
  BUILT_IN T __opencl_hadd_##T(T a, T b) { return __booth::mean_down(a, b); }                   \
  BUILT_IN T __opencl_rhadd_##T(T a, T b) { return __booth::mean_up(a, b); }                    \
  BUILT_IN T __opencl_clz_##T(T x) { return __builtin_clzg(U(x), bits_in<T>); }                 \
  BUILT_IN T __opencl_ctz_##T(T x) { return __builtin_ctzg(U(x), bits_in<T>); }                 \
  BUILT_IN T __opencl_popcount_##T(T x) { return __builtin_popcountg(U(x)); }                   \
  BUILT_IN T __opencl_rotate_##T(T x, T n) { return __builtin_elementwise_fshl(x, x, n); }      \
  BUILT_IN T __opencl_mul_hi_##T(T a, T b) { return __booth::multiply_high(a, b); }             \
  BUILT_IN T __opencl_mad_hi_##T(T a, T b, T c) { return U(__opencl_mul_hi_##T(a, b)) + U(c); } \
  BUILT_IN T __opencl_mad_sat_##T(T a, T b, T c) { return multiply_add_saturated(a, b, c); }    \
  BUILT_IN T __opencl_bitselect_##T(T a, T b, T mask) { return (a & ~mask) | (b & mask); }

INTEGER(i8, u8)
INTEGER(u8, u8)
INTEGER(i16, u16)
INTEGER(u16, u16)
INTEGER(i32, u32)
INTEGER(u32, u32)
INTEGER(i64, u64)
INTEGER(u64, u64)

#define UPSAMPLE(T, U, Wide) \
  BUILT_IN Wide __opencl_upsample_##T(T high, U low) { return Wide(high) << bits_in<T> | low; }

UPSAMPLE(i8, u8, i16)
UPSAMPLE(u8, u8, u16)
UPSAMPLE(i16, u16, i32)
UPSAMPLE(u16, u16, u32)
UPSAMPLE(i32, u32, i64)
UPSAMPLE(u32, u32, u64)

// For operands past 24 bits the result is ours to choose.
#define MULTIPLY_24(T)                                                \
  BUILT_IN T __opencl_mul24_##T(T a, T b) { return u32(a) * u32(b); } \
  BUILT_IN T __opencl_mad24_##T(T a, T b, T c) { return u32(a) * u32(b) + u32(c); }

MULTIPLY_24(i32)
MULTIPLY_24(u32)

// What depends on the format, and so cannot be worked in a wider one.
#define FORMAT(T, U)                                                                              \
  BUILT_IN bool __opencl_isnormal_##T(T x) { return __builtin_isnormal(x); }                      \
  BUILT_IN T __opencl_nan_##U(U) { return __builtin_nanf(""); }                                   \
  BUILT_IN T __opencl_bitselect_##T(T a, T b, T mask) {                                           \
    return __builtin_bit_cast(                                                                    \
        T, __opencl_bitselect_##U(__builtin_bit_cast(U, a), __builtin_bit_cast(U, b),             \
                                  __builtin_bit_cast(U, mask)));                                  \
  }                                                                                               \
  BUILT_IN T __opencl_round_i64_to_##T(i64 x, int mode) { return __booth::round_to<T>(x, mode); } \
  BUILT_IN T __opencl_round_u64_to_##T(u64 x, int mode) { return __booth::round_to<T>(x, mode); } \
  BUILT_IN T __opencl_round_f64_to_##T(f64 x, int mode) { return __booth::round_to<T>(x, mode); }

FORMAT(f16, u16)
FORMAT(f32, u32)
FORMAT(f64, u64)

// One step of a float would be rounded away, unless rounding goes the same way.
BUILT_IN f16 __opencl_nextafter_f16(f16 x, f16 toward) {
  return __booth::round_to<f16>(nextafterf(x, toward),
                                toward > x ? __booth::upward : __booth::downward);
}

#define FLOATING(T, f)                                                                         \
  ORDERED(T)                                                                                   \
  BUILT_IN T __opencl_mad_##T(T a, T b, T c) { return a * b + c; }                             \
  BUILT_IN T __opencl_divide_##T(T a, T b) { return a / b; }                                   \
  BUILT_IN T __opencl_recip_##T(T x) { return 1 / x; }                                         \
  BUILT_IN T __opencl_sincos_##T(T x, T* cosine) {                                             \
    T sine;                                                                                    \
    sincos##f(x, &sine, cosine);                                                               \
    return sine;                                                                               \
  }                                                                                            \
  BUILT_IN T __opencl_degrees_##T(T x) { return x * T(57.295779513082320877); }                \
  BUILT_IN T __opencl_radians_##T(T x) { return x * T(0.017453292519943295769); }              \
  BUILT_IN T __opencl_mix_##T(T a, T b, T share) { return a + (b - a) * share; }               \
  BUILT_IN T __opencl_step_##T(T edge, T x) { return x < edge ? 0 : 1; }                       \
  BUILT_IN T __opencl_smoothstep_##T(T low, T high, T x) {                                     \
    const T t = __opencl_clamp_##T((x - low) / (high - low), 0, 1);                            \
    return t * t * (3 - 2 * t);                                                                \
  }                                                                                            \
  BUILT_IN T __opencl_sign_##T(T x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0; }        \
  BUILT_IN bool __opencl_isequal_##T(T a, T b) { return a == b; }                              \
  BUILT_IN bool __opencl_isnotequal_##T(T a, T b) { return a != b; }                           \
  BUILT_IN bool __opencl_isgreater_##T(T a, T b) { return a > b; }                             \
  BUILT_IN bool __opencl_isgreaterequal_##T(T a, T b) { return a >= b; }                       \
  BUILT_IN bool __opencl_isless_##T(T a, T b) { return a < b; }                                \
  BUILT_IN bool __opencl_islessequal_##T(T a, T b) { return a <= b; }                          \
  BUILT_IN bool __opencl_islessgreater_##T(T a, T b) { return __builtin_islessgreater(a, b); } \
  BUILT_IN bool __opencl_isordered_##T(T a, T b) { return !__builtin_isunordered(a, b); }      \
  BUILT_IN bool __opencl_isunordered_##T(T a, T b) { return __builtin_isunordered(a, b); }     \
  BUILT_IN bool __opencl_isfinite_##T(T x) { return __builtin_isfinite(x); }                   \
  BUILT_IN bool __opencl_isinf_##T(T x) { return __builtin_isinf(x); }                         \
  BUILT_IN bool __opencl_isnan_##T(T x) { return __builtin_isnan(x); }                         \
  BUILT_IN bool __opencl_signbit_##T(T x) { return __builtin_signbit(x); }

FLOATING(f32, f)
FLOATING(f64, )

#define HALF_WITH_SECOND_RESULT(name, function, most)      \
  BUILT_IN f16 __opencl_##name##_f16(f16 x, f16* second) { \
    f32 wide;                                              \
    const f32 first = function(x, &wide);                  \
    *second = wide;                                        \
    return first > most ? most : first;                    \
  }

HALF_WITH_SECOND_RESULT(sincos, __opencl_sincos_f32, 1)
HALF_WITH_SECOND_RESULT(modf, modff, 1)
// Rounding must not take a fraction up to 1.
HALF_WITH_SECOND_RESULT(fract, fractf, 0x1.ffcp-1f)
