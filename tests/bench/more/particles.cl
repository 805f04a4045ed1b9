__kernel void particles(float dt, __global const float4* position, __global const float4* velocity, __global float4* out) {
  size_t i = get_global_id(0);
  float4 p = position[i] + dt * velocity[i];
  if (p.y < 0.0f) p.y = -p.y;
  out[i] = p;
}
