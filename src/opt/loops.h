/* The passes on loops. They leave kernels alone, whose loops need not nest. */
#ifndef SPRY_OPT_LOOPS_H
#define SPRY_OPT_LOOPS_H

#include "opt/passes.h"

/* Each fully unrolls the loops that end after a known number of trips, and never one marked DontUnroll. */

/* Only loops marked Unroll. */
bool unroll_marked_loops(Ir *ir, Function *function);
/* Those, and any loop that does not grow by it, or grows a little and frees a local array. */
bool unroll_for_speed(Ir *ir, Function *function);
/* Only loops that do not grow by it. */
bool unroll_for_size(Ir *ir, Function *function);

/* Moves what is the same on every trip to before the loop, where that pays. Adds no block. */
bool hoist_invariants(Ir *ir, Function *function);
/* Moves all that it can, after giving each loop a block before it that leads nowhere else. */
bool hoist_into_preheaders(Ir *ir, Function *function);
/* Gives one loop such a block, and returns it. */
Ref add_preheader(Ir *ir, Function *function, Ref ref, Ref latch);

#endif
