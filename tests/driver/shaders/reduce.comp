#version 450
// Keeps: lane total
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { uint words[]; };
shared uint partial[16];

void main() {
  uint lane = gl_LocalInvocationIndex;
  partial[lane] = words[lane];  // kept
  for (uint stride = 8u; stride > 0u; stride /= 2u) {
    barrier();  // kept
    if (lane < stride) partial[lane] += partial[lane + stride];  // kept
  }
  barrier();
  uint total = partial[0];
  words[16u + lane] = total ^ lane;  // kept
  atomicMax(words[40], total >> lane);  // kept
}
