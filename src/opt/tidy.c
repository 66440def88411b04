/* Restores the rules of structure after branches have been resolved or redirected.
 *
 * Needs: nothing. Keeps: CFG.
 * Only blocks that cannot run are removed. A construct is dissolved only where control no longer parts at its header;
 * if it can still be left early, the first block that may do so takes over its merge block, so invocations meet where
 * they did. */
#include "opt/passes.h"

static bool has_trivial_shape(const Ir *ir, Ref block, Ref target) {
  Ref last = ir_terminator(ir, block);
  return ir_block(ir, block)->first == last && !ir_block(ir, block)->merge &&
         (target ? ir_op(ir, last) == OpBranch && jump_target(ir, last) == target : ir_op(ir, last) == OpUnreachable);
}

static void empty_block(Ir *ir, Ref block, Ref target) {
  ir_each_inst (ir, inst, block) ir_remove(ir, inst);
  ir_node(ir, block)->records = 0;
  ir_clear_merge(ir, block);
  Cursor cursor = ir_at_end(ir, block);
  ir_emit(&cursor, target ? OpBranch : OpUnreachable, 0, target ? LIST(target) : NONE, NONE);
}

/* The phi keeps the value that it came in with, which suits any type. */
static void mend_dead_edge(Ir *ir, Ref target, Ref source) {
  ir_each_phi (ir, phi, target) {
    bool found = false;
    for (uint32_t i = 0; i < ir_arg_count(ir, phi); i += 2) {
      if (ir_arg(ir, phi, i + 1) != source) continue;
      ir_set_arg(ir, phi, i, phi);
      found = true;
    }
    if (!found) ir_phi_append(ir, phi, phi, source);
  }
}

/* Where an unreachable merge block must lead, or 0. In a continue construct, even paths that cannot be taken must reach
 * the back edge. */
static Ref way_onward(const Ir *ir, const Block *block) {
  if (!block->in_continue || !ir_is_structured(ir)) return 0;
  const Block *around = ir_block(ir, block->header);
  if (!around->continue_target) return around->merge;
  return block->order < ir_block(ir, around->continue_target)->order ? around->continue_target : block->header;
}

static bool drop_unreachable(Ir *ir, Function *function) {
  bool changed = false;
  vec_each (Ref, ref, function->blocks) {
    const Block *block = ir_block(ir, *ref);
    if (block->reachable) continue;
    bool is_continue_target = block->continue_of && ir_block(ir, block->continue_of)->reachable;
    if (!is_continue_target && !(block->merge_of && ir_block(ir, block->merge_of)->reachable)) {
      ir_remove_block(ir, *ref);
      changed = true;
      continue;
    }
    Ref target = is_continue_target ? block->continue_of : way_onward(ir, block);
    if (target) mend_dead_edge(ir, target, *ref);
    if (has_trivial_shape(ir, *ref, target)) continue;
    empty_block(ir, *ref, target);
    changed = true;
  }
  return changed;
}

static void drop_stale_entries(Ir *ir, Ref ref) {
  const Block *block = ir_block(ir, ref);
  if (ir_op(ir, block->first) != OpPhi) return;
  Marks is_pred = ir_new_marks(ir);
  for (uint32_t i = 0; i < block->pred_count; i++) set_mark(is_pred, block->preds[i], 1);
  ir_each_phi (ir, phi, ref) {
    Node *node = ir_node(ir, phi);
    uint16_t kept = 0;
    for (uint32_t i = 0; i < node->arg_count; i += 2) {
      if (!mark_of(is_pred, node_arg(ir, node, i + 1))) continue;
      node->words[kept++] = node->words[i];
      node->words[kept++] = node->words[i + 1];
    }
    node->arg_count = kept;
    if (kept == 2) ir_replace(ir, phi, phi_value_at(ir, phi, 0));
  }
  release_last_marks(ir);
}

static Ref innermost_header(const Ir *ir, Ref block) {
  return ir_block(ir, block)->merge ? block : ir_block(ir, block)->header;
}

/* Whether an edge to this block leaves the construct, or goes on to the next trip of a loop around it. */
static bool is_outer_exit(const Ir *ir, Ref header, Ref target) {
  return !ir_construct_contains(ir, header, target) || target == header;
}

/* The selection inside the construct that holds every break out of it; the construct's header if there is no break from
 * within another construct; 0 otherwise. */
static Ref sole_breaker(const Ir *ir, Ref header) {
  const Block *merge = ir_block(ir, ir_block(ir, header)->merge);
  Ref breaker = header;
  for (uint32_t i = 0; i < merge->pred_count; i++) {
    if (ir_block(ir, merge->preds[i])->order >= merge->order) continue; /* the merge block heads a loop */
    Ref inner = innermost_header(ir, merge->preds[i]);
    if (inner == header) continue;
    if (!inner || (breaker != header && breaker != inner) || ir_block(ir, inner)->header != header) return 0;
    breaker = inner;
  }
  if (breaker == header) return header;
  const Block *rest = ir_block(ir, ir_block(ir, breaker)->merge);
  bool can_take_merge =
      ir_op(ir, ir_terminator(ir, breaker)) == OpBranchConditional && !ir_is_loop(ir, breaker) &&
      (!rest->pred_count || (rest->pred_count == 1 &&
                             (rest->preds[0] == breaker || ir_op(ir, ir_terminator(ir, rest->preds[0])) == OpBranch)));
  return can_take_merge ? breaker : 0;
}

/* Follows the construct's top-level path from `start`, and finds the block that must inherit its merge: the first that
 * may leave early. Returns 0 if no block can, or the header if none needs to. */
