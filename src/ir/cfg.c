/* Block order, predecessors, dominators and constructs. The work is done on a compact copy of the graph, since the
 * blocks of a large function lie far apart in memory. */
#include "ir/cfg.h"

/* Vertices are named by their place in the function's old list, from 1. */
typedef struct Vertex {
  Ref ref;
  Block *block;
  uint32_t merge, continue_target;
  uint32_t first_edge, next_edge, last_edge; /* into Graph.edges */
  uint32_t first_pred, pred_count;           /* into Graph.preds */
  uint32_t order;                            /* from 1; 0 while the walk has not found it */
  uint32_t idom;                             /* the entry's is itself; 0 if unreachable */
  uint32_t rank, next_rank, dominated_count;
  uint32_t header;
} Vertex;

typedef struct Graph {
  Ir *ir;
  Vertex *vertices;
  uint32_t count, found;
  Words edges;       /* each vertex's merge block and continue target, if any, and then its successors, last first */
  uint32_t *preds;   /* each once, in order */
  uint32_t *ordered; /* from 0 */
  bool has_back_edges;
} Graph;

enum { ENTRY = 1 };

static void copy_graph(Graph *graph, const Function *function) {
  Ir *ir = graph->ir;
  Vertex *vertices = graph->vertices = arena_array(ir->scratch, Vertex, function->blocks.count + 1);
  ir_each (ir, ref, function->blocks) {
    Block *block = ir_block(ir, ref);
    *block = (Block){block->first,           block->last,    block->merge,
                     block->continue_target, block->control, .order = ++graph->count};
    vertices[graph->count] = (Vertex){ref, block};
  }
  vec_reserve(ir->scratch, graph->edges, 3 * (uint64_t)graph->count);
  for (Vertex *vertex = vertices + 1; vertex <= vertices + graph->count; vertex++) {
    Block *block = vertex->block;
    Span successors = ir_successors(ir, vertex->ref);
    vec_reserve(ir->scratch, graph->edges, successors.count + 2);
    uint32_t *edges = graph->edges.items, at = vertex->next_edge = graph->edges.count;
    if (block->merge) edges[at++] = vertex->merge = ir_block(ir, block->merge = ir_resolve(ir, block->merge))->order;
    if (block->continue_target)
      edges[at++] = vertex->continue_target =
          ir_block(ir, block->continue_target = ir_resolve(ir, block->continue_target))->order;
    vertex->first_edge = at;
    for (uint32_t i = successors.count; i--;) {
      edges[at] = ir_block(ir, successors.items[i])->order;
      vertices[edges[at++]].pred_count++;
    }
    vertex->last_edge = graph->edges.count = at;
  }
}

/* Reverse postorder. A merge block is visited first and a continue target second, so that they come last. */
static void sort_vertices(Graph *graph) {
  Vertex *vertices = graph->vertices;
  uint32_t count = graph->count, *ordered = graph->ordered = arena_array(graph->ir->scratch, uint32_t, count);
  uint32_t *stack = arena_array(graph->ir->scratch, uint32_t, count), depth = 0, done = count;
  vertices[stack[depth++] = ENTRY].order = 1;
  while (depth) {
    Vertex *top = &vertices[stack[depth - 1]];
    while (top->next_edge < top->last_edge && vertices[graph->edges.items[top->next_edge]].order) top->next_edge++;
    if (top->next_edge < top->last_edge) {
      vertices[stack[depth++] = graph->edges.items[top->next_edge]].order = 1;
    } else {
      ordered[--done] = stack[--depth];
    }
  }
  uint32_t placed = graph->found = count - done;
  if (done) memmove(ordered, ordered + done, placed * sizeof *ordered);
  for (uint32_t at = 1; placed < count; at++)
    if (!vertices[at].order) ordered[placed++] = at;
  for (uint32_t at = 0; at < count; at++) vertices[ordered[at]].order = at + 1;
}

static void find_preds(Graph *graph) {
  Vertex *vertices = graph->vertices;
  uint32_t *preds = graph->preds = arena_array(graph->ir->scratch, uint32_t, graph->edges.count), used = 0;
  for (Vertex *vertex = vertices + 1; vertex <= vertices + graph->count; vertex++) {
    vertex->first_pred = used;
    used += vertex->pred_count;
    vertex->pred_count = 0;
  }
  for (uint32_t at = 0; at < graph->count; at++) {
    uint32_t source = graph->ordered[at];
    for (uint32_t edge = vertices[source].first_edge; edge < vertices[source].last_edge; edge++) {
      Vertex *target = &vertices[graph->edges.items[edge]];
      uint32_t end = target->first_pred + target->pred_count;
      graph->has_back_edges |= target->order <= at + 1;
      if (target->pred_count && preds[end - 1] == source) continue;
      preds[end] = source;
      target->pred_count++;
    }
  }
}

static uint32_t common_dominator(const Vertex *vertices, uint32_t a, uint32_t b) {
  while (a != b) {
    if (vertices[a].order > vertices[b].order) {
      a = vertices[a].idom;
    } else {
      b = vertices[b].idom;
    }
  }
  return a;
}

/* One round of the Cooper-Harvey-Kennedy iteration. The latest predecessor goes first: along a chain of early exits,
 * the candidate then climbs once instead of each predecessor climbing the whole chain. */
