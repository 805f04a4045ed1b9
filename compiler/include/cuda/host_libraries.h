// Stands for the headers of libraries that only host code calls. The bodies of host functions are
// never read, so all that a source needs of them is the types in its declarations.
#pragma once
#pragma clang system_header

#include <cuComplex.h>
#include <cuda_bf16.h>
#include <stdint.h>

typedef struct __booth_library *cublasHandle_t, *cublasLtHandle_t, *curandGenerator_t,
    *cusolverDnHandle_t, *cusparseHandle_t;
typedef int cufftHandle;
typedef float cufftReal;
typedef double cufftDoubleReal;
typedef cuFloatComplex cufftComplex;
typedef cuDoubleComplex cufftDoubleComplex;

enum cublasStatus_t { CUBLAS_STATUS_SUCCESS };
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C };
enum cublasComputeType_t {
  CUBLAS_COMPUTE_16F = 64,
  CUBLAS_COMPUTE_32F = 68,
  CUBLAS_COMPUTE_64F = 70
};
typedef enum cufftResult_t { CUFFT_SUCCESS } cufftResult;
enum curandStatus_t { CURAND_STATUS_SUCCESS };
enum cusolverStatus_t { CUSOLVER_STATUS_SUCCESS };
enum cusparseStatus_t { CUSPARSE_STATUS_SUCCESS };
