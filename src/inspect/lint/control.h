/* Which blocks a branch decides on. */
#ifndef SPRY_INSPECT_LINT_CONTROL_H
#define SPRY_INSPECT_LINT_CONTROL_H

#include "inspect/lint/divergence.h"

typedef struct Control Control;

Control *control_build(Arena *arena, const Index *index, const Spot *spots);

/* Appends the labels of the blocks between a branch and the one where its ways meet again. It may leave out those that
 * an earlier call gave, so all calls together take linear time. */
void control_take_dependents(Control *control, const Inst *branch, Words *labels);

#endif
