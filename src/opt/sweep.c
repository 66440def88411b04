/* Keeps what an effect depends on, by data or by control, and removes the rest. A store to a local variable counts only
 * once the variable is read; a construct counts once something in it does. */
#include "analysis/effects.h"
#include "analysis/memory.h"
#include "opt/passes.h"

/* A local variable's mark holds, above this bit, the list of its stores. */
enum { LIVE = 1 };

typedef struct Store {
  Ref inst;
  uint32_t next;
} Store;

typedef struct Sweeper {
  Ir *ir;
  Words work;
  Vec(Store) stores;
} Sweeper;

static bool is_live(const Ir *ir, Ref ref) { return ir_mark(ir, ref) & LIVE; }

static inline void keep(Sweeper *sweeper, Ref ref) {
  Ir *ir = sweeper->ir;
  const Node *node = ir_node(ir, ref);
  uint32_t mark = node_mark(ir, node);
  if (!node->parent || mark & LIVE || node->op == OpLabel || node->op == OpFunctionParameter) return;
  ir_set_mark(ir, ref, mark | LIVE);
  vec_push(ir->scratch, sweeper->work, ref);
}

static void keep_edges_into(Sweeper *sweeper, Ref ref) {
  const Block *block = ir_block(sweeper->ir, ref);
  for (uint32_t i = 0; i < block->pred_count; i++) keep(sweeper, ir_terminator(sweeper->ir, block->preds[i]));
}

/* A header's terminator stands for its construct. */
static void keep_needs(Sweeper *sweeper, Ref inst) {
  Ir *ir = sweeper->ir;
  const Node *node = ir_node(ir, inst);
  const Block *block = ir_block(ir, node->parent);
  for (uint32_t i = 0; i < node->arg_count; i++) keep(sweeper, node_arg(ir, node, i));
  if (!is_live(ir, node->parent)) {
    ir_set_mark(ir, node->parent, LIVE);
    if (block->header) keep(sweeper, ir_terminator(ir, block->header));
    if (block->continue_target) keep(sweeper, block->last);
  }
  if (node->op == OpPhi) {
    keep_edges_into(sweeper, node->parent);
  } else if (node->op == OpVariable) {
    for (uint32_t at = node_mark(ir, node) >> 1; at; at = sweeper->stores.items[at - 1].next)
      keep(sweeper, sweeper->stores.items[at - 1].inst);
  } else if (inst == block->last && block->merge) {
    keep_edges_into(sweeper, block->merge);
    if (block->continue_target) keep_edges_into(sweeper, block->continue_target);
    if (block->continue_target)
      keep(sweeper,
           ir_terminator(ir, ir_loop_latch(ir, node->parent) ? ir_loop_latch(ir, node->parent) : node->parent));
  }
}

static void find_roots(Sweeper *sweeper, Ref ref, bool is_structured) {
  Ir *ir = sweeper->ir;
  const Block *block = ir_block(ir, ref);
  for (Ref inst = block->first; inst != block->last; inst = ir_node(ir, inst)->next) {
    Effect effect = effect_of(ir, inst);
    if (effect < EFFECT_STAYS) continue;
    Ref root = effect == EFFECT_STORES ? pointer_root(ir, ir_arg(ir, inst, 0)) : 0;
    bool reads_volatile = ir_op(ir, inst) == OpCopyMemory && pointer_is_volatile(ir, ir_arg(ir, inst, 1));
    if (is_local_variable(ir, root) && !access_is_volatile(ir, inst) && !reads_volatile) {
      vec_push(ir->scratch, sweeper->stores, (Store){inst, ir_mark(ir, root) >> 1});
      ir_set_mark(ir, root, sweeper->stores.count << 1 | is_live(ir, root));
    } else {
      keep(sweeper, inst);
    }
  }
  /* A construct that never reaches its merge block cannot be replaced by a branch there. */
  bool never_merges = block->merge && !ir_block(ir, block->merge)->reachable;
  bool is_exit = !ir_successors(ir, ref).count, is_free = !block->merge && !block->header;
  if (!is_structured || (block->reachable && (is_exit || is_free || never_merges))) keep(sweeper, block->last);
}

bool sweep(Ir *ir, Function *function) {
  Sweeper sweeper = {ir};
  bool is_structured = ir_is_structured(ir), changed = false, changed_branches = false;
  ir_begin_marks(ir);
  vec_reserve(ir->scratch, sweeper.work, 64);
  vec_each (Ref, block, function->blocks) find_roots(&sweeper, *block, is_structured);
  while (sweeper.work.count) keep_needs(&sweeper, vec_pop(sweeper.work));
  for (uint32_t order = 0; order < function->blocks.count; order++) {
    Ref ref = function->blocks.items[order];
    const Block *block = ir_block(ir, ref);
    ir_each_inst (ir, inst, ref) {
      if (is_live(ir, inst) || inst == block->last) continue;
      ir_remove(ir, inst);
      changed = true;
    }
    if (!block->merge || is_live(ir, block->last)) continue;
    order = MAX(order, ir_block(ir, block->merge)->order - 1);
    ir_set_branch(ir, ref, block->merge);
    ir_clear_merge(ir, ref);
    changed_branches = true;
  }
  if (changed_branches) tidy_cfg(ir, function);
  return changed || changed_branches;
}
