/* Computes once, before a two-way branch, what both of its arms begin by computing.
 *
 * Needs: CFG. Keeps: CFG.
 * Each invocation would have run the instruction on either way, so even one that may have undefined behaviour can move.
 * It must have no effect, read only what never changes, and not be convergent. Where invocations part, a device runs
 * both arms, so this saves time as well as space; but the value is then held through one of them. */
#include "analysis/effects.h"
#include "analysis/memory.h"
#include "analysis/pressure.h"
#include "opt/gpu.h"

enum {
  MAX_COMPARED_IN_ARM = 48, /* instructions, which keeps the pass linear */
  MAX_LIFTED_REGISTERS = 16,
};

/* Returns how many of the arm's first instructions it gave. All of them are sure to run once the arm starts. */
static uint32_t list_arm_start(const Ir *ir, Ref arm, Ref *insts) {
  uint32_t count = 0;
  for (Ref inst = ir_block(ir, arm)->first; count < MAX_COMPARED_IN_ARM && ir_node(ir, inst)->next;
       inst = ir_node(ir, inst)->next) {
    if (ir_is(ir, inst, OP_CLOBBERS)) break;
    insts[count++] = inst;
  }
  return count;
}

static bool are_twins(const Ir *ir, Ref a, Ref b) {
  const Node *first = ir_node(ir, a), *second = ir_node(ir, b);
  return first->op == second->op && first->type == second->type && first->flags == second->flags &&
         !(first->flags & NODE_DECORATED) && span_equal(node_args(ir, first), node_args(ir, second)) &&
         span_equal(node_literals(first), node_literals(second));
}

static bool may_lift(const Ir *ir, Ref inst) {
  bool is_pure = ir_op(ir, inst) == OpLoad ? loads_read_only(ir, inst) : !has_effects(ir, inst, OP_IMPURE);
  return is_pure && ir_op(ir, inst) != OpPhi && !is_convergent(ir, inst);
}

/* Twins have the same operands, which are thus there before the branch. Each lifted one gives its registers back to the
 * first user that follows it. */
static bool lift_twins(Ir *ir, Marks held_by, Ref header, Ref one_arm, Ref other_arm) {
  Ref ones[MAX_COMPARED_IN_ARM], others[MAX_COMPARED_IN_ARM];
  uint32_t one_count = list_arm_start(ir, one_arm, ones), other_count = list_arm_start(ir, other_arm, others), held = 0;
  bool changed = false;
  for (uint32_t i = 0; i < one_count && held < MAX_LIFTED_REGISTERS; i++) {
    Ref inst = ones[i];
    uint32_t twin = 0;
    while (twin < other_count && !are_twins(ir, inst, others[twin])) twin++;
    if (twin == other_count || !may_lift(ir, inst)) continue;
    for (uint32_t at = 0; at < ir_arg_count(ir, inst); at++) {
      held -= MIN(held, mark_of(held_by, ir_arg(ir, inst, at)));
      set_mark(held_by, ir_arg(ir, inst, at), 0);
    }
    set_mark(held_by, inst, registers_for(ir, ir_type(ir, inst)));
    held += mark_of(held_by, inst);
    Cursor cursor = ir_before(ir, ir_terminator(ir, header));
    ir_move(&cursor, inst);
    ir_replace(ir, others[twin], inst);
    changed = true;
  }
  return changed;
}

bool lift_common_code(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  if (function->blocks.count < 4) return false;
  Marks held_by = ir_new_marks(ir);
  bool changed = false;
  for (uint32_t order = function->blocks.count; order--;) {
    Ref header = function->blocks.items[order], branch = ir_terminator(ir, header);
    const Block *block = ir_block(ir, header);
    if (ir_op(ir, branch) != OpBranchConditional || !block->merge || block->continue_target || !block->reachable)
      continue;
    Ref if_true = conditional_if_true(ir, branch), if_false = conditional_if_false(ir, branch);
    if (if_true != if_false && ir_block(ir, if_true)->pred_count == 1 && ir_block(ir, if_false)->pred_count == 1)
      changed |= lift_twins(ir, held_by, header, if_true, if_false);
  }
  return changed;
}
