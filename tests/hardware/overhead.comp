#version 450
// Runs a serial computation in few invocations, so that many dispatches fit on a GPU at once.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Results { uint results[]; };
#ifdef VULKAN
layout(push_constant) uniform Constants { uint iteration_count; };
#else
layout(location = 0) uniform uint iteration_count;
#endif

void main() {
  uint value = gl_GlobalInvocationID.x;
  for (uint iteration = 0u; iteration < iteration_count; ++iteration) {
    value = (value ^ (value >> 7)) * 747796405u + 1u;
  }
  // This store keeps the compiler from removing the loop. It almost never runs.
  if (value == 0u) results[0] = 1u;
}
