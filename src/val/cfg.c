/* Rules on a function's control-flow graph that hold for kernels too: labels, block order, phis and dominance. */
#include "val/flow.h"

static inline uint32_t target_node(const Flow *flow, const Inst *inst, uint32_t word) {
  Validator *v = flow->v;
  uint32_t label = inst->words[word], node = flow_node(flow, label);
  val_require_at(v, inst, val_def(v, label)->opcode == OpLabel && node - 1 < flow->count, NULL,
                 "%s is not a label in this function", val_name(v, label));
  val_require_at(v, inst, node > 1 || inst->opcode == OpPhi || inst->opcode == OpLoopMerge, NULL,
                 "%s is the function's first block, so nothing may branch to it", val_name(v, label));
  return node;
}

static inline void add_branch(Flow *flow, Words *ends, uint32_t node, uint32_t word) {
  uint32_t target = target_node(flow, flow_terminator(flow, node), word);
  if (flow->nodes[target].stamp == node) return;
  flow->nodes[target].stamp = node;
  flow->nodes[node].branch_count++;
  flow->branch_predecessors[target]++;
  vec_push(flow->arena, *ends, target);
}

static void add_merge(Flow *flow, Words *ends, uint32_t node, const Inst *inst) {
  Validator *v = flow->v;
  Node *header = &flow->nodes[node];
  header->merge = target_node(flow, inst, 1);
  Node *merge = &flow->nodes[header->merge];
  val_require_at(v, inst, !merge->merge_of, NULL, "%s is already the merge block of %s", flow_name(flow, header->merge),
                 flow_name(flow, merge->merge_of));
  merge->merge_of = node;
  vec_push(flow->arena, *ends, header->merge);
  if (inst->opcode != OpLoopMerge) return;
  header->continue_target = target_node(flow, inst, 2);
  val_require_at(v, inst, header->merge != node, NULL, "a loop's header cannot be its merge block");
  val_require_at(v, inst, header->merge != header->continue_target, NULL,
                 "a loop's merge block and continue target must differ");
  flow->nodes[header->continue_target].is_continue_target = true;
  vec_push(flow->arena, *ends, header->continue_target);
}

static void find_successors(Flow *flow) {
  Words ends = {0};
  vec_reserve(flow->arena, ends, 2 * flow->count);
  uint32_t *starts = arena_array(flow->arena, uint32_t, flow->count + 2);
  for (uint32_t node = 1; node <= flow->count; node++) {
    const Inst *last = flow_terminator(flow, node);
    starts[node] = ends.count;
    if (last->opcode == OpBranch) {
      add_branch(flow, &ends, node, 1);
    } else if (last->opcode == OpBranchConditional) {
      add_branch(flow, &ends, node, 2);
      add_branch(flow, &ends, node, 3);
    } else if (last->opcode == OpSwitch) {
      for (uint32_t word = 2, step = switch_step(flow->v, last); word < last->word_count; word += step)
        add_branch(flow, &ends, node, word);
      for (uint32_t i = starts[node]; i < ends.count; i++) flow->nodes[ends.items[i]].is_case = true;
    }
    if (last[-1].opcode == OpSelectionMerge || last[-1].opcode == OpLoopMerge) add_merge(flow, &ends, node, last - 1);
  }
  starts[flow->count + 1] = ends.count;
  flow->successors = (Edges){starts, ends.items};
}

static void find_predecessors(Flow *flow) {
  const Edges *out = &flow->successors;
  uint32_t edge_count = out->starts[flow->count + 1];
  uint32_t *starts = arena_zeroed_array(flow->arena, uint32_t, flow->count + 2);
  uint32_t *sources = arena_array(flow->arena, uint32_t, edge_count);
  for (uint32_t edge = 0; edge < edge_count; edge++) starts[out->targets[edge]]++;
  for (uint32_t node = 1; node <= flow->count + 1; node++) starts[node] += starts[node - 1];
  /* Each list fills from its end, so branches go in last. */
  for (uint32_t node = 1; node <= flow->count; node++) {
    if (flow->nodes[node].merge) sources[--starts[flow->nodes[node].merge]] = node;
    if (flow->nodes[node].continue_target) sources[--starts[flow->nodes[node].continue_target]] = node;
  }
  for (uint32_t node = flow->count; node; node--)
    for (uint32_t i = 0; i < flow->nodes[node].branch_count; i++)
      sources[--starts[out->targets[out->starts[node] + i]]] = node;
  flow->predecessors = (Edges){starts, sources};
}

/* A predecessor's stamp is the number of the phi that last named it, or of the block's label before the first. Returns
 * whether the phi names each one, which the stamps of the block's next phi rest on. */
