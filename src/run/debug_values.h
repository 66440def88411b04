/* Whether debug information is still true after optimization. */
#ifndef SPRY_RUN_DEBUG_VALUES_H
#define SPRY_RUN_DEBUG_VALUES_H

#include "run/run.h"

bool has_debug_values(const Index *index);
/* Runs a module and its optimized form, which are known to agree on this trial. If a DebugValue of the second is false,
 * this says so in a phrase in the arena; else it returns NULL. */
const char *find_false_debug_value(Job *job, Arena *arena, const Index *const modules[2], const Inst *const entries[2],
                                   Trial trial);

#endif
