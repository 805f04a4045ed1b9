// What <cuda_fp16.h> and <cuda_bf16.h> have in common. Each defines these and includes this file:
//   __BOOTH_ONE, __BOOTH_TWO    the struct, and the pair of them
//   __BOOTH_NUMBER_TYPE         a type that holds the format, and converts to and from it
//   __BOOTH_NAME(before, after) a name with "half" or "bfloat16" in the middle
// Arithmetic is worked in float, whose 24 bits are enough to make rounding twice harmless.
#pragma clang system_header

// clang-format off
struct __BOOTH_NAME(__booth_, _raw) { unsigned short x; };
struct __align__(4) __BOOTH_NAME(__booth_, 2_raw) { unsigned short x, y; };

struct __BOOTH_NUMBER __BOOTH_ONE {
  __BOOTH_NUMBER_TYPE __value;

  __BOOTH_ONE() = default;
  template <class T, class = typename __booth_when<__is_arithmetic(T) || __is_enum(T), T>::type>
  __BOOTH_ANYWHERE constexpr __BOOTH_ONE(T number) : __value(number) {}
  template <class Other, unsigned = sizeof(Other::__value)>
  __BOOTH_ANYWHERE explicit constexpr __BOOTH_ONE(Other other) : __value((float)other) {}
  __BOOTH_ANYWHERE constexpr __BOOTH_ONE(__BOOTH_NAME(__booth_, _raw) raw)
      : __value(__builtin_bit_cast(__BOOTH_NUMBER_TYPE, raw.x)) {}
  __BOOTH_ANYWHERE operator __BOOTH_NAME(__booth_, _raw)() const {
    return {__builtin_bit_cast(unsigned short, __value)};
  }
  __BOOTH_ANYWHERE constexpr operator float() const { return __value; }

  // For `volatile` shared memory. Templates, so that the struct stays trivial to copy.
  template <class T, class = typename __booth_when<__is_same(T, __BOOTH_ONE), T>::type>
  __BOOTH_ANYWHERE __BOOTH_ONE(const volatile T& other)
      : __BOOTH_ONE(__BOOTH_NAME(__booth_, _raw){*(const volatile unsigned short*)&other}) {}
  template <class = void>
  __BOOTH_ANYWHERE operator float() const volatile { return __BOOTH_ONE(*this); }
  template <class = void>
  __BOOTH_ANYWHERE void operator=(const __BOOTH_ONE& other) volatile {
    *(volatile unsigned short*)this = __builtin_bit_cast(unsigned short, other.__value);
  }
};

struct __BOOTH_NUMBER __align__(4) __BOOTH_TWO {
  __BOOTH_ONE x, y;

  __BOOTH_TWO() = default;
  __BOOTH_ANYWHERE constexpr __BOOTH_TWO(__BOOTH_ONE x, __BOOTH_ONE y) : x(x), y(y) {}
  __BOOTH_ANYWHERE constexpr __BOOTH_TWO(__BOOTH_NAME(__booth_, 2_raw) raw)
      : x(__BOOTH_NAME(__booth_, _raw){raw.x}), y(__BOOTH_NAME(__booth_, _raw){raw.y}) {}
  __BOOTH_ANYWHERE operator __BOOTH_NAME(__booth_, 2_raw)() const {
    return {__builtin_bit_cast(unsigned short, x), __builtin_bit_cast(unsigned short, y)};
  }
};

#define __BOOTH_FUNCTION(Result, name, parameters, ...) \
  __BOOTH_ANYWHERE Result name parameters { return __VA_ARGS__; }
#define __BOOTH_FROM(name, T) \
  __BOOTH_FUNCTION(__BOOTH_ONE, __BOOTH_NAME(name, _rn), (T a), a) \
  __BOOTH_FUNCTION(__BOOTH_ONE, __BOOTH_NAME(name, _rz), (T a), (float)__booth::round_to<__BOOTH_NUMBER_TYPE>(a, __booth::toward_zero)) \
  __BOOTH_FUNCTION(__BOOTH_ONE, __BOOTH_NAME(name, _ru), (T a), (float)__booth::round_to<__BOOTH_NUMBER_TYPE>(a, __booth::upward)) \
  __BOOTH_FUNCTION(__BOOTH_ONE, __BOOTH_NAME(name, _rd), (T a), (float)__booth::round_to<__BOOTH_NUMBER_TYPE>(a, __booth::downward))
