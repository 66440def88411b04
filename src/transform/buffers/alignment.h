/* The alignments that accesses through physical pointers must state. */
#ifndef SPRY_TRANSFORM_BUFFERS_ALIGNMENT_H
#define SPRY_TRANSFORM_BUFFERS_ALIGNMENT_H

#include "ir/ir.h"

/* The bytes of the largest scalar in a type, which any layout aligns it to. The map remembers the answers. */
uint32_t least_alignment(Ir *ir, Map *known, Ref type);

/* Lowers each alignment that no longer holds once members have moved. The map leads from a struct and a member's number
 * to the difference of its offsets. */
void realign_accesses(Ir *ir, const Map *moves);

#endif
