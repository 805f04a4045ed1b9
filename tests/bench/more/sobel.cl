__kernel void sobel(uint n, __global const uchar* x, __global uchar* out) {
  uint c = get_global_id(0), r = get_global_id(1), i = r * n + c;
  if (c < 1 || r < 1 || c >= n - 1 || r >= n - 1) return;
  int gx = x[i - n + 1] + 2 * x[i + 1] + x[i + n + 1] - x[i - n - 1] - 2 * x[i - 1] - x[i + n - 1];
  int gy = x[i + n - 1] + 2 * x[i + n] + x[i + n + 1] - x[i - n - 1] - 2 * x[i - n] - x[i - n + 1];
  out[i] = min(255u, abs(gx) + abs(gy));
}
