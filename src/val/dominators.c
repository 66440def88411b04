/* Dominators by Lengauer and Tarjan's method, without recursion. */
#include "val/flow.h"

/* All is by preorder number. */
typedef struct Vertex {
  uint32_t parent, semi, ancestor, best, dominator;
  uint32_t bucket, next_in_bucket;
} Vertex;

static void search(const Flow *flow, bool structural, Dominators *tree, Vertex *vertices, uint32_t *cursors) {
  const Edges *edges = &flow->successors;
  uint32_t node = 1, reached = 1;
  tree->preorder[1] = tree->by_preorder[1] = 1;
  vertices[1] = (Vertex){.semi = 1, .best = 1};
  cursors[1] = edges->starts[1];
  while (node) {
    uint32_t end = structural ? edges->starts[node + 1] : edges->starts[node] + flow->nodes[node].branch_count;
    if (cursors[node] == end) {
      tree->last_descendant[node] = reached;
      node = tree->by_preorder[vertices[tree->preorder[node]].parent];
      continue;
    }
    uint32_t next = edges->targets[cursors[node]++];
    if (tree->preorder[next]) continue;
    tree->preorder[next] = ++reached;
    tree->by_preorder[reached] = next;
    vertices[reached] = (Vertex){.parent = tree->preorder[node], .semi = reached, .best = reached};
    cursors[next] = edges->starts[next];
    node = next;
  }
  tree->reached = reached;
}

/* The vertex of least semidominator on the linked path above this one, which is compressed on the way. */
static inline uint32_t evaluate(Vertex *vertices, uint32_t *stack, uint32_t at) {
  uint32_t depth = 0;
  for (uint32_t each = at; vertices[vertices[each].ancestor].ancestor; each = vertices[each].ancestor)
    stack[depth++] = each;
  while (depth) {
    Vertex *vertex = &vertices[stack[--depth]];
    const Vertex *above = &vertices[vertex->ancestor];
    if (vertices[above->best].semi < vertices[vertex->best].semi) vertex->best = above->best;
    vertex->ancestor = above->ancestor;
  }
  return vertices[at].best;
}

/* A dominator comes before what it dominates in preorder, so two sweeps give each node its interval. */
static void number_tree(Dominators *tree, uint32_t *next_free) {
  for (uint32_t at = tree->reached; at; at--) {
    uint32_t node = tree->by_preorder[at];
    tree->size[node]++;
    if (at > 1) tree->size[tree->parent[node]] += tree->size[node];
  }
  next_free[0] = 1;
  for (uint32_t at = 1; at <= tree->reached; at++) {
    uint32_t node = tree->by_preorder[at];
    tree->enter[node] = next_free[tree->parent[node]];
    next_free[tree->parent[node]] += tree->size[node];
    next_free[node] = tree->enter[node] + 1;
  }
}

Dominators flow_dominators(const Flow *flow, bool structural) {
  size_t slots = flow->count + 1;
  uint32_t *words = arena_zeroed_array(flow->arena, uint32_t, 6 * slots);
  Dominators tree = {
      words, words + slots, words + 2 * slots, 0, words + 3 * slots, words + 4 * slots, words + 5 * slots};
  ArenaMark mark = arena_mark(flow->arena);
  uint32_t *work = arena_array(flow->arena, uint32_t, slots);
  Vertex *vertices = arena_array(flow->arena, Vertex, slots);
  vertices[0] = (Vertex){0};
  search(flow, structural, &tree, vertices, work);
  const Edges *edges = &flow->predecessors;
  for (uint32_t at = tree.reached; at > 1; at--) {
    Vertex *vertex = &vertices[at];
    uint32_t node = tree.by_preorder[at];
    uint32_t end = structural ? edges->starts[node + 1] : edges->starts[node] + flow->branch_predecessors[node];
    for (uint32_t edge = edges->starts[node]; edge < end; edge++) {
      uint32_t from = tree.preorder[edges->targets[edge]];
      if (!from) continue;
      uint32_t semi = from <= at ? from : vertices[evaluate(vertices, work, from)].semi;
      vertex->semi = MIN(vertex->semi, semi);
    }
    vertex->next_in_bucket = vertices[vertex->semi].bucket;
    vertices[vertex->semi].bucket = at;
    vertex->ancestor = vertex->parent;
    for (uint32_t each = vertices[vertex->parent].bucket; each; each = vertices[each].next_in_bucket) {
      uint32_t best = evaluate(vertices, work, each);
      vertices[each].dominator = vertices[best].semi < vertices[each].semi ? best : vertex->parent;
    }
    vertices[vertex->parent].bucket = 0;
  }
  for (uint32_t at = 2; at <= tree.reached; at++) {
    Vertex *vertex = &vertices[at];
    if (vertex->dominator != vertex->semi) vertex->dominator = vertices[vertex->dominator].dominator;
    tree.parent[tree.by_preorder[at]] = tree.by_preorder[vertex->dominator];
  }
  number_tree(&tree, work);
  arena_rewind(flow->arena, mark);
  return tree;
}
