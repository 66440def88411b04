#version 450
// Keeps: pick mixed
// An array is copied into a local, and the copy can be replaced by an access chain further down.
layout(local_size_x = 1) in;
struct Item { uint weight; uint tags[3]; };
layout(binding = 0) readonly buffer Source { uint choice; Item items[4]; };
layout(binding = 0) writeonly buffer Target { layout(offset = 256) uint results[]; };

void stir(inout Item item, out uint old, uint by) {
  old = item.weight;
  item.weight = item.weight * 3u + by;
}

void main() {
  Item copies[4] = items;
  uint pick = choice % 4u;
  Item item = copies[pick];
  uint old;
  stir(item, old, item.tags[1]);
  uint mixed = item.weight ^ old;
  switch (pick) {
    case 0u: results[0] = mixed;  // kept
    case 1u: results[1] = old; break;  // kept
    default: results[2] = item.tags[pick - 1u];  // kept
  }
  results[3] = mixed;  // kept
}