static bool check_phi(Flow *flow, const Dominators *tree, uint32_t node, const Inst *phi, uint32_t previous_stamp) {
  Validator *v = flow->v;
  uint32_t stamp = flow->count + 1 + index_number(&v->index, phi), count = (phi->word_count - 3u) / 2;
  if (count != flow->branch_predecessors[node]) {
    val_report(v, phi, NULL, "OpPhi has %u incoming values, but its block has %u predecessors", count,
               flow->branch_predecessors[node]);
    return false;
  }
  for (uint32_t word = 3; word < phi->word_count; word += 2) {
    uint32_t parent = target_node(flow, phi, word + 1);
    if (flow->nodes[parent].stamp != previous_stamp) {
      val_report(v, phi, NULL, "%s is %s", flow_name(flow, parent),
                 flow->nodes[parent].stamp == stamp ? "named twice" : "not a predecessor of this block");
      return false;
    }
    flow->nodes[parent].stamp = stamp;
    const Facts *value = val_facts(v, phi->words[word]);
    if (value->role != ROLE_LOCAL || value->slot == flow->first_block) continue;
    uint32_t home = value->slot - flow->first_block;
    val_require_at(v, phi, home <= flow->count, NULL, "%s is used outside its function", val_name(v, phi->words[word]));
    if (tree->preorder[parent] && !dominates(tree, home, parent))
      val_report(val_about(v, SPRY_TOPIC_ID), phi, NULL,
                 "%s is defined in %s, which does not dominate the predecessor %s", val_name(v, phi->words[word]),
                 flow_name(flow, home), flow_name(flow, parent));
  }
  return true;
}

static void stamp_predecessors(Flow *flow, uint32_t node, uint32_t stamp) {
  for (uint32_t i = 0; i < flow->branch_predecessors[node]; i++)
    flow->nodes[flow->predecessors.targets[flow->predecessors.starts[node] + i]].stamp = stamp;
}

static void check_phis(Flow *flow, const Dominators *tree, uint32_t node) {
  const Index *index = &flow->v->index;
  const Inst *inst = flow_label(flow, node);
  uint32_t stamp = flow->count + 1 + index_number(index, inst);
  stamp_predecessors(flow, node, stamp);
  for (uint32_t left = flow->blocks[node].phi_count; left; inst++) {
    if (inst->opcode != OpPhi) continue;
    /* A phi that is too short has changed no stamp, and must not cost the time of a long one. */
    if (check_phi(flow, tree, node, inst, stamp))
      stamp = flow->count + 1 + index_number(index, inst);
    else if (inst->word_count / 2u > flow->branch_predecessors[node])
      stamp_predecessors(flow, node, stamp);
    left--;
  }
}

/* If every block is reached from an earlier one, each comes after those that dominate it. */
static bool is_in_order_without_phis(const Flow *flow) {
  for (uint32_t node = 2; node <= flow->count; node++)
    if (flow->blocks[node].phi_count || !flow->branch_predecessors[node] ||
        flow->predecessors.targets[flow->predecessors.starts[node]] >= node)
      return false;
  return true;
}

static void check_dominance(Flow *flow, const Function *function) {
  Validator *v = flow->v;
  uint32_t end = function == &vec_last(v->functions) ? v->crossings.count : function[1].first_crossing;
  /* Code that keeps its values in variables needs no tree. */
  if (end == function->first_crossing && is_in_order_without_phis(flow)) return;
  Dominators tree = flow_dominators(flow, false);
  for (uint32_t node = 2; node <= flow->count; node++) {
    val_require_at(v, flow_label(flow, node), tree.parent[node] < node, NULL,
                   "the block %s comes before %s, which dominates it", flow_name(flow, node),
                   flow_name(flow, tree.parent[node]));
    if (flow->blocks[node].phi_count) check_phis(flow, &tree, node);
  }
  for (uint32_t i = function->first_crossing; i < end; i++) {
    Crossing crossing = v->crossings.items[i];
    uint32_t home = v->facts[crossing.definition].slot - flow->first_block,
             node = v->facts[crossing.user].slot - flow->first_block;
    if (tree.preorder[node] && !dominates(&tree, home, node))
      val_report(val_about(v, SPRY_TOPIC_ID), &v->index.insts[crossing.user], NULL,
                 "%s is defined in %s, which does not dominate its use in %s" HINT
                 "pass the value through an OpPhi or a variable",
                 val_name(v, v->index.insts[crossing.definition].id), flow_name(flow, home), flow_name(flow, node));
  }
}

static void check_reconvergence(const Flow *flow) {
  for (uint32_t node = 1; node <= flow->count; node++) {
    const Node *facts = &flow->nodes[node];
    val_require_at(flow->v, flow_label(flow, node),
                   flow->branch_predecessors[node] < 2 || facts->continue_target || facts->merge_of ||
                       facts->is_continue_target || facts->is_case,
                   NULL,
                   "under MaximallyReconvergesKHR, only a loop header, merge block, continue target or case may have "
                   "several predecessors");
  }
}

static void check_flow_graph(Validator *v, const void *subject) {
  const Function *function = subject;
  uint32_t count = function->block_count - 1;
  Arena *arena = &v->job->scratch;
  ArenaMark mark = arena_mark(arena);
  Flow flow = {v,
               arena,
               &v->blocks.items[function->first_block],
               function->first_block,
               count,
               arena_zeroed_array(arena, Node, count + 1)};
  flow.branch_predecessors = arena_zeroed_array(arena, uint32_t, count + 1);
  find_successors(&flow);
  find_predecessors(&flow);
  check_dominance(&flow, function);
  if (val_has(v, CapabilityShader)) flow_check_structure(&flow);
  if (val_reconverges_maximally(v, function)) check_reconvergence(&flow);
  arena_rewind(arena, mark);
}

void val_check_control_flow(Validator *v, const Function *function) {
  uint32_t count = function->block_count - 1;
  const Inst *last = v->blocks.items[function->first_block + count].last;
  if (!count || (count == 1 && last->opcode - (uint32_t)OpBranch > OpSwitch - OpBranch)) return;
  if (!val_attempt(v, check_flow_graph, function))
    val_note_skipped(v, "not checked: the rest of the control flow in %s", val_name(v, function->inst->id));
}
