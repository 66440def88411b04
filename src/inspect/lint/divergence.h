/* Finds what may differ between the invocations of a quad.
 *
 * Every instruction is a node, and "diverges" spreads along edges from those that read an invocation's own data:
 *   a value              may differ
 *   OpVariable           its contents may differ, at some time
 *   OpLabel              only some of the invocations may reach the block
 *   a terminator         they may leave by different edges
 *   OpFunction           its result may differ, or it may kill only some of them
 *   OpFunctionEnd        only some of the invocations may call the function */
#ifndef SPRY_INSPECT_LINT_DIVERGENCE_H
#define SPRY_INSPECT_LINT_DIVERGENCE_H

#include "inspect/inspect.h"

/* Its numbers are places. */
typedef struct Spot {
  uint32_t label, function_end; /* around the instruction */
  uint32_t guard;               /* what decides who gets here: the label, or a later call that may kill */
  uint32_t origin;              /* where its divergence starts; 0 if it does not diverge */
  uint32_t branch;              /* the last branch on the way from there */
  bool may_kill;                /* an OpFunction, or a call of one */
} Spot;

/* The spots are by place. */
const Spot *divergence_find(Arena *arena, const Index *index);

#endif
