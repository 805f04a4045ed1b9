// BLAS level 3: C = alpha op(A) op(B) + beta C, in column-major order, where op(A) is m by k and
// op(B) is k by n. A thread for each element of C, in square blocks of any size up to 32 by 32.

constexpr int largest_tile = 32;

// An element of op(M), or 0 past its edge.
template <class Real>
__device__ Real element(const Real* matrix, int leading, bool transposed, int rows, int columns,
                        int row, int column) {
  if (row >= rows || column >= columns) return 0;
  return transposed ? matrix[column + (long)row * leading] : matrix[row + (long)column * leading];
}

template <class Real>
__global__ void gemm(bool transa, bool transb, int m, int n, int k, Real alpha, const Real* a,
                     int lda, const Real* b, int ldb, Real beta, Real* c, int ldc) {
  __shared__ Real tile_a[largest_tile][largest_tile], tile_b[largest_tile][largest_tile];
  const int tile = blockDim.x, x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.x * tile + x, column = blockIdx.y * tile + y;
  assert(blockDim.y == blockDim.x);
  Real sum = 0;
  for (int start = 0; start < k; start += tile) {
    tile_a[y][x] = element(a, lda, transa, m, k, row, start + y);
    tile_b[y][x] = element(b, ldb, transb, k, n, start + x, column);
    __syncthreads();
    for (int at = 0; at < tile; ++at) sum += tile_a[at][x] * tile_b[y][at];
    __syncthreads();
  }
  if (row >= m || column >= n) return;
  Real& out = c[row + (long)column * ldc];
  out = beta == 0 ? alpha * sum : alpha * sum + beta * out;
}
