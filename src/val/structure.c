/* Structured control flow. One walk down the structural dominator tree puts each block in its innermost construct;
 * then each branch either stays in its construct or must be one of the few ways out. */
#include "val/flow.h"

typedef enum ConstructKind { IN_FUNCTION, IN_SELECTION, IN_LOOP, IN_CONTINUE, IN_SWITCH, IN_CASE } ConstructKind;

static const char construct_names[][10] = {"function", "selection", "loop", "continue", "switch", "case"};

typedef struct Construct {
  ConstructKind kind;
  uint32_t first;  /* its first block */
  uint32_t header; /* the block with the merge instruction */
  uint32_t depth;
  const struct Construct *loop;      /* the innermost loop or continue construct, which may be this one */
  const struct Construct *breakable; /* the same, or a switch inside that */
  bool in_continue;
} Construct;

typedef struct Placement {
  const Construct *outer, *inner; /* they differ for a header, which opens the inner one */
  uint32_t back_edge_block;       /* of a loop header */
  uint32_t falls_to, fallen_from; /* of a case's first block */
  uint32_t last_word;             /* the same: its last place among the switch's targets */
} Placement;

typedef struct Structure {
  Flow *flow;
  Validator *v;
  Dominators tree;
  Placement *places;
} Structure;

static const Inst *merge_instruction(const Structure *s, uint32_t header) {
  return flow_terminator(s->flow, header) - 1;
}

static bool is_back_edge(const Structure *s, uint32_t from, uint32_t to) {
  return s->tree.preorder[to] <= s->tree.preorder[from] && s->tree.preorder[from] <= s->tree.last_descendant[to];
}

static void find_back_edges(Structure *s, uint32_t node) {
  const Flow *flow = s->flow;
  for (uint32_t i = 0; i < flow->nodes[node].branch_count; i++) {
    uint32_t target = flow->successors.targets[flow->successors.starts[node] + i];
    if (!is_back_edge(s, node, target)) continue;
    val_require_at(s->v, flow_terminator(flow, node), flow->nodes[target].continue_target, NULL,
                   "this branch goes back to %s, which is not a loop header" HINT "a loop needs an OpLoopMerge",
                   flow_name(flow, target));
    val_require_at(s->v, flow_terminator(flow, node), !s->places[target].back_edge_block, NULL,
                   "the loop %s has a back edge already, from %s" HINT "branch to the loop's continue target",
                   flow_name(flow, target), flow_name(flow, s->places[target].back_edge_block));
    s->places[target].back_edge_block = node;
  }
}

static void check_header(const Structure *s, uint32_t node) {
  const Flow *flow = s->flow;
  const Node *header = &flow->nodes[node];
  const Inst *inst = merge_instruction(s, node);
  val_require_at(s->v, inst, s->tree.parent[header->merge] == node, NULL,
                 "the header %s must strictly dominate its merge block %s", flow_name(flow, node),
                 flow_name(flow, header->merge));
  if (inst[1].opcode == OpSwitch) {
    for (uint32_t i = 0; i < header->branch_count; i++) {
      uint32_t target = flow->successors.targets[flow->successors.starts[node] + i];
      val_require_at(s->v, inst + 1, s->tree.parent[target] == node, NULL, "the switch in %s must dominate its case %s",
                     flow_name(flow, node), flow_name(flow, target));
    }
  }
  if (!header->continue_target) return;
  uint32_t back = s->places[node].back_edge_block;
  val_require_at(s->v, inst, back, NULL, "the loop %s has no back edge", flow_name(flow, node));
  val_require_at(s->v, inst, dominates(&s->tree, node, header->continue_target), NULL,
                 "the loop header %s must dominate its continue target %s", flow_name(flow, node),
                 flow_name(flow, header->continue_target));
  val_require_at(s->v, inst, dominates(&s->tree, header->continue_target, back), NULL,
                 "the continue target %s must dominate the back-edge block %s",
                 flow_name(flow, header->continue_target), flow_name(flow, back));
  val_require_at(s->v, inst, header->continue_target != node || back == node, NULL,
                 "the loop %s is its own continue target, so it must be a single block", flow_name(flow, node));
}

