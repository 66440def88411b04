#include "base/sort.h"

static bool is_sorted(const char *items, size_t total, size_t item_size, SortBefore *before, const void *context) {
  for (size_t at = item_size; at < total; at += item_size)
    if (before(context, items + at, items + at - item_size)) return false;
  return true;
}

void sort_stable(Arena *arena, void *items, size_t count, size_t item_size, SortBefore *before, const void *context) {
  size_t total = count * item_size;
  if (is_sorted(items, total, item_size, before, context)) return;
  ArenaMark mark = arena_mark(arena);
  char *from = items, *to = arena_alloc(arena, total);
  for (size_t run = item_size; run < total; run *= 2) {
    for (size_t start = 0; start < total; start += 2 * run) {
      size_t middle = MIN(start + run, total), end = MIN(middle + run, total), left = start, right = middle;
      for (size_t at = start; at < end; at += item_size) {
        bool take_right = left == middle || (right < end && before(context, from + right, from + left));
        size_t *source = take_right ? &right : &left;
        memcpy(to + at, from + *source, item_size);
        *source += item_size;
      }
    }
    char *merged = to;
    to = from;
    from = merged;
  }
  if (from != items) memcpy(items, from, total);
  arena_rewind(arena, mark);
}

static bool word_before(const void *context, const void *a, const void *b) {
  (void)context;
  return *(const uint32_t *)a < *(const uint32_t *)b;
}

void sort_words(Arena *arena, uint32_t *words, size_t count) {
  sort_stable(arena, words, count, sizeof *words, word_before, NULL);
}
