__kernel void kmeans(int k, int dims, __global const float* points, __global const float* centres, __global int* out) {
  int i = get_global_id(0), best = 0;
  float least = INFINITY;
  for (int c = 0; c < k; ++c) {
    float d = 0.0f;
    for (int f = 0; f < dims; ++f) { float e = points[i * dims + f] - centres[c * dims + f]; d += e * e; }
    if (d < least) { least = d; best = c; }
  }
  out[i] = best;
}