static const Construct *open_construct(const Structure *s, const Construct *parent, ConstructKind kind, uint32_t first,
                                       uint32_t header) {
  Construct *construct = arena_array(s->flow->arena, Construct, 1);
  *construct = (Construct){kind,
                           first,
                           header,
                           parent->depth + (kind != IN_CASE),
                           parent->loop,
                           parent->breakable,
                           parent->in_continue || kind == IN_CONTINUE};
  if (kind == IN_LOOP || kind == IN_CONTINUE) construct->loop = construct;
  if (kind == IN_LOOP || kind == IN_CONTINUE || kind == IN_SWITCH) construct->breakable = construct;
  uint32_t limit = val_option(s->v, SPRY_OPTION_MAX_NESTING_DEPTH);
  val_require_at(s->v, merge_instruction(s, header), construct->depth <= limit, NULL,
                 "control flow nests more than %u deep, the limit", limit);
  return construct;
}

/* A merge block, continue target or case has its header as its immediate dominator. */
static void place_block(Structure *s, uint32_t node) {
  const Flow *flow = s->flow;
  uint32_t above = s->tree.parent[node];
  const Placement *parent = &s->places[above];
  Placement *place = &s->places[node];
  if (flow->nodes[above].merge == node) {
    place->outer = parent->outer;
  } else if (flow->nodes[above].continue_target == node) {
    place->outer = open_construct(s, parent->outer, IN_CONTINUE, node, above);
  } else if (parent->inner->kind == IN_SWITCH && place->last_word) {
    place->outer = open_construct(s, parent->inner, IN_CASE, node, above);
  } else {
    place->outer = parent->inner;
  }
  place->inner = place->outer;
  if (!flow->nodes[node].merge) return;
  const Inst *last = flow_terminator(flow, node);
  ConstructKind kind = flow->nodes[node].continue_target ? IN_LOOP
                       : last->opcode == OpSwitch        ? IN_SWITCH
                                                         : IN_SELECTION;
  place->inner = open_construct(s, place->outer, kind, node, node);
  if (kind != IN_SWITCH) return;
  for (uint32_t word = 2, step = switch_step(s->v, last); word < last->word_count; word += step)
    s->places[flow_node(flow, last->words[word])].last_word = word;
}

static void note_fallthrough(Structure *s, const Inst *branch, uint32_t from, uint32_t to) {
  const Flow *flow = s->flow;
  Placement *source = &s->places[from], *target = &s->places[to];
  val_require_at(s->v, branch, !source->falls_to || source->falls_to == to, NULL,
                 "the case %s falls through to both %s and %s", flow_name(flow, from),
                 flow_name(flow, source->falls_to), flow_name(flow, to));
  val_require_at(s->v, branch, !target->fallen_from || target->fallen_from == from, NULL,
                 "both %s and %s fall through to the case %s", flow_name(flow, target->fallen_from),
                 flow_name(flow, from), flow_name(flow, to));
  source->falls_to = to;
  target->fallen_from = from;
}

static bool is_way_out(Structure *s, uint32_t node, uint32_t target) {
  const Node *nodes = s->flow->nodes;
  const Construct *from = s->places[node].inner, *to = s->places[target].outer, *loop = from->loop;
  if (from->kind == IN_SWITCH && from->header == node) return true;
  if (from->kind == IN_SELECTION && target == nodes[from->header].merge) return true;
  if (from->breakable && from->breakable->kind == IN_SWITCH && target == nodes[from->breakable->header].merge)
    return true;
  if (from->kind == IN_CASE && to->kind == IN_CASE && to->first == target && to->header == from->header) {
    note_fallthrough(s, flow_terminator(s->flow, node), from->first, target);
    return true;
  }
  if (!loop) return false;
  const Node *header = &nodes[loop->header];
  if (loop->kind == IN_LOOP) return target == header->merge || target == header->continue_target;
  return from == loop && node == s->places[loop->header].back_edge_block &&
         (target == loop->header || target == header->merge);
}

static bool is_merge_or_continue(const Structure *s, uint32_t node) {
  return s->flow->nodes[node].merge_of || s->flow->nodes[node].is_continue_target;
}

