/* Keeps what an effect depends on, by data or by control, and removes the rest.
 *
 * Needs: CFG. Keeps: CFG.
 * A store to a local variable counts only once the variable is read; a construct counts once something in it does. A
 * loop with an exit is taken to end, unless it may be waiting for another invocation.
 *
 * One walk backwards meets most users before their operands. What turns out to be needed after the walk has passed it
 * goes on a work list. */
#include "analysis/effects.h"
#include "analysis/memory.h"
#include "ir/debug.h"
#include "opt/passes.h"

/* A local variable's mark holds, above these bits, the list of its stores. */
enum { LIVE = 1, PASSED = 2, STATE_BITS = 2 };

typedef struct Store {
  Ref inst;
  uint32_t next;
} Store;

typedef struct Sweeper {
  Ir *ir;
  Words work, passed;
  Vec(Store) stores;
  Marks states, roots;
} Sweeper;

static bool is_live(Marks states, Ref ref) { return mark_of(states, ref) & LIVE; }

static inline void keep(Sweeper *sweeper, Ref ref) {
  Ir *ir = sweeper->ir;
  uint32_t mark = add_mark(sweeper->states, ref, LIVE);
  if ((mark & (LIVE | PASSED)) == PASSED) vec_push(ir->scratch, sweeper->work, ref);
}

static void keep_edges_into(Sweeper *sweeper, Ref ref) {
  const Block *block = ir_block(sweeper->ir, ref);
  for (uint32_t i = 0; i < block->pred_count; i++) keep(sweeper, ir_terminator(sweeper->ir, block->preds[i]));
}

/* A header's terminator stands for its construct. */
static ALWAYS_INLINE void keep_needs(Sweeper *sweeper, Ref inst) {
  Ir *ir = sweeper->ir;
  const Node *node = ir_node(ir, inst);
  const Block *block = ir_block(ir, node->parent);
  for (uint32_t i = 0; i < node->arg_count; i++) keep(sweeper, node_arg(ir, node, i));
  if (block->header) keep(sweeper, ir_terminator(ir, block->header));
  if (block->continue_target) keep(sweeper, block->last);
  if (node->op == OpPhi) {
    for (uint32_t i = 1; i < node->arg_count; i += 2) keep(sweeper, ir_terminator(ir, node->words[i]));
  } else if (node->op == OpVariable) {
    for (uint32_t at = mark_of(sweeper->states, inst) >> STATE_BITS; at; at = sweeper->stores.items[at - 1].next)
      keep(sweeper, sweeper->stores.items[at - 1].inst);
  } else if (inst == block->last && block->merge) {
    keep_edges_into(sweeper, block->merge);
    if (!block->continue_target) return;
    keep_edges_into(sweeper, block->continue_target);
    keep_edges_into(sweeper, node->parent);
  }
}

static bool has_effect(Sweeper *sweeper, Ref inst) {
  Ir *ir = sweeper->ir;
  Effects effects = effects_of(ir, inst) & OP_MUST_RUN;
  if (effects != OP_WRITES) return effects;
  Ref root = remembered_root(ir, sweeper->roots, access_pointer(ir, inst));
  bool reads_volatile = ir_op(ir, inst) == OpCopyMemory && pointer_is_volatile(ir, copy_source(ir, inst));
  if (!is_local_variable(ir, root) || is_live(sweeper->states, root) || access_is_volatile(ir, inst) || reads_volatile)
    return true;
  vec_push(ir->scratch, sweeper->stores, (Store){inst, mark_of(sweeper->states, root) >> STATE_BITS});
  set_mark(sweeper->states, root, sweeper->stores.count << STATE_BITS | (mark_of(sweeper->states, root) & PASSED));
  return false;
}

static bool branch_is_root(const Ir *ir, Ref ref) {
  const Block *block = ir_block(ir, ref);
  /* A construct that never reaches its merge block cannot be replaced by a branch there. */
  bool must_stay =
      block->merge ? !ir_block(ir, block->merge)->reachable : !block->header || !ir_successors(ir, ref).count;
  return block->reachable && must_stay;
}

static void walk_block(Sweeper *sweeper, Ref ref, bool is_structured) {
  Ir *ir = sweeper->ir;
  Ref last = ir_terminator(ir, ref), loop = ir_block(ir, ref)->loop;
  for (Ref inst = last; inst; inst = ir_node(ir, inst)->prev) {
    uint32_t mark = mark_of(sweeper->states, inst);
    if (mark & LIVE || (inst == last ? !is_structured || branch_is_root(ir, ref) : has_effect(sweeper, inst))) {
      set_mark(sweeper->states, inst, mark | LIVE);
      keep_needs(sweeper, inst);
    } else {
      set_mark(sweeper->states, inst, mark | PASSED);
      vec_push(ir->scratch, sweeper->passed, inst);
      if (loop && may_observe_others(ir, inst)) keep(sweeper, ir_terminator(ir, loop));
    }
  }
}

/* Takes the function as it was analyzed, and passes once over each outermost construct that is dead. */
static void forget_dead_constructs(Ir *ir, Marks states, const Function *function) {
  for (uint32_t order = 0; order < function->blocks.count; order++) {
    const Block *block = ir_block(ir, function->blocks.items[order]);
    if (!block->merge || is_live(states, block->last)) continue;
    const Block *merge = ir_block(ir, block->merge);
    if (block->continue_target) ir_forget_values(ir, function->blocks.items[order], merge->first);
    while (order + 1 < merge->order) ir_forget_values(ir, function->blocks.items[++order], merge->first);
  }
}

bool sweep(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  Sweeper sweeper = {ir};
  bool is_structured = ir_is_structured(ir), changed = false, changed_branches = false;
  sweeper.states = ir_new_marks(ir);
  sweeper.roots = ir_new_marks(ir);
  vec_reserve(ir->scratch, sweeper.passed, 32);
  for (uint32_t order = function->blocks.count; order--;)
    walk_block(&sweeper, function->blocks.items[order], is_structured);
  while (sweeper.work.count) keep_needs(&sweeper, vec_pop(sweeper.work));
  if (ir->has_records) forget_dead_constructs(ir, sweeper.states, function);
  vec_each (Ref, inst, sweeper.passed) {
    if (is_live(sweeper.states, *inst)) continue;
    Ref ref = ir_parent(ir, *inst);
    const Block *block = ir_block(ir, ref);
    if (*inst != block->last) {
      ir_remove(ir, *inst);
      changed = true;
    } else if (block->merge) {
      ir_set_branch(ir, ref, block->merge);
      ir_clear_merge(ir, ref);
      changed_branches = true;
    } else if (ir_op(ir, *inst) == OpBranchConditional &&
               conditional_if_true(ir, *inst) == conditional_if_false(ir, *inst)) {
      ir_set_branch(ir, ref, conditional_if_true(ir, *inst));
      changed = true;
    }
  }
  if (changed_branches) tidy_cfg(ir, function);
  return changed || changed_branches;
}
