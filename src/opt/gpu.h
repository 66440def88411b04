/* Passes whose gain shows in a driver's machine code more than in the module's size. docs/gpu.md has the figures. */
#ifndef SPRY_OPT_GPU_H
#define SPRY_OPT_GPU_H

#include "opt/passes.h"

/* Drops the masks, clamps, comparisons and branches that ranges decide, and makes signed operations unsigned. What it
 * finds is left for simplify and sweep to finish. */
bool use_ranges(Ir *ir);
/* The same, but it adds no instruction. */
bool use_ranges_for_size(Ir *ir);

/* Holds each constant table once, and computes the entries of small ones instead of loading them. Turns the run-time
 * indexes of short local arrays into selects, and those arrays into values. */
bool lower_local_arrays(Ir *ir, Function *function);
/* Only the first of these. */
bool share_tables(Ir *ir, Function *function);

/* Makes (x + a) + (y + b) into (x + y) + (a + b), for integers. */
bool gather_offsets(Ir *ir, Function *function);

/* Moves what both arms of a branch compute to before it. */
bool lift_common_code(Ir *ir, Function *function);
/* Moves a value down into the branch that alone uses it. */
bool sink_values(Ir *ir, Function *function);

/* A scalar condition, in the form that a select of this type takes in the module's version. */
Ref emit_condition_for(Cursor *cursor, Ref condition, Ref type);

#endif
