__kernel void stencil3(int n, __global const float* x, __global float* out) {
  int i = get_global_id(0), j = get_global_id(1);
  if (i == 0 || j == 0 || i >= n - 1 || j >= n - 1) return;
  for (int k = 1; k < n - 1; ++k) {
    int c = (k * n + j) * n + i;
    out[c] = x[c - 1] + x[c + 1] + x[c - n] + x[c + n] + x[c - n * n] + x[c + n * n] - 6.0f * x[c];
  }
}
