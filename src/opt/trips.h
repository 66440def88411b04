/* Copies a loop's trips, one after another, into straight code. Full and partial unrolling share it. */
#ifndef SPRY_OPT_TRIPS_H
#define SPRY_OPT_TRIPS_H

#include "analysis/loops.h"
#include "opt/passes.h"

typedef struct Trips {
  Ir *ir;
  Function *function;
  const Loop *loop;
  Marks now;           /* what stands for each of the loop's nodes on the trip at hand */
  Words phis, carried; /* the header's phis, and what they hold on the coming trip */
  Ref tail;            /* the block that is to lead to the coming trip */
} Trips;

/* Forgets the last trip, and lets each phi stand for what it carries. */
void begin_trip(Trips *trips);
/* Takes what the phis will carry from the trip at hand. */
void carry_over(Trips *trips);
/* Takes a trip that ir_copy_blocks has copied, with its decided branches resolved, and puts it after the one before.
 * Its breaks lead to `exit`. */
void append_trip(Trips *trips, Ref exit);

/* Makes a loop's header, or a copy of it, an ordinary block. It may branch to `merge` and `continue_target`. */
void demote_header(Ir *ir, Ref header, Ref merge, Ref continue_target);

#endif
