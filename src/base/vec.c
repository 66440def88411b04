#include "base/vec.h"

#include "base/job.h"

enum { FEWEST_ITEMS = 8 };

void *vec_enlarge(Arena *arena, void *items, uint32_t *capacity, uint64_t wanted, size_t item_size) {
  if (wanted > UINT32_MAX) job_fail(arena->job, SPRY_ERROR_LIMIT, "a table would pass the limit of 2^32 entries");
  uint64_t enlarged = MIN(MAX(MAX(wanted, 2 * (uint64_t)*capacity), FEWEST_ITEMS), UINT32_MAX);
  items = arena_grow(arena, items, *capacity * item_size, enlarged * item_size);
  *capacity = (uint32_t)enlarged;
  return items;
}

void words_append_string(Arena *arena, Words *words, const char *text, size_t length) {
  size_t count = length / 4 + 1;
  vec_reserve(arena, *words, count);
  words->items[words->count + count - 1] = 0;
  if (length) memcpy(words->items + words->count, text, length);
  words->count += (uint32_t)count;
}
