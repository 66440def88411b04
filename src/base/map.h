/* A hash table from 64-bit keys to nonzero 32-bit values. A zeroed one is empty. It cannot be iterated, so no
 * output can depend on its order. */
#ifndef SPRY_BASE_MAP_H
#define SPRY_BASE_MAP_H

#include "base/arena.h"

typedef struct MapSlot {
  uint32_t key_low, key_high, value;
} MapSlot;

typedef struct Map {
  MapSlot *slots;
  uint32_t count, capacity;
} Map;

static inline uint64_t map_key(uint32_t high, uint32_t low) { return (uint64_t)high << 32 | low; }

static inline uint64_t hash_mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15u;
  return hash ^ hash >> 32;
}

static inline uint64_t hash_words(uint64_t hash, const uint32_t *words, size_t count) {
  for (size_t i = 0; i < count; i++) hash = hash_mix(hash + 1, words[i]);
  return hash;
}

uint64_t hash_bytes(const void *bytes, size_t size);

static inline MapSlot *map_find_slot(const Map *map, uint64_t key) {
  uint32_t mask = map->capacity - 1;
  for (uint32_t at = (uint32_t)((key ^ key >> 29) * 0x9E3779B97F4A7C15u >> 32);; at++) {
    MapSlot *slot = &map->slots[at & mask];
    if (!slot->value || map_key(slot->key_high, slot->key_low) == key) return slot;
  }
}

/* 0 if absent. */
static inline uint32_t map_get(const Map *map, uint64_t key) { return map->count ? map_find_slot(map, key)->value : 0; }

/* Makes room for `count` keys in all. */
void map_reserve(Arena *arena, Map *map, uint32_t count);

/* Sets or overwrites. To key on longer data, use its hash, and step to key + 1 while the entry is another's. */
static inline void map_put(Arena *arena, Map *map, uint64_t key, uint32_t value) {
  if (UNLIKELY(map->count >= map->capacity / 2)) map_reserve(arena, map, map->count + 1);
  MapSlot *slot = map_find_slot(map, key);
  map->count += !slot->value;
  *slot = (MapSlot){(uint32_t)key, (uint32_t)(key >> 32), value};
}

#endif
