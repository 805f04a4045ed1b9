// CUDA's and HIP's bfloat16.
#ifndef __BOOTH_CUDA_BF16_H
#define __BOOTH_CUDA_BF16_H
#pragma clang system_header

#include "cuda_fp16.h"

#define __BOOTH_ONE __nv_bfloat16
#define __BOOTH_TWO __nv_bfloat162
#define __BOOTH_NUMBER_TYPE __bf16
#define __BOOTH_NAME(before, after) before##bfloat16##after
#include "cuda/small_floats.h"

typedef __nv_bfloat16 nv_bfloat16, __hip_bfloat16;
typedef __nv_bfloat162 nv_bfloat162, __hip_bfloat162;
typedef __booth_bfloat16_raw __nv_bfloat16_raw;
typedef __booth_bfloat162_raw __nv_bfloat162_raw;

__BOOTH_ANYWHERE __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 a) { return {a, a}; }

#endif
