// What every CUDA and HIP source starts with. The build precompiles it.
#ifndef __BOOTH_CUDA_H
#define __BOOTH_CUDA_H
#pragma clang system_header

#define __BOOTH__ 1
#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 0
#define CUDA_VERSION 12000
#define CUDART_VERSION 12000

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __grid_constant__
#define __forceinline__ inline __attribute__((always_inline))
#define __inline_hint__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __maxnreg__(registers)
#define __assume(condition) __builtin_assume(condition)

// nvcc gives every file these, by way of its own headers.
#include <limits.h>
#include <stddef.h>
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
namespace std {
using ::ptrdiff_t;
using ::size_t;
}  // namespace std

#include "booth_shared.h"

#include "booth_math.h"
#include "cuda/vectors.h"

#include "cuda/atomics.h"
#include "cuda/host_api.h"
#include "cuda/intrinsics.h"
#include "cuda/threads.h"

extern "C" {
__device__ int printf(const char* format, ...) __attribute__((format(printf, 1, 2)));
__device__ void SYSPRINT(const char* tag, const char* format, ...)
    __attribute__((format(printf, 2, 3)));
// The C++ library needs these declared; a kernel that allocates is refused.
__device__ void* malloc(size_t bytes);
__device__ void free(void* memory);
}

static __BOOTH_INLINE void* memcpy(void* __to, const void* __from, size_t __bytes) {
  return __builtin_memcpy(__to, __from, __bytes);
}
static __BOOTH_INLINE void* memset(void* __to, int __byte, size_t __bytes) {
  return __builtin_memset(__to, __byte, __bytes);
}

[[noreturn]] __BOOTH_ANYWHERE void __booth_assert(const char* __reason) {
  __booth_abend(4095, __reason);
}

[[noreturn]] __BOOTH_INLINE void ABEND(unsigned __code)
    __attribute__((diagnose_if(__code > 4095, "a user's abend code is 0 to 4095", "error"))) {
  __booth_abend(__code, nullptr);
}

// So that portable sources can ask, with #ifdef, whether they have these.
#define SYSPRINT SYSPRINT
#define ABEND ABEND

[[noreturn]] __BOOTH_INLINE void __trap() { __builtin_trap(); }

#endif
