/* Post-dominators are the dominators of the reversed graph. One exit node serves all the functions. */
#include "inspect/lint/control.h"

#include "val/flow.h"

enum { EXIT_NODE = 1 };

struct Control {
  Arena *arena;
  const Index *index;
  const Spot *spots;
  uint32_t *node_of; /* by a label's place */
  Words labels;      /* by node */
  Dominators tree;
  uint32_t *untaken; /* by node: itself, or once it was taken, a node above it */
};

typedef struct Link {
  uint32_t ends[2];
} Link;

static uint32_t node_of_id(const Control *control, uint32_t id) {
  return control->node_of[place_of(control->index, index_def(control->index, id))];
}

static Edges edges_from(Arena *arena, const Link *links, uint32_t link_count, uint32_t node_count, int end) {
  Edges edges = {arena_zeroed_array(arena, uint32_t, node_count + 2), arena_array(arena, uint32_t, link_count)};
  for (uint32_t i = 0; i < link_count; i++) edges.starts[links[i].ends[end]]++;
  for (uint32_t node = 1; node <= node_count + 1; node++) edges.starts[node] += edges.starts[node - 1];
  for (uint32_t i = 0; i < link_count; i++) edges.targets[--edges.starts[links[i].ends[end]]] = links[i].ends[!end];
  return edges;
}

static void find_post_dominators(Control *control) {
  const Index *index = control->index;
  Vec(Link) links = {0};
  for (uint32_t place = 1; place <= index->inst_count; place++) {
    const Inst *inst = inst_at(index, place);
    uint32_t from = control->node_of[control->spots[place].label], at = next_branch_target(index, inst, 0);
    if (from && control->spots[place].may_kill) vec_push(control->arena, links, (Link){{from, EXIT_NODE}});
    /* No invocation leaves by OpUnreachable, so it must not keep the others from meeting again. */
    if (!from || !opcode_is_terminator(inst->opcode) || inst->opcode == OpUnreachable) continue;
    if (!at) vec_push(control->arena, links, (Link){{from, EXIT_NODE}});
    for (; at; at = next_branch_target(index, inst, at)) {
      uint32_t to = node_of_id(control, inst->words[at]);
      if (to) vec_push(control->arena, links, (Link){{from, to}});
    }
  }
  Flow reversed = {.arena = control->arena, .count = control->labels.count - 1};
  reversed.successors = edges_from(control->arena, links.items, links.count, reversed.count, 1);
  reversed.predecessors = edges_from(control->arena, links.items, links.count, reversed.count, 0);
  control->tree = flow_dominators(&reversed, true);
}

Control *control_build(Arena *arena, const Index *index, const Spot *spots) {
  Control *control = arena_new(arena, Control);
  *control = (Control){arena, index, spots, arena_zeroed_array(arena, uint32_t, index->inst_count + 1)};
  while (control->labels.count <= EXIT_NODE) vec_push(arena, control->labels, 0);
  for (uint32_t place = 1; place <= index->inst_count; place++) {
    if (inst_at(index, place)->opcode != OpLabel) continue;
    control->node_of[place] = control->labels.count;
    vec_push(arena, control->labels, place);
  }
  find_post_dominators(control);
  control->untaken = arena_array(arena, uint32_t, control->labels.count);
  for (uint32_t node = 0; node < control->labels.count; node++) control->untaken[node] = node;
  return control;
}

static uint32_t first_untaken(uint32_t *untaken, uint32_t node) {
  for (; untaken[node] != node; node = untaken[node]) untaken[node] = untaken[untaken[node]];
  return node;
}

void control_take_dependents(Control *control, const Inst *branch, Words *labels) {
  const Dominators *tree = &control->tree;
  uint32_t from = control->node_of[control->spots[place_of(control->index, branch)].label];
  for (uint32_t at = 0; from && (at = next_branch_target(control->index, branch, at));) {
    uint32_t node = first_untaken(control->untaken, node_of_id(control, branch->words[at]));
    /* A block that never reaches the exit has no parent, which ends the walk. */
    for (; node > EXIT_NODE && !dominates(tree, node, tree->parent[from]);
         node = first_untaken(control->untaken, node)) {
      vec_push(control->arena, *labels, control->labels.items[node]);
      control->untaken[node] = tree->parent[node];
    }
  }
}
