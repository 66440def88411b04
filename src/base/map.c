#include "base/map.h"

#include "base/job.h"

uint64_t hash_bytes(const void *bytes, size_t size) {
  const unsigned char *at = bytes;
  uint64_t hash = size, piece = 0;
  for (; size >= sizeof piece; size -= sizeof piece, at += sizeof piece) {
    memcpy(&piece, at, sizeof piece);
    hash = hash_mix(hash, piece);
  }
  for (piece = 0; size; size--) piece = piece << 8 | at[size - 1];
  return hash_mix(hash, piece);
}

void map_reserve(Arena *arena, Map *map, uint32_t count) {
  if (count <= map->capacity / 2) return;
  if (count > UINT32_MAX / 4) job_fail(arena->job, SPRY_ERROR_LIMIT, "a table would pass the limit of 2^30 entries");
  Map larger = {.count = map->count, .capacity = 16};
  while (larger.capacity / 2 < count) larger.capacity *= 2;
  larger.slots = arena_zeroed_array(arena, MapSlot, larger.capacity);
  for (uint32_t i = 0; i < map->capacity; i++) {
    MapSlot slot = map->slots[i];
    if (slot.value) *map_find_slot(&larger, map_key(slot.key_high, slot.key_low)) = slot;
  }
  if (map->slots) arena_discard(arena, map->slots, map->capacity * sizeof(MapSlot));
  *map = larger;
}