static Ref find_heir(const Ir *ir, Ref header, Ref start, Ref breaker, Ref latch) {
  Ref merge = ir_block(ir, header)->merge, heir = header;
  for (Ref at = start; at && at != merge && (at == start || !is_outer_exit(ir, header, at));) {
    const Block *block = ir_block(ir, at);
    if (at == breaker && at != header) return heir == header ? breaker : 0;
    if (block->merge && at != header) {
      at = block->merge;
      continue;
    }
    Span targets = at == latch ? NONE : ir_successors(ir, at);
    Ref next = 0;
    for (uint32_t i = 0; i < targets.count; i++) {
      Ref target = targets.items[i];
      if (target == merge && targets.count > 1 && heir == header) heir = at == header ? merge : at;
      if (is_outer_exit(ir, header, target) || ir_block(ir, target)->order <= block->order) continue;
      if (next && next != target) return 0;
      next = target;
    }
    at = next;
  }
  return heir;
}

/* Whether control never takes the back edge, and reaches the continue target only by falling into it. */
static bool loop_runs_once(const Ir *ir, Ref header, Ref latch) {
  const Block *loop = ir_block(ir, header), *target = ir_block(ir, loop->continue_target);
  if (!target->reachable) return true;
  if (ir_known_target(ir, ir_terminator(ir, latch)) != loop->merge) return false;
  if (loop->continue_target == header) return true;
  Ref pred = target->preds[0];
  return target->pred_count == 1 &&
         (pred == header || (innermost_header(ir, pred) == header && ir_op(ir, ir_terminator(ir, pred)) == OpBranch) ||
          (innermost_header(ir, pred) == header && ir_successors(ir, pred).count == 2 &&
           (ir_successors(ir, pred).items[0] == loop->merge || ir_successors(ir, pred).items[1] == loop->merge)));
}

/* Dissolving a construct edits only its own top level, so one analysis serves a whole round, outermost first. The merge
 * fields change only at the round's end. */
typedef struct Dissolution {
  Ref header, heir, latch, start;
} Dissolution;

static bool plan(const Ir *ir, Ref header, Dissolution *out) {
  const Block *block = ir_block(ir, header);
  Ref last = block->last, latch = 0, start;
  if (block->continue_target) {
    latch = ir_loop_latch(ir, header);
    if (!latch || !loop_runs_once(ir, header, latch)) return false;
    start = header;
  } else {
    bool is_single = ir_op(ir, last) == OpBranch || (ir_op(ir, last) == OpSwitch && ir_arg_count(ir, last) == 2);
    if (!is_single) return false;
    start = ir_successors(ir, header).items[0];
  }
  Ref breaker = sole_breaker(ir, header);
  if (!breaker) return false;
  Ref heir = !latch && is_outer_exit(ir, header, start) ? header : find_heir(ir, header, start, breaker, latch);
  *out = (Dissolution){header, heir, latch, start};
  return heir && (breaker == header || heir == breaker);
}

static void dissolve(Ir *ir, Dissolution plan) {
  Ref merge = ir_block(ir, plan.header)->merge;
  if (!plan.latch) {
    ir_set_branch(ir, plan.header, plan.start);
  } else if (ir_block(ir, plan.latch)->reachable) {
    ir_set_branch(ir, plan.latch, merge);
  }
  ir_clear_merge(ir, plan.header);
  /* find_heir names the merge block where a loop's header is its own heir. */
  if (plan.heir != plan.header) ir_block(ir, plan.heir == merge ? plan.header : plan.heir)->merge = merge;
}

static bool dissolve_constructs(Ir *ir, Function *function) {
  Vec(Dissolution) plans = {0};
  vec_each (Ref, ref, function->blocks) {
    Dissolution each;
    if (!ir_block(ir, *ref)->merge || !ir_block(ir, *ref)->reachable || !plan(ir, *ref, &each)) continue;
    /* An heir that is itself about to dissolve waits for the next round. */
    Dissolution inner;
    if (each.heir != each.header && each.heir != ir_block(ir, *ref)->merge && ir_block(ir, each.heir)->merge &&
        plan(ir, each.heir, &inner))
      continue;
    vec_push(ir->scratch, plans, each);
  }
  vec_each (Dissolution, each, plans) dissolve(ir, *each);
  return plans.count;
}

/* A selection that could not be dissolved is one that is broken out of, so it is a switch. */
static void restore_switches(Ir *ir, const Function *function) {
  vec_each (Ref, ref, function->blocks) {
    const Block *block = ir_block(ir, *ref);
    if (block->merge && !block->continue_target && ir_op(ir, block->last) == OpBranch)
      ir_rewrite(ir, block->last, OpSwitch, LIST(ir_uint(ir, 0), jump_target(ir, block->last)), NONE);
  }
}

bool tidy_cfg(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  if (function->blocks.count == 1) return false;
  bool changed = false, is_structured = ir_is_structured(ir);
  Scratch scratch = begin_scratch(ir);
  for (bool again = true; again; changed |= again) {
    require_cfg(ir, function);
    if (!is_structured) {
      /* Merges in a kernel are mere hints, and nothing keeps them nested. */
      vec_each (Ref, ref, function->blocks)
        if (ir_block(ir, *ref)->merge &&
            (!ir_is_loop(ir, *ref) || !ir_block(ir, ir_block(ir, *ref)->merge)->reachable ||
             !ir_block(ir, ir_block(ir, *ref)->continue_target)->reachable))
          ir_clear_merge(ir, *ref);
      require_cfg(ir, function);
    }
    changed |= drop_unreachable(ir, function);
    require_cfg(ir, function);
    vec_each (Ref, ref, function->blocks) drop_stale_entries(ir, *ref);
    again = is_structured && dissolve_constructs(ir, function);
  }
  restore_switches(ir, function);
  end_scratch(ir, scratch);
  return changed;
}
