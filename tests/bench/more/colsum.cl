__kernel void colsum(int n, __global const float* a, __global float* out) {
  int col = get_global_id(0);
  float sum = 0.0f;
  for (int k = 0; k < n; ++k) sum += a[k * n + col];
  out[col] = sum;
}
