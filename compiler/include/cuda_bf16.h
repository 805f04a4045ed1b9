// CUDA's and HIP's bfloat16.
#ifndef __BOOTH_CUDA_BF16_H
#define __BOOTH_CUDA_BF16_H
#pragma clang system_header

#include "cuda_fp16.h"

namespace __booth {

/// Not Clang's `__bf16`: few processors have instructions for that, and a library call would not go
/// into vector lanes. Signatures know this type by its annotation.
struct __attribute__((annotate("booth.bf16"), may_alias)) Bfloat16 {
  unsigned short stored;

  Bfloat16() = default;
  __BOOTH_ANYWHERE explicit constexpr Bfloat16(float number) : stored(nearest(number)) {}
  template <class T>
  __BOOTH_ANYWHERE explicit constexpr Bfloat16(T number) : Bfloat16(odd_if_inexact(+number)) {}

  __BOOTH_ANYWHERE constexpr operator float() const {
    return __builtin_bit_cast(float, (unsigned)stored << 16);
  }

  static __BOOTH_ANYWHERE constexpr unsigned short nearest(float number) {
    const unsigned bits = __builtin_bit_cast(unsigned, number);
    return number != number ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }

  /// A float that rounds to the same bfloat16 as `number` does.
  template <class T>
  static __BOOTH_ANYWHERE constexpr float odd_if_inexact(T number) {
    const float below = round_to<float>(number, downward), above = round_to<float>(number, upward);
    return __builtin_bit_cast(unsigned, below) & 1 ? below : above;
  }
};

}  // namespace __booth

#define __BOOTH_ONE __nv_bfloat16
#define __BOOTH_TWO __nv_bfloat162
#define __BOOTH_NUMBER_TYPE __booth::Bfloat16
#define __BOOTH_NAME(before, after) before##bfloat16##after
#include "cuda/small_floats.h"

typedef __nv_bfloat16 nv_bfloat16, __hip_bfloat16;
typedef __nv_bfloat162 nv_bfloat162, __hip_bfloat162;
typedef __booth_bfloat16_raw __nv_bfloat16_raw;
typedef __booth_bfloat162_raw __nv_bfloat162_raw;

__BOOTH_ANYWHERE __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 a) { return {a, a}; }

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)

#endif
