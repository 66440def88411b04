/* The flags that reshape loops. They leave kernels alone, whose loops need not nest. */
#ifndef SPRY_TRANSFORM_LOOPS_H
#define SPRY_TRANSFORM_LOOPS_H

#include "opt/passes.h"

/* Each value is a decimal number. */
void unroll_partially(Ir *ir, const char *factor);
void split_loops(Ir *ir, const char *pressure);
void fuse_loops(Ir *ir, const char *pressure);
bool unswitch_loops(Ir *ir);
/* Takes its threshold from the last such flag in the options, wherever that stands. */
bool peel_loops(Ir *ir);
void check_peeling_threshold(Ir *ir, const char *threshold);

#endif
