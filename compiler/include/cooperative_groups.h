// Cooperative groups within a block: the block itself, tiles of a warp, and the coalesced threads.
#ifndef __BOOTH_COOPERATIVE_GROUPS_H
#define __BOOTH_COOPERATIVE_GROUPS_H
#pragma clang system_header

namespace cooperative_groups {

/// Any of the groups below: some lanes of a warp or, with none, the block.
class thread_group {
 public:
  __BOOTH_INLINE explicit thread_group(unsigned lanes) : __lanes(lanes) {}
  __BOOTH_INLINE void sync() const { __lanes ? __syncwarp(__lanes) : __booth_barrier(); }
  __BOOTH_INLINE unsigned size() const {
    return __lanes ? __popc(__lanes) : __booth::block_threads();
  }
  __BOOTH_INLINE unsigned num_threads() const { return size(); }
  __BOOTH_INLINE unsigned thread_rank() const {
    return __lanes ? __popc(__lanes & ((1u << __booth::lane()) - 1)) : __booth::thread_rank();
  }

  unsigned __lanes;
};

struct thread_block : thread_group {
  __BOOTH_INLINE thread_block() : thread_group(0) {}
  static __BOOTH_INLINE void sync() { __booth_barrier(); }
  static __BOOTH_INLINE unsigned size() { return __booth::block_threads(); }
  static __BOOTH_INLINE unsigned num_threads() { return size(); }
  static __BOOTH_INLINE unsigned thread_rank() { return __booth::thread_rank(); }
  static __BOOTH_INLINE dim3 group_index() { return blockIdx; }
  static __BOOTH_INLINE dim3 thread_index() { return threadIdx; }
  static __BOOTH_INLINE dim3 group_dim() { return blockDim; }
  static __BOOTH_INLINE dim3 dim_threads() { return blockDim; }
};

struct grid_group {
  using __Count = unsigned long long;
  static __BOOTH_INLINE __Count num_blocks() { return (__Count)gridDim.x * gridDim.y * gridDim.z; }
  static __BOOTH_INLINE __Count block_rank() {
    return ((__Count)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static __BOOTH_INLINE __Count size() { return num_blocks() * thread_block::size(); }
  static __BOOTH_INLINE __Count num_threads() { return size(); }
  static __BOOTH_INLINE __Count thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
  static __device__ void sync() __attribute__((unavailable("blocks cannot wait for one another")));
};

__BOOTH_INLINE unsigned __lanes_of_tile(unsigned width) {
  return ~0u >> (32 - width) << (__booth::lane() & -width);
}

template <unsigned width, class Parent = void>
struct thread_block_tile : thread_block_tile<width> {
  using thread_block_tile<width>::thread_block_tile;
};

template <unsigned width>
struct thread_block_tile<width, void> : thread_group {
  static_assert(width <= 32 && __builtin_popcount(width) == 1,
                "a tile has 1, 2, 4, 8, 16 or 32 threads");

  __BOOTH_INLINE thread_block_tile(unsigned parent_rank, unsigned parent_size)
      : thread_group(__lanes_of_tile(width)),
        __rank(parent_rank / width),
        __tiles((parent_size + width - 1) / width) {}
  __BOOTH_INLINE void sync() const { __syncwarp(__lanes); }
  static __BOOTH_INLINE constexpr unsigned size() { return width; }
  static __BOOTH_INLINE constexpr unsigned num_threads() { return width; }
  static __BOOTH_INLINE unsigned thread_rank() { return __booth::thread_rank() % width; }
  __BOOTH_INLINE unsigned meta_group_rank() const { return __rank; }
  __BOOTH_INLINE unsigned meta_group_size() const { return __tiles; }

#define __BOOTH_TILE_SHUFFLE(name, source)                                    \
  template <class T>                                                          \
  __BOOTH_INLINE T name(T value, unsigned operand) const {                    \
    return __booth::shuffle(__lanes, value, __booth::source(operand, width)); \
  }
  __BOOTH_TILE_SHUFFLE(shfl, lane_at)
  __BOOTH_TILE_SHUFFLE(shfl_up, lane_up)
  __BOOTH_TILE_SHUFFLE(shfl_down, lane_down)
  __BOOTH_TILE_SHUFFLE(shfl_xor, lane_xor)

  __BOOTH_INLINE unsigned ballot(int predicate) const {
    return (__ballot_sync(__lanes, predicate) & __lanes) >> (__booth::lane() & -width);
  }
  __BOOTH_INLINE int any(int predicate) const { return ballot(predicate) != 0; }
  __BOOTH_INLINE int all(int predicate) const { return ballot(!predicate) == 0; }

  unsigned __rank, __tiles;
};

struct coalesced_group : thread_group {
  using thread_group::thread_group;
  __BOOTH_INLINE void sync() const { __syncwarp(__lanes); }

  template <class T>
  __BOOTH_INLINE T shfl(T value, unsigned rank) const {
    unsigned left = __lanes;
    for (rank %= size(); rank > 0; --rank) left &= left - 1;
    return __booth::shuffle(__lanes, value, __builtin_ctz(left));
  }
  template <class T>
  __BOOTH_INLINE T shfl_up(T value, unsigned distance) const {
    return shfl(value, thread_rank() - (thread_rank() >= distance ? distance : 0));
  }
  template <class T>
  __BOOTH_INLINE T shfl_down(T value, unsigned distance) const {
    return shfl(value, thread_rank() + (thread_rank() + distance < size() ? distance : 0));
  }
  __BOOTH_INLINE int any(int predicate) const { return __any_sync(__lanes, predicate); }
  __BOOTH_INLINE int all(int predicate) const { return __all_sync(__lanes, predicate); }
};

__BOOTH_INLINE thread_block this_thread_block() { return {}; }
__BOOTH_INLINE grid_group this_grid() { return {}; }
__BOOTH_INLINE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <unsigned width, class Parent>
__BOOTH_INLINE thread_block_tile<width, Parent> tiled_partition(const Parent& parent) {
  return {parent.thread_rank(), parent.size()};
}
__BOOTH_INLINE thread_group tiled_partition(const thread_block&, unsigned width) {
  return thread_group(__lanes_of_tile(width));
}

template <class Group>
__BOOTH_INLINE void sync(const Group& group) {
  group.sync();
}

// clang-format off
#define __BOOTH_COMBINER(name, ...) \
  template <class T> struct name { __BOOTH_INLINE T operator()(T a, T b) const { return __VA_ARGS__; } };
__BOOTH_COMBINER(plus, a + b) __BOOTH_COMBINER(less, b < a ? b : a) __BOOTH_COMBINER(greater, a < b ? b : a)
__BOOTH_COMBINER(bit_and, a & b) __BOOTH_COMBINER(bit_or, a | b) __BOOTH_COMBINER(bit_xor, a ^ b)
    // clang-format on

    template <unsigned width, class Parent, class T, class Combine>
    __BOOTH_INLINE T
    reduce(const thread_block_tile<width, Parent>& tile, T value, Combine combine) {
#pragma unroll
  for (unsigned bit = width / 2; bit > 0; bit /= 2)
    value = combine(value, tile.shfl_xor(value, bit));
  return value;
}

template <class T, class Combine>
__BOOTH_INLINE T reduce(const coalesced_group& group, T value, Combine combine) {
  return __booth::reduce_lanes(group.__lanes, value, combine);
}

template <class Group, class T, class Combine = plus<T>>
__BOOTH_INLINE T inclusive_scan(const Group& group, T value, Combine combine = {}) {
  for (unsigned distance = 1; distance < group.size(); distance *= 2) {
    const T lower = group.shfl_up(value, distance);
    if (group.thread_rank() >= distance) value = combine(lower, value);
  }
  return value;
}

template <class Group, class T, class Combine = plus<T>>
__BOOTH_INLINE T exclusive_scan(const Group& group, T value, Combine combine = {}) {
  const T lower = group.shfl_up(inclusive_scan(group, value, combine), 1);
  return group.thread_rank() > 0 ? lower : T();
}

}  // namespace cooperative_groups

#endif
