/* What stands in the way of running the parts of loops in another order. */
#ifndef SPRY_ANALYSIS_DEPENDENCE_H
#define SPRY_ANALYSIS_DEPENDENCE_H

#include "analysis/counters.h"

enum { MAX_LOOP_ACCESSES = 64 };

/* A loop that does nothing but compute, load and store, and is left only by its test. */
typedef struct PlainLoop {
  Loop loop;
  LoopTest test;
  uint32_t access_count;
  Ref accesses[MAX_LOOP_ACCESSES]; /* its loads and stores, in order */
} PlainLoop;

/* False for any other loop, and for one with more accesses. */
bool describe_plain_loop(const Ir *ir, const Loop *loop, PlainLoop *out);

/* Whether one of the two accesses is a store that may touch the other's memory. */
bool accesses_may_conflict(const Ir *ir, Ref a, Ref b);

/* The same, where `ahead` runs on a later trip than `behind`. Their loops are one, or have the same trips. */
bool conflicts_across_trips(const Ir *ir, const PlainLoop *ahead_loop, Ref ahead, const PlainLoop *behind_loop,
                            Ref behind);

/* An estimate of the most values that are live at once in the loop. */
uint32_t register_pressure(Ir *ir, const Loop *loop);

#endif
