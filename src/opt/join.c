/* Merges a block into its only predecessor, and leads branches past empty blocks.
 *
 * Needs: CFG. Keeps: CFG.
 * Each invocation runs the same instructions in the same order. What can change is who runs them together: a block that
 * leaves a construct runs with those that left at the same time, and its merge block with all. So convergent code never
 * moves from the one into the other. */
#include "analysis/effects.h"
#include "ir/debug.h"
#include "opt/passes.h"

static bool has_convergent_code(const Ir *ir, Ref block) {
  ir_each_inst (ir, inst, block)
    if (is_convergent(ir, inst)) return true;
  return false;
}

static bool is_case(const Ir *ir, const Block *block) {
  for (uint32_t i = 0; i < block->pred_count; i++) {
    Ref pred = ir_resolve(ir, block->preds[i]);
    if (ir_op(ir, ir_terminator(ir, pred)) == OpSwitch) return true;
  }
  return false;
}

static bool can_merge(const Ir *ir, Ref first, Ref second) {
  const Block *upper = ir_block(ir, first), *lower = ir_block(ir, second);
  if (lower->pred_count != 1 || first == second || lower->continue_target) return false;
  if (upper->continue_target) {
    uint32_t op = ir_op(ir, lower->last);
    if (lower->merge || lower->merge_of || (op != OpBranch && op != OpBranchConditional)) return false;
    /* A loop of one block is its own continue target. */
    return !lower->continue_of || (!upper->merge_of && ir_resolve(ir, ir_loop_latch(ir, first)) == second);
  }
  if (!lower->merge_of && !lower->continue_of) return true;
  /* The first block takes over the role, and its code thereby moves to where invocations have met again. Those that run
   * the end of a loop's own body have not parted. */
  bool ends_body = !lower->merge_of && upper->pred_count == 1 && upper->header == lower->continue_of;
  return upper->order && !upper->merge_of && !upper->continue_of && !is_case(ir, upper) &&
         (ends_body || !has_convergent_code(ir, first));
}

static void merge_blocks(Ir *ir, Ref first, Ref second) {
  Block *upper = ir_block(ir, first), *lower = ir_block(ir, second);
  ir_each_phi (ir, phi, second) ir_replace(ir, phi, phi_value_at(ir, phi, 0));
  ir_remove(ir, upper->last);
  if (ir_node(ir, first)->records) ir_pass_records(ir, first, lower->first);
  ir_each_inst (ir, inst, second) ir_node(ir, inst)->parent = first;
  ir_node(ir, lower->first)->prev = upper->last;
  *(upper->last ? &ir_node(ir, upper->last)->next : &upper->first) = lower->first;
  upper->last = lower->last;
  if (lower->merge) {
    upper->merge = lower->merge;
    upper->control = lower->control;
  }
  upper->merge_of |= lower->merge_of;
  upper->continue_of |= lower->continue_of;
  ir_replace(ir, second, first);
}

/* Where the block leads, if it is an empty arm of this header that can be passed over. */
static Ref bypass_target(const Ir *ir, Ref header, Ref arm, Ref other_arm) {
  const Block *block = ir_block(ir, arm);
  if (block->first != block->last || ir_op(ir, block->last) != OpBranch || block->merge || block->merge_of ||
      block->continue_of || block->pred_count != 1)
    return 0;
  Ref target = jump_target(ir, block->last);
  const Block *exit = ir_block(ir, target);
  bool is_exit = exit->merge_of || (exit->continue_of && exit->continue_of != target);
  return is_exit && target != other_arm && exit->order > ir_block(ir, header)->order ? target : 0;
}

/* The header's own phi entries would cost a search each, so the arm hands its place in them over by being replaced. */
static bool bypass_empty_arms(Ir *ir, Ref header) {
  Block *block = ir_block(ir, header);
  if (ir_op(ir, block->last) != OpBranchConditional || !block->merge || block->continue_target) return false;
  for (uint32_t side = CONDITIONAL_IF_TRUE; side <= CONDITIONAL_IF_FALSE; side++) {
    Ref arm = ir_arg(ir, block->last, side),
        other = ir_arg(ir, block->last, CONDITIONAL_IF_TRUE + CONDITIONAL_IF_FALSE - side);
    Ref target = arm == other ? 0 : bypass_target(ir, header, arm, other);
    if (!target) continue;
    ir_set_arg(ir, block->last, side, target);
    ir_forget_values(ir, arm, ir_block(ir, target)->first);
    ir_remove_block(ir, arm);
    ir_replace(ir, arm, header);
    /* A conditional break or continue needs no selection around it. */
    if (other == block->merge && ir_block(ir, other)->pred_count == 1 &&
        !(block->control.count && block->control.items[0]))
      ir_clear_merge(ir, header);
    return true;
  }
  return false;
}

static bool merge_chains(Ir *ir, Function *function) {
  bool changed = false;
  ir_each (ir, ref, function->blocks) {
    const Block *block = ir_block(ir, ref);
    while (block->reachable && ir_op(ir, block->last) == OpBranch && can_merge(ir, ref, jump_target(ir, block->last))) {
      merge_blocks(ir, ref, jump_target(ir, block->last));
      changed = true;
    }
  }
  if (changed) forget_analyses(function);
  return changed;
}

/* Under maximal reconvergence, which block an instruction is in decides who runs it together. */
static bool reconverges_maximally(const Ir *ir) { return ir_has_extension(ir, "SPV_KHR_maximal_reconvergence"); }

bool join_blocks(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  if (function->blocks.count == 1) return false;
  bool changed = merge_chains(ir, function), bypassed = false;
  if (reconverges_maximally(ir)) return changed;
  require_cfg(ir, function);
  ir_each (ir, block, function->blocks) bypassed |= bypass_empty_arms(ir, block);
  if (!bypassed) return changed;
  require_cfg(ir, function);
  merge_chains(ir, function);
  return true;
}
