#version 450
// Keeps: key held swaps
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint words[]; };

uint insert(uint end) {
  uint key = words[end];
  uint swaps = 0u;
  for (uint at = end; at > 0u; at--) {
    uint held = words[at - 1u];
    if (held <= key) return swaps;
    words[at] = held;      // kept
    words[at - 1u] = key;  // kept
    swaps++;
  }
  return swaps;
}

void main() {
  for (uint end = 1u; end < 24u; end++) {
    words[32u + end] = insert(end);  // kept
  }
}
