__kernel void fft(__global const float2* x, __global float2* out) {
  __local float2 s[512];
  int t = get_local_id(0), base = get_group_id(0) * 512;
  s[t] = x[base + t]; s[t + 256] = x[base + t + 256];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int h = 256; h > 0; h >>= 1) {
    int k = t & (h - 1), i = ((t - k) << 1) + k;
    float angle = -3.14159265f * k / h, c = cos(angle), d = sin(angle);
    float2 a = s[i], b = s[i + h], e = a - b;
    s[i] = a + b; s[i + h] = (float2)(e.x * c - e.y * d, e.x * d + e.y * c);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[base + t] = s[t]; out[base + t + 256] = s[t + 256];
}
