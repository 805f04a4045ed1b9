__kernel void gridscale(uint n, float a, __global const float* x, __global float* out) {
  for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) out[i] = a * x[i] + 1.0f;
}
