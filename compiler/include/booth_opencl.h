// What every OpenCL C source starts with.
#pragma once
#pragma clang system_header

#include <opencl-c-base.h>

#define __OPENCL_VERSION__ 300
#define __BOOTH__ 1

// The math library is shared with CUDA, which has this value.
#undef FP_ILOGBNAN
#define FP_ILOGBNAN INT_MIN

// Vendors' compilers take a `size_t` parameter, and programs have come to rely on it.
#pragma OPENCL EXTENSION __cl_clang_non_portable_kernel_param_types : enable

// OpenCL C lets only printf be variadic.
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : enable
void SYSPRINT(__constant const char* tag, __constant const char* format, ...)
    __attribute__((format(printf, 2, 3)));
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : disable

__attribute__((noreturn)) void __abend(unsigned code, __constant char* reason);
#define __booth_assert(reason) __abend(4095, reason)

static inline __attribute__((always_inline, nodebug, noreturn)) void ABEND(unsigned __code)
    __attribute__((diagnose_if(__code > 4095, "a user's abend code is 0 to 4095", "error"))) {
  __abend(__code, 0);
}

void SNAP() __attribute__((unavailable("SNAP is not in this release")));

// So that portable sources can ask, with #ifdef, whether they have these.
#define SYSPRINT SYSPRINT
#define ABEND ABEND
