__kernel void gelu(int n, __global const float* x, __global float* out) {
  int i = get_global_id(0);
  if (i < n) out[i] = 0.5f * x[i] * (1.0f + tanh(0.79788456f * (x[i] + 0.044715f * x[i] * x[i] * x[i])));
}
