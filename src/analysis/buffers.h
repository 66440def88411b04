/* What NonWritable and Restrict say about a storage buffer, in the light of the whole module.
 *
 * NonWritable promises only that nothing is written through that variable, and another may be bound to the same memory.
 * So a buffer is read-only if it is also Restrict, or if the module writes no memory that a descriptor could lead to. A
 * Restrict buffer overlaps no other, so long as every pointer into it can be traced to its variable. */
#ifndef SPRY_ANALYSIS_BUFFERS_H
#define SPRY_ANALYSIS_BUFFERS_H

#include "ir/ir.h"

/* Sets NODE_READ_ONLY and NODE_UNALIASED, which analysis/memory.h then goes by. Returns whether it set any. They hold
 * while no pass adds a write or an untraceable pointer, as none of the recipes' does. */
bool note_buffer_facts(Ir *ir);
void forget_buffer_facts(Ir *ir);

#endif
