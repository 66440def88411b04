/* Sorts the nodes of a graph, which may have cycles, into classes that no walk along its edges can tell apart. */
#ifndef SPRY_LINK_PARTITION_H
#define SPRY_LINK_PARTITION_H

#include "base/vec.h"

/* A node has at most one edge in each slot. */
typedef struct GraphEdge {
  uint32_t from, slot, to;
} GraphEdge;

/* Nodes and classes are numbered from 0. Nodes of one class must start out with the same slots. Splits the classes
 * until, slot by slot, their nodes lead to one class, and updates class_of. This is Hopcroft's method: O(E log N). */
void refine_classes(Arena *arena, uint32_t *class_of, uint32_t node_count, const GraphEdge *edges, uint32_t edge_count);

#endif
