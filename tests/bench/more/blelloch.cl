__kernel void blelloch(__global const int* x, __global int* out) {
  __local int s[512];
  int t = get_local_id(0), base = get_group_id(0) * 512, offset = 1;
  s[2 * t] = x[base + 2 * t]; s[2 * t + 1] = x[base + 2 * t + 1];
  for (int d = 256; d > 0; d >>= 1, offset *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < d) s[offset * (2 * t + 2) - 1] += s[offset * (2 * t + 1) - 1];
  }
  if (t == 0) s[511] = 0;
  for (int d = 1; d < 512; d *= 2) {
    offset >>= 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < d) { int a = offset * (2 * t + 1) - 1, b = offset * (2 * t + 2) - 1, v = s[a]; s[a] = s[b]; s[b] += v; }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[base + 2 * t] = s[2 * t]; out[base + 2 * t + 1] = s[2 * t + 1];
}
