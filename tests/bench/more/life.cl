__kernel void life(int n, __global const uchar* x, __global uchar* out) {
  int i = get_global_id(0), c = i % n, r = i / n, alive = 0;
  for (int dy = -1; dy <= 1; ++dy)
    for (int dx = -1; dx <= 1; ++dx) alive += x[(r + dy + n) % n * n + (c + dx + n) % n];
  out[i] = alive == 3 || (alive == 4 && x[i]);
}
