/* Passes that drop the unused parts of composites. */
#ifndef SPRY_OPT_COMPONENTS_H
#define SPRY_OPT_COMPONENTS_H

#include "opt/passes.h"

/* Removes the instructions that only feed unused components, and inserts that are never read. Returns whether that
 * may have given simplify more to do. */
bool drop_dead_components(Ir *ir, Function *function);
/* The same, but it also follows vectors around loops, which takes a few more walks. */
bool drop_dead_components_in_loops(Ir *ir, Function *function);

/* Loads the parts of a composite one by one, where that takes fewer instructions than loading the whole, or where
 * three quarters of a struct or array go unused. */
bool narrow_loads(Ir *ir, Function *function);
/* The same for a struct or array of which less than this fraction is used, whatever it takes. NULL means 0.9. */
void reduce_load_size(Ir *ir, const char *threshold);

/* Removes the struct members that nothing uses. */
bool drop_dead_members(Ir *ir);

#endif
