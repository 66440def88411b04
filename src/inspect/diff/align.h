/* Pairs the items of two sequences by their keys, keeping their order. */
#ifndef SPRY_INSPECT_DIFF_ALIGN_H
#define SPRY_INSPECT_DIFF_ALIGN_H

#include "base/arena.h"

/* The items from `first` up to `end`. The arrays are by item, and items count from 1, so that a partner of 0 is none.
 */
typedef struct Run {
  const uint64_t *keys;
  uint32_t *partners;
  uint32_t first, end;
} Run;

/* Pairs items whose key occurs once in each run. Neither run may hold pairs yet. */
void align_unique(Arena *scratch, Run a, Run b);
/* Pairs what it can between the pairs that the runs hold already. */
void align_gaps(Arena *scratch, Run a, Run b);

#endif
