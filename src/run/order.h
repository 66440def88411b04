/* Whether a run's results may depend on the order in which its invocations ran. */
#ifndef SPRY_RUN_ORDER_H
#define SPRY_RUN_ORDER_H

#include "run/run.h"

/* True too if the run does not finish. */
bool depends_on_order(Job *job, Arena *arena, const Index *index, const Inst *entry, Trial trial);

#endif
