/* A stable merge sort; qsort may allocate behind the caller's back. */
#ifndef SPRY_BASE_SORT_H
#define SPRY_BASE_SORT_H

#include "base/arena.h"

typedef bool SortBefore(const void *context, const void *a, const void *b);

/* Borrows from the arena, and leaves it as it was. */
void sort_stable(Arena *arena, void *items, size_t count, size_t item_size, SortBefore *before, const void *context);
void sort_words(Arena *arena, uint32_t *words, size_t count);

#endif
