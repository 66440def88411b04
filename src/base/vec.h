/* Growable arrays in an arena. A zeroed one is empty. Growing moves the items, so hold indexes, not pointers. */
#ifndef SPRY_BASE_VEC_H
#define SPRY_BASE_VEC_H

#include "base/arena.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): some arguments are type names */
#define Vec(Type)             \
  struct {                    \
    Type *items;              \
    uint32_t count, capacity; \
  }

#define vec_each(Type, item, vec) \
  for (Type *item = (vec).items; (vec).count && item != (vec).items + (vec).count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

typedef Vec(uint32_t) Words;

void *vec_enlarge(Arena *arena, void *items, uint32_t *capacity, uint64_t wanted, size_t item_size);

/* Makes room for `extra` more items. */
#define vec_reserve(arena, vec, extra)                                                                          \
  (UNLIKELY((uint64_t)(vec).count + (extra) > (vec).capacity)                                                   \
       ? (void)((vec).items = vec_enlarge(arena, (vec).items, &(vec).capacity, (uint64_t)(vec).count + (extra), \
                                          sizeof *(vec).items))                                                 \
       : (void)0)

/* The value is computed after the room is made, so it must not itself grow the vector. */
#define vec_push(arena, vec, ...) \
  (vec_reserve(arena, vec, 1), (vec).items[(vec).count] = (__VA_ARGS__), (void)(vec).count++)
#define vec_pop(vec) ((vec).items[--(vec).count])
#define vec_last(vec) ((vec).items[(vec).count - 1])

static inline void words_append(Arena *arena, Words *words, const uint32_t *more, size_t count) {
  if (!count) return;
  vec_reserve(arena, *words, count);
  memcpy(words->items + words->count, more, count * sizeof *more);
  words->count += (uint32_t)count;
}

/* Appends a literal string as SPIR-V stores it: terminated, and padded with zeros to a whole word. */
void words_append_string(Arena *arena, Words *words, const char *text, size_t length);

#endif
