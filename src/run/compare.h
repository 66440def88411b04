/* Whether two modules compute the same, as far as running them shows. */
#ifndef SPRY_RUN_COMPARE_H
#define SPRY_RUN_COMPARE_H

#include "binary/index.h"

typedef enum Verdict { VERDICT_SAME, VERDICT_DIFFERENT, VERDICT_NOT_RUN } Verdict;

typedef struct Comparison {
  Verdict verdict;
  /* In job->arena, unless the same: the entry point with the output and its two values, or with the reason. */
  const char *text;
  uint32_t runs;      /* pairs of runs that agreed */
  uint64_t values;    /* defined outputs in them that were equal */
  uint64_t tolerated; /* and those that differed within the liberties that floats allow */
  uint64_t sharpened; /* those of both that no longer depend on RelaxedPrecision, as is allowed */
} Comparison;

/* Runs every entry point of `before`, and its namesake in `after`, on several seeds and specializations. An output may
 * be anything where it was undefined before; an entry point with no other outputs counts as not run. A difference in
 * one entry point outweighs another that cannot be run. */
Comparison run_compare(Job *job, const Index *before, const Index *after);

#endif
