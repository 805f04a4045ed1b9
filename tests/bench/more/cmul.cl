__kernel void cmul(int n, __global const float2* a, __global const float2* b, __global float2* out) {
  int i = get_global_id(0);
  if (i < n) out[i] = (float2)(a[i].x * b[i].x - a[i].y * b[i].y, a[i].x * b[i].y + a[i].y * b[i].x);
}
