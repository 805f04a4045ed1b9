__kernel void gemv(int n, __global const float* a, __global const float* x, __global float* out) {
  int row = get_global_id(0);
  float sum = 0.0f;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * x[k];
  out[row] = sum;
}
