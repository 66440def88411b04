/* Who uses what, across a module. */
#ifndef SPRY_IR_USES_H
#define SPRY_IR_USES_H

#include "ir/ir.h"

/* A snapshot: later edits do not show in it, so a user may have died since. */
typedef struct Uses {
  uint32_t node_count;
  uint32_t *starts;
  Ref *users;
} Uses;

/* Covers the args of instructions and globals; not types, entry points, modes, attributes or debug information. */
Uses ir_find_uses(const Ir *ir, Arena *arena);

/* Each once, in module order. */
static inline Span ir_users(const Uses *uses, Ref ref) {
  return ref < uses->node_count ? (Span){uses->users + uses->starts[ref], uses->starts[ref + 1] - uses->starts[ref]}
                                : NONE;
}

/* The functions that these lead to, themselves included, callees before callers. */
Words ir_call_order(Ir *ir, Arena *arena, Span roots);

/* Which of the variables that an entry point lists, and does not use, stay listed. */
typedef enum UnusedListed { LIST_ALL_UNUSED, LIST_UNUSED_OUTPUTS, LIST_NO_UNUSED } UnusedListed;

/* Makes each entry point list the global variables that it uses, as its SPIR-V version requires. */
void ir_update_interfaces(Ir *ir, UnusedListed unused);

#endif
