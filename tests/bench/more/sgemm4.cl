__kernel void sgemm4(int n, __global const float* a, __global const float* b, __global float* out) {
  __local float ta[16][64], tb[16][64];
  int tx = get_local_id(0), ty = get_local_id(1), col = get_group_id(0) * 64, row = get_group_id(1) * 64;
  float acc[4][4] = {{0}};
  for (int t = 0; t < n; t += 16) {
    for (int m = 0; m < 4; ++m) {
      ta[tx][ty + 16 * m] = a[(row + ty + 16 * m) * n + t + tx];
      tb[ty][tx + 16 * m] = b[(t + ty) * n + col + tx + 16 * m];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; ++k)
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) acc[i][j] += ta[k][ty + 16 * i] * tb[k][tx + 16 * j];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j) out[(row + ty + 16 * i) * n + col + tx + 16 * j] = acc[i][j];
}
