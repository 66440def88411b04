/* Which blocks a branch decides on: those between it and the block where its ways meet again. */
#ifndef SPRY_ANALYSIS_RECONVERGENCE_H
#define SPRY_ANALYSIS_RECONVERGENCE_H

#include "ir/cfg.h"

/* Blocks are named by their order here; the number of blocks stands for the function's exit. */
typedef struct Reconvergence {
  const Function *function;
  uint32_t *meets_at; /* the block's post-dominator, as if each back edge led to its loop's merge block */
  uint32_t *untaken;  /* for each round and block: itself, or once it was taken, a block further on */
} Reconvergence;

/* Needs ANALYSIS_CFG, and lives in ir->scratch. A marked block may end the invocation before its terminator. */
Reconvergence find_reconvergence(Ir *ir, const Function *function, Marks may_exit, uint32_t rounds);

/* Appends the labels of the blocks that this block's terminator decides on. It leaves out those that an earlier call
 * gave in the same round, so all calls together take linear time. */
void take_dependents(Ir *ir, Reconvergence *reconvergence, Ref block, uint32_t round, Words *labels);

#endif
