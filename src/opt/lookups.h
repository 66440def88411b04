/* Computes an entry of a small constant table, in place of loading it. */
#ifndef SPRY_OPT_LOOKUPS_H
#define SPRY_OPT_LOOKUPS_H

#include "opt/passes.h"

/* Takes a load through an access chain into a variable that always holds this constant. Emits what gives the same
 * value, and returns that; or returns 0, if the load is cheaper. */
Ref compute_lookup(Ir *ir, Ref load, Ref table);

#endif
