/* Integers that move by a fixed step on each trip of a loop, and what follows from them. Trips count from 0. */
#ifndef SPRY_ANALYSIS_COUNTERS_H
#define SPRY_ANALYSIS_COUNTERS_H

#include "analysis/loops.h"
#include "analysis/range.h"

/* start + step * trip, in 32 bits. */
typedef struct Line {
  uint32_t start, step;
} Line;

/* False unless the value is a 32-bit integer made of constants and of this loop's counters. */
bool line_of(const Ir *ir, const Loop *loop, Ref value, Line *out);

/* Holds on the trips where difference + slope * trip has one of these signs. */
typedef struct Comparison {
  int64_t difference, slope;
  int64_t last_exact; /* the last trip before either side wraps around */
  uint32_t signs;
} Comparison;

/* False unless the condition compares two lines. */
bool comparison_of(const Ir *ir, const Loop *loop, Ref condition, Comparison *out);
bool comparison_holds(const Comparison *comparison, int64_t trip);
/* The first later trip on which the outcome is not known to be that of this one. */
int64_t comparison_steady_until(const Comparison *comparison, int64_t trip);

enum { UNKNOWN_TRIP = -1 };

/* A loop's only break, which each trip comes to. */
typedef struct LoopTest {
  Ref block, condition;
  Ref onward; /* the target that stays in the loop */
  bool leaves_if;
  int64_t last_trip; /* on which it leaves, or UNKNOWN_TRIP */
} LoopTest;

bool find_loop_test(const Ir *ir, const Loop *loop, LoopTest *out);

static inline bool is_loop_invariant(const Ir *ir, const Loop *loop, Ref value) {
  return !ir_is_in_block(ir, value) || !ir_construct_contains(ir, loop->header, ir_parent(ir, value));
}

#endif
