#include "inspect/diff/align.h"

#include "base/map.h"

/* Myers's search takes the square of the number of edits. Past this many it keeps its best path and starts again. */
enum { MAX_EDITS = 128, REPEATED = -1 };

static void pair(Run a, uint32_t in_a, Run b, uint32_t in_b) {
  a.partners[in_a] = in_b;
  b.partners[in_b] = in_a;
}

static Map items_by_key(Arena *arena, Run run) {
  Map map = {0};
  for (uint32_t item = run.first; item < run.end; item++)
    map_put(arena, &map, run.keys[item], map_get(&map, run.keys[item]) ? (uint32_t)REPEATED : item);
  return map;
}

/* Of the candidates it keeps the longest series that rises in both runs. */
void align_unique(Arena *scratch, Run a, Run b) {
  ArenaMark mark = arena_mark(scratch);
  Map in_a = items_by_key(scratch, a), in_b = items_by_key(scratch, b);
  uint32_t *lasts = arena_array(scratch, uint32_t, a.end - a.first), longest = 0; /* the best end for each length */
  uint32_t *previous = arena_array(scratch, uint32_t, a.end - a.first);
  for (uint32_t item = a.first; item < a.end; item++) {
    uint32_t other = map_get(&in_b, a.keys[item]), low = 0;
    if (!other || other == (uint32_t)REPEATED || map_get(&in_a, a.keys[item]) != item) continue;
    for (uint32_t high = longest; low < high;) {
      uint32_t middle = (low + high) / 2;
      if (map_get(&in_b, a.keys[lasts[middle]]) < other) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    previous[item - a.first] = low ? lasts[low - 1] : 0;
    lasts[low] = item;
    longest = MAX(longest, low + 1);
  }
  for (uint32_t item = longest ? lasts[longest - 1] : 0; item; item = previous[item - a.first])
    pair(a, item, b, map_get(&in_b, a.keys[item]));
  arena_rewind(scratch, mark);
}

/* A path has dropped some items of each run. Its reach is how many pairs it has made besides, or -1 if it cannot be. */
typedef int32_t Reaches[MAX_EDITS + 1][MAX_EDITS + 1];

static int32_t reach_before_match(Reaches reaches, uint32_t from_a, uint32_t from_b) {
  if (!from_a && !from_b) return 0;
  return MAX(from_a ? reaches[from_a - 1][from_b] : -1, from_b ? reaches[from_a][from_b - 1] : -1);
}

static void pair_along_path(Reaches reaches, Run a, uint32_t from_a, Run b, uint32_t from_b) {
  for (;;) {
    int32_t before = reach_before_match(reaches, from_a, from_b);
    for (uint32_t i = (uint32_t)before; i < (uint32_t)reaches[from_a][from_b]; i++)
      pair(a, a.first + from_a + i, b, b.first + from_b + i);
    if (!from_a && !from_b) return;
    if (from_a && reaches[from_a - 1][from_b] == before) {
      from_a--;
    } else {
      from_b--;
    }
  }
}

/* Pairs the start of the runs, and moves both past it. */
static void align_start(Reaches reaches, Run *a, Run *b) {
  uint32_t best_a = 0, best_b = 0, best_progress = 0, whole = a->end - a->first + b->end - b->first;
  for (uint32_t edits = 0; edits <= MAX_EDITS && best_progress < whole; edits++) {
    for (uint32_t from_a = 0; from_a <= edits; from_a++) {
      uint32_t from_b = edits - from_a;
      int32_t reach = reach_before_match(reaches, from_a, from_b);
      uint32_t in_a = a->first + from_a + (uint32_t)reach, in_b = b->first + from_b + (uint32_t)reach;
      reaches[from_a][from_b] = -1;
      if (reach < 0 || in_a > a->end || in_b > b->end) continue;
      while (in_a < a->end && in_b < b->end && a->keys[in_a] == b->keys[in_b]) in_a++, in_b++, reach++;
      reaches[from_a][from_b] = reach;
      uint32_t progress = edits + 2 * (uint32_t)reach;
      /* Of equal paths, the one that leaves the runs closest in length. */
      bool is_longer = a->end - in_a >= b->end - in_b;
      if (progress < best_progress || (progress == best_progress && !is_longer)) continue;
      best_progress = progress;
      best_a = from_a;
      best_b = from_b;
    }
  }
  pair_along_path(reaches, *a, best_a, *b, best_b);
  a->first += best_a + (uint32_t)reaches[best_a][best_b];
  b->first += best_b + (uint32_t)reaches[best_a][best_b];
}

void align_gaps(Arena *scratch, Run a, Run b) {
  ArenaMark mark = arena_mark(scratch);
  Reaches *reaches = NULL;
  while (a.first < a.end) {
    Run gap_a = a, gap_b = b;
    for (gap_a.end = a.first; gap_a.end < a.end && !a.partners[gap_a.end];) gap_a.end++;
    gap_b.end = gap_a.end < a.end ? a.partners[gap_a.end] : b.end;
    while (gap_a.first < gap_a.end && gap_b.first < gap_b.end) {
      if (!reaches) reaches = arena_alloc(scratch, sizeof *reaches);
      align_start(*reaches, &gap_a, &gap_b);
    }
    a.first = gap_a.end + 1;
    b.first = gap_b.end + 1;
  }
  arena_rewind(scratch, mark);
}
