/* A function's control-flow graph and its dominators. Nodes are the function's blocks, numbered from 1 in the module's
 * order; 0 is no node. */
#ifndef SPRY_VAL_FLOW_H
#define SPRY_VAL_FLOW_H

#include "val/core.h"

/* The edges from node n are targets[starts[n]] up to targets[starts[n + 1]]. */
typedef struct Edges {
  uint32_t *starts, *targets;
} Edges;

typedef struct Node {
  uint32_t merge, continue_target; /* that it declares */
  uint32_t branch_count;           /* its first successors, each once; its merge and continue target follow them */
  uint32_t merge_of;               /* the header that declares it as its merge block */
  uint32_t stamp;
  bool is_continue_target, is_case;
} Node;

typedef struct Flow {
  Validator *v;
  Arena *arena;
  const Block *blocks; /* by node */
  uint32_t first_block, count;
  Node *nodes;
  Edges successors;
  Edges predecessors;            /* by branches, then by merges and continues */
  uint32_t *branch_predecessors; /* how many of a node's predecessors branch to it */
} Flow;

/* What a depth-first search from the entry finds. All is by node, and 0 for a node that it does not reach. */
typedef struct Dominators {
  uint32_t *preorder, *last_descendant; /* in the search's tree */
  uint32_t *by_preorder, reached;
  uint32_t *parent;       /* the immediate dominator */
  uint32_t *enter, *size; /* the node's interval in the dominator tree */
} Dominators;

/* With `structural`, merge and continue edges count too. */
Dominators flow_dominators(const Flow *flow, bool structural);

static inline bool dominates(const Dominators *tree, uint32_t a, uint32_t b) {
  return tree->enter[b] - tree->enter[a] < tree->size[a];
}

static inline const Inst *flow_label(const Flow *flow, uint32_t node) { return flow->blocks[node].first; }
static inline const Inst *flow_terminator(const Flow *flow, uint32_t node) { return flow->blocks[node].last; }
static inline const char *flow_name(const Flow *flow, uint32_t node) {
  return val_name(flow->v, flow_label(flow, node)->id);
}
/* Of a label that is known to be in the function. */
static inline uint32_t flow_node(const Flow *flow, uint32_t label) {
  return val_facts(flow->v, label)->slot - flow->first_block;
}
/* The words from one of a switch's labels to the next. */
static inline uint32_t switch_step(const Validator *v, const Inst *inst) {
  return (val_type_of(v, inst->words[1])->width + 63) / 32;
}

/* The rules of the specification's section 2.11. */
void flow_check_structure(Flow *flow);

#endif
