// Ids, barriers, and what the threads of a work-group or a sub-group do together. A work-group is a
// block and a sub-group a warp.

using __booth::block_threads;
using __booth::lane;
using __booth::thread_rank;

BUILT_IN u32 __opencl_get_work_dim() { return __booth_axes(); }
BUILT_IN u64 __opencl_get_local_id(u32 axis) { return __booth_thread_id(axis); }
BUILT_IN u64 __opencl_get_local_size(u32 axis) { return __booth_block_size(axis); }
BUILT_IN u64 __opencl_get_enqueued_local_size(u32 axis) { return __booth_block_size(axis); }
BUILT_IN u64 __opencl_get_group_id(u32 axis) { return __booth_block_id(axis); }
BUILT_IN u64 __opencl_get_num_groups(u32 axis) { return __booth_grid_size(axis); }
BUILT_IN u64 __opencl_get_global_offset() { return 0; }
BUILT_IN u64 __opencl_get_local_linear_id() { return thread_rank(); }

BUILT_IN u64 __opencl_get_global_id(u32 axis) {
  return u64(__booth_block_id(axis)) * __booth_block_size(axis) + __booth_thread_id(axis);
}
BUILT_IN u64 __opencl_get_global_size(u32 axis) {
  return u64(__booth_grid_size(axis)) * __booth_block_size(axis);
}
BUILT_IN u64 __opencl_get_global_linear_id() {
  const u64 row =
      __opencl_get_global_id(2) * __opencl_get_global_size(1) + __opencl_get_global_id(1);
  return row * __opencl_get_global_size(0) + __opencl_get_global_id(0);
}

BUILT_IN u32 __opencl_get_sub_group_id() { return thread_rank() / 32; }
BUILT_IN u32 __opencl_get_sub_group_local_id() { return lane(); }
BUILT_IN u32 __opencl_get_num_sub_groups() { return (block_threads() + 31) / 32; }
BUILT_IN u32 __opencl_get_enqueued_num_sub_groups() { return __opencl_get_num_sub_groups(); }
BUILT_IN u32 __opencl_get_max_sub_group_size() { return __opencl_min_u32(block_threads(), 32); }
BUILT_IN u32 __opencl_get_sub_group_size() {
  if (block_threads() % 32 == 0) return 32;
  return __opencl_min_u32(block_threads() - thread_rank() / 32 * 32, 32);
}

__BOOTH_INLINE u32 members() { return ~0u >> (32 - __opencl_get_sub_group_size()); }

BUILT_IN void __opencl_barrier() { __booth_barrier(); }
BUILT_IN void __opencl_work_group_barrier() { __booth_barrier(); }
BUILT_IN void __opencl_wait_group_events() { __booth_barrier(); }
BUILT_IN void __opencl_sub_group_barrier() { __booth_warp_barrier(members()); }

// booth_opencl.h's `__abend`.
BUILT_IN void __opencl___abend(u32 code, const CONSTANT char* reason) {
  __booth_abend(code, reason ? (const char*)reason : nullptr);
}

#define COMPARE_EXCHANGE(T)                                                                       \
  BUILT_IN bool __opencl_compare_exchange_##T(T* place, T* expected, T desired) {                 \
    return __atomic_compare_exchange(place, (Any##T*)expected, &desired, false, __ATOMIC_SEQ_CST, \
                                     __ATOMIC_SEQ_CST);                                           \
  }

using Anyu32 __attribute__((may_alias)) = u32;
using Anyu64 __attribute__((may_alias)) = u64;
COMPARE_EXCHANGE(u32)
COMPARE_EXCHANGE(u64)

// The asynchronous copies, by the size of an element.
#define GROUP_COPIES(bytes, Word)                                                           \
  struct __attribute__((may_alias)) Element##bytes {                                        \
    Word words[bytes / sizeof(Word)];                                                       \
  };                                                                                        \
  BUILT_IN void __opencl_gather_##bytes(                                                    \
      LOCAL Element##bytes* to, const GLOBAL Element##bytes* from, u64 count, u64 stride) { \
    for (u64 i = thread_rank(); i < count; i += block_threads()) {                          \
      __builtin_memcpy_inline(to + i, from + i * stride, bytes);                            \
    }                                                                                       \
  }                                                                                         \
  BUILT_IN void __opencl_scatter_##bytes(                                                   \
      GLOBAL Element##bytes* to, const LOCAL Element##bytes* from, u64 count, u64 stride) { \
    for (u64 i = thread_rank(); i < count; i += block_threads()) {                          \
      __builtin_memcpy_inline(to + i * stride, from + i, bytes);                            \
    }                                                                                       \
  }

GROUP_COPIES(1, u8)
GROUP_COPIES(2, u16)
GROUP_COPIES(4, u32)
GROUP_COPIES(8, u64)
GROUP_COPIES(16, u64)
GROUP_COPIES(32, u64)
GROUP_COPIES(64, u64)
GROUP_COPIES(128, u64)

template <class T>
constexpr T largest =
    __is_floating_point(T) ? T(__builtin_inf()) : T(~0ul >> (64 - bits_in<T> + __is_signed(T)));

