// CUDA's and HIP's half precision.
#ifndef __BOOTH_CUDA_FP16_H
#define __BOOTH_CUDA_FP16_H
#pragma clang system_header

#define __BOOTH_ONE __half
#define __BOOTH_TWO __half2
#define __BOOTH_NUMBER_TYPE _Float16
#define __BOOTH_NAME(before, after) before##half##after
#include "cuda/small_floats.h"

typedef __half half;
typedef __half2 half2;
typedef __booth_half_raw __half_raw;
typedef __booth_half2_raw __half2_raw;

__BOOTH_ANYWHERE __half2 __half2half2(__half a) { return {a, a}; }

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)

#endif
