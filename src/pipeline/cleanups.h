/* The clean-up flags. Each maps onto the passes of Spry's that do at least as much. */
#ifndef SPRY_PIPELINE_CLEANUPS_H
#define SPRY_PIPELINE_CLEANUPS_H

#include "opt/passes.h"

bool compact_ids(Ir *ir);
bool flatten_decorations(Ir *ir);
bool inline_all(Ir *ir);
bool inline_opaque(Ir *ir);
bool tidy_and_localize(Ir *ir);
bool drop_unused_interface(Ir *ir);
bool promote_all(Ir *ir, Function *function);
bool propagate_copies(Ir *ir, Function *function);
void remove_dead_code(Ir *ir, const char *value);
void replace_aggregates(Ir *ir, const char *limit);

#endif