#define __BOOTH_TO(name, T) \
  __BOOTH_FUNCTION(T, __BOOTH_NAME(__, 2##name##_rn), (__BOOTH_ONE a), __booth::saturate<T>(rintf(a))) \
  __BOOTH_FUNCTION(T, __BOOTH_NAME(__, 2##name##_rz), (__BOOTH_ONE a), __booth::saturate<T>((float)a)) \
  __BOOTH_FUNCTION(T, __BOOTH_NAME(__, 2##name##_ru), (__BOOTH_ONE a), __booth::saturate<T>(ceilf(a))) \
  __BOOTH_FUNCTION(T, __BOOTH_NAME(__, 2##name##_rd), (__BOOTH_ONE a), __booth::saturate<T>(floorf(a)))
#define __BOOTH_INTEGER_CONVERSIONS(name, T) __BOOTH_FROM(__##name##2, T) __BOOTH_TO(name, T)

__BOOTH_FROM(__float2, float)
__BOOTH_INTEGER_CONVERSIONS(short, short) __BOOTH_INTEGER_CONVERSIONS(ushort, unsigned short)
__BOOTH_INTEGER_CONVERSIONS(int, int) __BOOTH_INTEGER_CONVERSIONS(uint, unsigned)
__BOOTH_INTEGER_CONVERSIONS(ll, long long) __BOOTH_INTEGER_CONVERSIONS(ull, unsigned long long)
__BOOTH_FUNCTION(__BOOTH_ONE, __BOOTH_NAME(__float2, ), (float a), a)
__BOOTH_FUNCTION(__BOOTH_ONE, __BOOTH_NAME(__double2, ), (double a), a)
__BOOTH_FUNCTION(float, __BOOTH_NAME(__, 2float), (__BOOTH_ONE a), a)
__BOOTH_FUNCTION(short, __BOOTH_NAME(__, _as_short), (__BOOTH_ONE a), __builtin_bit_cast(short, a))
__BOOTH_FUNCTION(unsigned short, __BOOTH_NAME(__, _as_ushort), (__BOOTH_ONE a), __builtin_bit_cast(short, a))
__BOOTH_FUNCTION(__BOOTH_ONE, __BOOTH_NAME(__short_as_, ), (short a), __builtin_bit_cast(__BOOTH_ONE, a))
__BOOTH_FUNCTION(__BOOTH_ONE, __BOOTH_NAME(__ushort_as_, ), (unsigned short a), __builtin_bit_cast(__BOOTH_ONE, a))

__BOOTH_FUNCTION(__BOOTH_TWO, __BOOTH_NAME(make_, 2), (__BOOTH_ONE a, __BOOTH_ONE b), {a, b})
__BOOTH_FUNCTION(__BOOTH_TWO, __BOOTH_NAME(__halves2, 2), (__BOOTH_ONE a, __BOOTH_ONE b), {a, b})
__BOOTH_FUNCTION(__BOOTH_TWO, __BOOTH_NAME(__floats2, 2_rn), (float a, float b), {a, b})
__BOOTH_FUNCTION(__BOOTH_TWO, __BOOTH_NAME(__float2, 2_rn), (float a), {a, a})
__BOOTH_FUNCTION(__BOOTH_TWO, __BOOTH_NAME(__float22, 2_rn), (float2 a), {a.x, a.y})
__BOOTH_FUNCTION(float2, __BOOTH_NAME(__, 22float2), (__BOOTH_TWO a), {a.x, a.y})
__BOOTH_FUNCTION(float, __low2float, (__BOOTH_TWO a), a.x)
__BOOTH_FUNCTION(float, __high2float, (__BOOTH_TWO a), a.y)
__BOOTH_FUNCTION(__BOOTH_ONE, __BOOTH_NAME(__low2, ), (__BOOTH_TWO a), a.x)
__BOOTH_FUNCTION(__BOOTH_ONE, __BOOTH_NAME(__high2, ), (__BOOTH_TWO a), a.y)
__BOOTH_FUNCTION(__BOOTH_TWO, __BOOTH_NAME(__low2, 2), (__BOOTH_TWO a), {a.x, a.x})
__BOOTH_FUNCTION(__BOOTH_TWO, __BOOTH_NAME(__high2, 2), (__BOOTH_TWO a), {a.y, a.y})
__BOOTH_FUNCTION(__BOOTH_TWO, __BOOTH_NAME(__lows2, 2), (__BOOTH_TWO a, __BOOTH_TWO b), {a.x, b.x})
__BOOTH_FUNCTION(__BOOTH_TWO, __BOOTH_NAME(__highs2, 2), (__BOOTH_TWO a, __BOOTH_TWO b), {a.y, b.y})
__BOOTH_FUNCTION(__BOOTH_TWO, __lowhigh2highlow, (__BOOTH_TWO a), {a.y, a.x})

// `x` and `y` are the operands as floats. The scalar operators are templates so that nothing is
// converted to suit them: `half * float` is a float.
#define __BOOTH_OF_ONE(one, two, ...) \
  __BOOTH_ANYWHERE __BOOTH_ONE one(__BOOTH_ONE a) { const float x = a; return __VA_ARGS__; } \
  __BOOTH_FUNCTION(__BOOTH_TWO, two, (__BOOTH_TWO a), {one(a.x), one(a.y)})
#define __BOOTH_OF_TWO(Result, one, two, ...) \
  __BOOTH_ANYWHERE Result one(__BOOTH_ONE a, __BOOTH_ONE b) { const float x = a, y = b; return __VA_ARGS__; } \
  __BOOTH_FUNCTION(__BOOTH_TWO, two, (__BOOTH_TWO a, __BOOTH_TWO b), {one(a.x, b.x), one(a.y, b.y)})
#define __BOOTH_ARITHMETIC(op, one, two) \
  __BOOTH_OF_TWO(__BOOTH_ONE, one, two, x op y) \
  __BOOTH_OF_TWO(__BOOTH_ONE, one##_rn, two##_rn, x op y) \
  __BOOTH_OF_TWO(__BOOTH_ONE, one##_sat, two##_sat, __saturatef(x op y)) \
  __BOOTH_FUNCTION(__BOOTH_TWO, operator op, (const __BOOTH_TWO& a, const __BOOTH_TWO& b), two(a, b)) \
  __BOOTH_FUNCTION(__BOOTH_TWO&, operator op##=, (__BOOTH_TWO& a, const __BOOTH_TWO& b), a = two(a, b)) \
  __BOOTH_FUNCTION(__BOOTH_ONE&, operator op##=, (__BOOTH_ONE& a, const __BOOTH_ONE& b), a = one(a, b)) \
  template <class T> __BOOTH_FUNCTION(__BOOTH_IF_ONE(T), operator op, (const T& a, const T& b), one(a, b))
#define __BOOTH_IF_ONE(T) typename __booth_when<__is_same(T, __BOOTH_ONE), __BOOTH_ONE>::type
#define __BOOTH_COMPARISON(name, ordered, unordered) \
  __BOOTH_OF_TWO(bool, __h##name, __h##name##2, ordered) \
  __BOOTH_OF_TWO(bool, __h##name##u, __h##name##u2, unordered) \
  __BOOTH_FUNCTION(bool, __hb##name##2, (__BOOTH_TWO a, __BOOTH_TWO b), __h##name(a.x, b.x) && __h##name(a.y, b.y)) \
  __BOOTH_FUNCTION(bool, __hb##name##u2, (__BOOTH_TWO a, __BOOTH_TWO b), __h##name##u(a.x, b.x) && __h##name##u(a.y, b.y))
#define __BOOTH_PAIR_COMPARISON(op, both) \
  __BOOTH_FUNCTION(bool, operator op, (const __BOOTH_TWO& a, const __BOOTH_TWO& b), both(a, b))
#define __BOOTH_STEP(T, op, ...) \
  __BOOTH_FUNCTION(T&, operator op##op, (T& a), a op##= T{__VA_ARGS__}) \
  __BOOTH_ANYWHERE T operator op##op(T& a, int) { const T before = a; op##op a; return before; }
#define __BOOTH_SMALL_MATH(name) __BOOTH_OF_ONE(h##name, h2##name, name##f(x))

__BOOTH_ARITHMETIC(+, __hadd, __hadd2) __BOOTH_ARITHMETIC(-, __hsub, __hsub2)
__BOOTH_ARITHMETIC(*, __hmul, __hmul2) __BOOTH_ARITHMETIC(/, __hdiv, __h2div)
__BOOTH_OF_TWO(__BOOTH_ONE, __hmin, __hmin2, fminf(x, y))
__BOOTH_OF_TWO(__BOOTH_ONE, __hmax, __hmax2, fmaxf(x, y))
__BOOTH_OF_TWO(__BOOTH_ONE, __hmin_nan, __hmin2_nan, x != x || y != y ? x + y : fminf(x, y))
__BOOTH_OF_TWO(__BOOTH_ONE, __hmax_nan, __hmax2_nan, x != x || y != y ? x + y : fmaxf(x, y))
__BOOTH_STEP(__BOOTH_ONE, +, 1) __BOOTH_STEP(__BOOTH_TWO, +, 1, 1)
__BOOTH_STEP(__BOOTH_ONE, -, 1) __BOOTH_STEP(__BOOTH_TWO, -, 1, 1)
__BOOTH_OF_ONE(__hneg, __hneg2, -x) __BOOTH_OF_ONE(__habs, __habs2, fabsf(x)) __BOOTH_OF_ONE(hrcp, h2rcp, 1 / x)
template <class T> __BOOTH_FUNCTION(__BOOTH_IF_ONE(T), operator-, (const T& a), __hneg(a))
__BOOTH_FUNCTION(__BOOTH_TWO, operator-, (const __BOOTH_TWO& a), __hneg2(a))

__BOOTH_COMPARISON(eq, x == y, !(x < y || x > y)) __BOOTH_COMPARISON(ne, x < y || x > y, x != y)
__BOOTH_COMPARISON(lt, x < y, !(x >= y)) __BOOTH_COMPARISON(le, x <= y, !(x > y))
__BOOTH_COMPARISON(gt, x > y, !(x <= y)) __BOOTH_COMPARISON(ge, x >= y, !(x < y))
__BOOTH_PAIR_COMPARISON(==, __hbeq2) __BOOTH_PAIR_COMPARISON(!=, __hbneu2)
__BOOTH_PAIR_COMPARISON(<, __hblt2) __BOOTH_PAIR_COMPARISON(<=, __hble2)
__BOOTH_PAIR_COMPARISON(>, __hbgt2) __BOOTH_PAIR_COMPARISON(>=, __hbge2)
__BOOTH_FUNCTION(bool, __hisnan, (__BOOTH_ONE a), __builtin_isnan((float)a))
__BOOTH_FUNCTION(__BOOTH_TWO, __hisnan2, (__BOOTH_TWO a), {__hisnan(a.x), __hisnan(a.y)})
__BOOTH_FUNCTION(int, __hisinf, (__BOOTH_ONE a), __builtin_isinf_sign((float)a))

__BOOTH_SMALL_MATH(ceil) __BOOTH_SMALL_MATH(floor) __BOOTH_SMALL_MATH(rint) __BOOTH_SMALL_MATH(trunc)
__BOOTH_SMALL_MATH(sqrt) __BOOTH_SMALL_MATH(rsqrt) __BOOTH_SMALL_MATH(sin) __BOOTH_SMALL_MATH(cos)
__BOOTH_SMALL_MATH(exp) __BOOTH_SMALL_MATH(exp2) __BOOTH_SMALL_MATH(exp10) __BOOTH_SMALL_MATH(tanh)
__BOOTH_SMALL_MATH(log) __BOOTH_SMALL_MATH(log2) __BOOTH_SMALL_MATH(log10)

#define __BOOTH_FUSED(suffix, ...) \
  __BOOTH_ANYWHERE __BOOTH_ONE __hfma##suffix(__BOOTH_ONE a, __BOOTH_ONE b, __BOOTH_ONE c) { \
    const double x = __booth::multiply_add_to_odd(a, b, c); \
    return __VA_ARGS__; \
  } \
  __BOOTH_FUNCTION(__BOOTH_TWO, __hfma2##suffix, (__BOOTH_TWO a, __BOOTH_TWO b, __BOOTH_TWO c), \
                   {__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y)})
__BOOTH_FUSED(, x) __BOOTH_FUSED(_relu, x < 0 ? 0 : x) __BOOTH_FUSED(_sat, x > 1 ? 1 : x > 0 ? x : 0)

__BOOTH_SHUFFLES(__BOOTH_ONE)
__BOOTH_SHUFFLES(__BOOTH_TWO)

__BOOTH_INLINE __BOOTH_ONE atomicAdd(__BOOTH_ONE* __place, __BOOTH_ONE __value) {
  unsigned short* const bits = (unsigned short*)__place;
  unsigned short old = __atomic_load_n(bits, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(
      bits, &old, __builtin_bit_cast(unsigned short, __builtin_bit_cast(__BOOTH_ONE, old) + __value), false,
      __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
  return __builtin_bit_cast(__BOOTH_ONE, old);
}
// As in CUDA, each half is atomic by itself.
__BOOTH_INLINE __BOOTH_TWO atomicAdd(__BOOTH_TWO* __place, __BOOTH_TWO __value) {
  return {atomicAdd(&__place->x, __value.x), atomicAdd(&__place->y, __value.y)};
}
// clang-format on

#undef __BOOTH_ONE
#undef __BOOTH_TWO
#undef __BOOTH_NUMBER_TYPE
#undef __BOOTH_NAME
