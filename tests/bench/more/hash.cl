__kernel void hash(int rounds, __global const ulong* x, __global uint* out) {
  ulong h = x[get_global_id(0)];
  for (int r = 0; r < rounds; ++r) { h ^= h >> 33; h *= 0xff51afd7ed558ccdUL; h ^= h >> 29; h += r; }
  out[get_global_id(0)] = h;
}
