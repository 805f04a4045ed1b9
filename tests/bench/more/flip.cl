__kernel void flip(int n, __global const float* x, __global float* out) {
  int c = get_global_id(0), r = get_global_id(1);
  if (c < n && r < n) out[c * n + r] = x[r * n + c];
}
