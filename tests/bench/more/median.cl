__kernel void median(int n, __global const float* x, __global float* out) {
  int i = get_global_id(0);
  float w[15];
  for (int k = 0; k < 15; ++k) {
    float v = x[min(i + k, n - 1)];
    int j = k;
    for (; j > 0 && w[j - 1] > v; --j) w[j] = w[j - 1];
    w[j] = v;
  }
  out[i] = w[7];
}