struct Add {
  template <class T>
  static constexpr T nothing = 0;
  template <class T>
  static T of(T a, T b) {
    if constexpr (__is_floating_point(T))
      return a + b;
    else
      return u64(a) + u64(b);
  }
};
struct Min {
  template <class T>
  static constexpr T nothing = largest<T>;
  template <class T>
  static T of(T a, T b) {
    return __builtin_elementwise_min(a, b);
  }
};
struct Max {
  template <class T>
  static constexpr T nothing = __is_signed(T) ? -largest<T> - 1 : 0;
  template <class T>
  static T of(T a, T b) {
    return __builtin_elementwise_max(a, b);
  }
};

/// Which threads' values go into a thread's result.
enum class Span { reduce, scan_inclusive, scan_exclusive };

// Reading only lower lanes is safe in a last warp that is not full.
template <class Operation, class T>
__BOOTH_INLINE T over_warp(T value, Span span) {
  const auto lower = [&](u32 distance) {
    const bool exists = lane() >= distance;
    const T other = __booth::shuffle(members(), value, exists ? lane() - distance : lane());
    return exists ? other : Operation::template nothing<T>;
  };
#pragma unroll
  for (u32 distance = 1; distance < 32; distance *= 2)
    value = Operation::of(lower(distance), value);
  if (span == Span::reduce)
    return __booth::shuffle(members(), value, __opencl_get_sub_group_size() - 1);
  return span == Span::scan_exclusive ? lower(1) : value;
}

/// A value for each warp of the largest block.
template <class T>
static LOCAL T scratch[32] __attribute__((loader_uninitialized));

template <class Operation, class T>
__BOOTH_INLINE T over_block(T value, Span span) {
  const u32 warp = __opencl_get_sub_group_id();
  const bool reduces = span == Span::reduce;
  const T within = over_warp<Operation>(value, reduces ? Span::scan_inclusive : span);
  if (lane() == __opencl_get_sub_group_size() - 1) {
    scratch<T>[warp] = span == Span::scan_exclusive ? Operation::of(within, value) : within;
  }
  __booth_barrier();
  T total = Operation::template nothing<T>;
  for (u32 i = 0; i < (reduces ? __opencl_get_num_sub_groups() : warp); ++i) {
    total = Operation::template of<T>(total, scratch<T>[i]);
  }
  __booth_barrier();
  return reduces ? total : Operation::of(total, within);
}

template <class T>
__BOOTH_INLINE T broadcast(T value, u64 x, u64 y, u64 z) {
  if (thread_rank() == (z * __booth_block_size(1) + y) * __booth_block_size(0) + x)
    scratch<T>[0] = value;
  __booth_barrier();
  value = scratch<T>[0];
  __booth_barrier();
  return value;
}

#define COLLECTIVE(T, span, name, Operation)                  \
  BUILT_IN T __opencl_sub_group_##span##_##name##_##T(T x) {  \
    return over_warp<Operation>(x, Span::span);               \
  }                                                           \
  BUILT_IN T __opencl_work_group_##span##_##name##_##T(T x) { \
    return over_block<Operation>(x, Span::span);              \
  }

#define COLLECTIVES_OVER(T, span) \
  COLLECTIVE(T, span, add, Add)   \
  COLLECTIVE(T, span, min, Min)   \
  COLLECTIVE(T, span, max, Max)

#define SHUFFLE(T, name, source)                                 \
  BUILT_IN T __opencl_sub_group_##name##_##T(T x, u32 operand) { \
    return __booth::shuffle(members(), x, (source) % 32);        \
  }

#define SHUFFLES(T)                         \
  SHUFFLE(T, broadcast, operand)            \
  SHUFFLE(T, shuffle, operand)              \
  SHUFFLE(T, shuffle_xor, lane() ^ operand) \
  SHUFFLE(T, shuffle_up, lane() - operand)  \
  SHUFFLE(T, shuffle_down, lane() + operand)

#define COLLECTIVES(T)                                                         \
  COLLECTIVES_OVER(T, reduce)                                                  \
  COLLECTIVES_OVER(T, scan_inclusive)                                          \
  COLLECTIVES_OVER(T, scan_exclusive)                                          \
  SHUFFLES(T)                                                                  \
  BUILT_IN T __opencl_work_group_broadcast_##T(T value, u64 x, u64 y, u64 z) { \
    return broadcast(value, x, y, z);                                          \
  }

SHUFFLES(i8)
SHUFFLES(u8)
SHUFFLES(i16)
SHUFFLES(u16)
COLLECTIVES(i32)
COLLECTIVES(u32)
COLLECTIVES(i64)
COLLECTIVES(u64)
COLLECTIVES(f32)
COLLECTIVES(f64)

BUILT_IN i32 __opencl_sub_group_any(i32 holds) {
  return __booth_warp_ballot(members(), holds) != 0;
}
BUILT_IN i32 __opencl_sub_group_all(i32 holds) { return !__opencl_sub_group_any(!holds); }
BUILT_IN i32 __opencl_work_group_any(i32 holds) {
  return __opencl_work_group_reduce_max_i32(holds != 0);
}
BUILT_IN i32 __opencl_work_group_all(i32 holds) { return !__opencl_work_group_any(!holds); }
