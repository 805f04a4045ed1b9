__kernel void search(int n, __global const int* sorted, __global const int* keys, __global int* out) {
  int key = keys[get_global_id(0)], low = 0, high = n;
  while (low < high) {
    int mid = (low + high) / 2;
    if (sorted[mid] < key) low = mid + 1; else high = mid;
  }
  out[get_global_id(0)] = low;
}