static void check_branches(Structure *s, uint32_t node) {
  const Flow *flow = s->flow;
  const Inst *last = flow_terminator(flow, node);
  const Construct *construct = s->places[node].inner;
  const uint32_t *ends = flow->successors.targets + flow->successors.starts[node];
  uint32_t count = flow->nodes[node].branch_count;
  bool is_back_edge_block = construct->loop && s->places[construct->loop->header].back_edge_block == node;
  val_check_at(s->v, last, count || !construct->in_continue, NULL,
               "%s is in a continue construct, where every path must lead to the back edge", opcode_name(last->opcode));
  bool breaks = false;
  for (uint32_t i = 0; i < count; i++) {
    bool stays = s->places[ends[i]].outer == construct && !is_back_edge_block && !is_back_edge(s, node, ends[i]);
    val_check_at(s->v, last, stays || is_way_out(s, node, ends[i]), NULL,
                 "the branch to %s is not a structured way out of the %s construct at %s", flow_name(flow, ends[i]),
                 construct_names[construct->kind], flow_name(flow, construct->first));
    breaks |= !stays && is_merge_or_continue(s, ends[i]);
  }
  if (last[-1].opcode == OpSelectionMerge) return;
  val_check_at(s->v, last, last->opcode != OpSwitch, NULL, "OpSwitch needs an OpSelectionMerge before it");
  val_check_at(
      s->v, last, count < 2 || breaks, NULL,
      "the branch needs an OpSelectionMerge before it, since neither label is a merge block or continue target");
}

/* The rules on constructs are for reachable ones, but a dead block must not lay claim to live code or loop by itself.
 */
static void check_unreachable(Structure *s, uint32_t node) {
  const Flow *flow = s->flow;
  const Inst *last = flow_terminator(flow, node);
  uint32_t target = flow->nodes[node].continue_target;
  val_require_at(s->v, last - 1, !s->tree.preorder[target], NULL,
                 "the loop header %s must dominate its continue target %s", flow_name(flow, node),
                 flow_name(flow, target));
  for (uint32_t i = 0; i < flow->nodes[node].branch_count; i++)
    val_require_at(s->v, last, target || flow->successors.targets[flow->successors.starts[node] + i] != node, NULL,
                   "this branch goes back to %s, which is not a loop header" HINT "a loop needs an OpLoopMerge",
                   flow_name(flow, node));
}

static void check_case_order(const Structure *s, uint32_t header) {
  const Flow *flow = s->flow;
  const Inst *inst = flow_terminator(flow, header);
  uint32_t step = switch_step(s->v, inst), fallback = flow_node(flow, inst->words[2]);
  bool default_is_listed = s->places[fallback].last_word > 2;
  for (uint32_t word = 2 + step; word < inst->word_count; word += step) {
    uint32_t node = flow_node(flow, inst->words[word]), next = s->places[node].falls_to;
    if (node == flow->nodes[header].merge ||
        (word + step < inst->word_count && inst->words[word + step] == inst->words[word]))
      continue;
    if (next == fallback && !default_is_listed) next = s->places[fallback].falls_to;
    val_require_at(s->v, inst, !next || inst_word(inst, word + step) == flow_label(flow, next)->id, NULL,
                   "the case %s falls through to %s, so it must come right before it in the switch's list",
                   flow_name(flow, node), flow_name(flow, next));
  }
}

void flow_check_structure(Flow *flow) {
  Structure s = {flow, flow->v, flow_dominators(flow, true),
                 arena_zeroed_array(flow->arena, Placement, flow->count + 1)};
  const Construct function = {IN_FUNCTION, 1};
  const uint32_t *order = s.tree.by_preorder;
  s.places[0].outer = s.places[0].inner = &function;
  for (uint32_t at = 1; at <= s.tree.reached; at++) find_back_edges(&s, order[at]);
  for (uint32_t at = 1; at <= s.tree.reached; at++) {
    if (flow->nodes[order[at]].merge) check_header(&s, order[at]);
    place_block(&s, order[at]);
  }
  for (uint32_t node = 1; node <= flow->count; node++)
    (s.tree.preorder[node] ? check_branches : check_unreachable)(&s, node);
  for (uint32_t node = 1; node <= flow->count; node++)
    if (s.tree.preorder[node] && flow_terminator(flow, node)->opcode == OpSwitch) check_case_order(&s, node);
}
