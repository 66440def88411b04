/* Sparse conditional constant propagation. */
#ifndef SPRY_OPT_PROPAGATE_H
#define SPRY_OPT_PROPAGATE_H

#include "opt/passes.h"

/* Replaces the values that are constant on every path that can run, and then simplifies. */
bool propagate_constants(Ir *ir, Function *function);
/* The same, but only where a loop's phi may be such a value. Elsewhere simplify finds as much. */
bool propagate_through_loops(Ir *ir, Function *function);

#endif