static bool refine_dominators(Graph *graph) {
  Vertex *vertices = graph->vertices;
  bool changed = false;
  for (uint32_t at = 1; at < graph->found; at++) {
    Vertex *vertex = &vertices[graph->ordered[at]];
    uint32_t idom = 0;
    for (uint32_t i = vertex->pred_count; i--;) {
      uint32_t pred = graph->preds[vertex->first_pred + i];
      /* Without an earlier way in, a block is reachable only in a graph that breaks the rules of structure. */
      if (!vertices[pred].idom || (vertices[pred].order >= vertex->order && !vertex->idom)) continue;
      idom = idom ? common_dominator(vertices, idom, pred) : pred;
    }
    changed |= idom != vertex->idom;
    vertex->idom = idom;
    vertex->dominated_count = 0;
  }
  return changed;
}

static void rank_dominators(Graph *graph) {
  Vertex *vertices = graph->vertices;
  vertices[ENTRY].dominated_count = vertices[ENTRY].next_rank = 1;
  for (uint32_t at = graph->found; --at;) {
    Vertex *vertex = &vertices[graph->ordered[at]];
    if (vertex->idom) vertices[vertex->idom].dominated_count += ++vertex->dominated_count;
  }
  for (uint32_t at = 1; at < graph->found; at++) {
    Vertex *vertex = &vertices[graph->ordered[at]];
    if (!vertex->idom) continue;
    vertex->rank = vertices[vertex->idom].next_rank;
    vertex->next_rank = vertex->rank + 1;
    vertices[vertex->idom].next_rank += vertex->dominated_count;
  }
}

static bool is_reducible(const Graph *graph) {
  for (uint32_t at = 1; at < graph->found; at++) {
    const Vertex *vertex = &graph->vertices[graph->ordered[at]];
    for (uint32_t i = vertex->pred_count; i--;) {
      const Vertex *pred = &graph->vertices[graph->preds[vertex->first_pred + i]];
      if (pred->order < vertex->order) break;
      if (pred->idom && pred->rank - vertex->rank >= vertex->dominated_count) return false;
    }
  }
  return true;
}

/* The first round sees no back edge, and is the last unless the graph is irreducible. */
static void find_dominators(Graph *graph) {
  graph->vertices[ENTRY].idom = ENTRY;
  refine_dominators(graph);
  rank_dominators(graph);
  if (!graph->has_back_edges || is_reducible(graph)) return;
  while (refine_dominators(graph)) continue;
  rank_dominators(graph);
}

static void enter_constructs(Graph *graph, Vertex *vertex, uint32_t *open) {
  const Vertex *vertices = graph->vertices;
  Block *block = vertex->block;
  while (*open && vertices[vertices[*open].merge].order <= vertex->order) *open = vertices[*open].header;
  vertex->header = *open;
  if (*open) {
    const Vertex *header = &vertices[*open];
    block->header = header->ref;
    block->loop = header->block->loop;
    block->in_continue = header->block->in_continue ||
                         (header->continue_target && vertices[header->continue_target].order <= vertex->order);
  }
  if (!vertex->merge) return;
  *open = (uint32_t)(vertex - vertices);
  vertices[vertex->merge].block->merge_of = vertex->ref;
  if (!vertex->continue_target) return;
  block->loop = vertex->ref;
  Block *target = vertices[vertex->continue_target].block;
  if (!target->continue_of) target->continue_of = vertex->ref;
}

static void fill_blocks(Graph *graph, Function *function) {
  Vertex *vertices = graph->vertices;
  vec_reserve(graph->ir->arena, function->pred_storage, graph->edges.count + 1);
  function->blocks.count = graph->count;
  function->has_back_edges = graph->has_back_edges;
  for (uint32_t at = 0, open = 0; at < graph->count; at++) {
    Vertex *vertex = &vertices[graph->ordered[at]];
    Block *block = vertex->block;
    function->blocks.items[at] = vertex->ref;
    block->order = at;
    block->preds = function->pred_storage.items + vertex->first_pred;
    block->pred_count = vertex->pred_count;
    for (uint32_t i = 0; i < vertex->pred_count; i++)
      block->preds[i] = vertices[graph->preds[vertex->first_pred + i]].ref;
    function->has_loops |= vertex->continue_target != 0;
    block->reachable = vertex->idom;
    block->idom = at && vertex->idom ? vertices[vertex->idom].ref : 0;
    block->dominator_rank = vertex->rank;
    block->dominated_count = vertex->dominated_count;
    if (at < graph->found) enter_constructs(graph, vertex, &open);
  }
}

/* Most shaders end up as one block. */
static bool analyze_lone_block(const Ir *ir, Function *function) {
  if (function->blocks.count > 1) return false;
  Ref ref = ir_entry_block(function);
  Block *block = ir_block(ir, ref);
  if (block->merge || ir_successors(ir, ref).count) return false;
  *block = (Block){block->first, block->last, .dominated_count = 1, .reachable = true};
  return true;
}

void ir_analyze_cfg(Ir *ir, Function *function) {
  function->valid_analyses |= ANALYSIS_CFG;
  function->has_loops = function->has_back_edges = false;
  if (analyze_lone_block(ir, function)) return;
  ArenaMark mark = arena_mark(ir->scratch);
  Graph graph = {ir};
  copy_graph(&graph, function);
  sort_vertices(&graph);
  find_preds(&graph);
  find_dominators(&graph);
  fill_blocks(&graph, function);
  bool hints_mislead = graph.vertices[ENTRY].dominated_count < graph.found && !ir_is_structured(ir);
  arena_rewind(ir->scratch, mark);
  if (!hints_mislead) return;
  /* A kernel's merges need not nest. These led to a block ahead of every way into it, so they go. */
  vec_each (Ref, block, function->blocks) ir_clear_merge(ir, *block);
  ir_analyze_cfg(ir, function);
}
