/* Turns a two-way branch whose arms only compute into straight code and selects.
 *
 * Needs: CFG. Keeps: CFG.
 * Both arms then run, so nothing in them may have an effect or undefined behaviour. Poison may arise in the arm that
 * was not taken: a select stops it, as the branch did. */
#include "analysis/effects.h"
#include "analysis/memory.h"
#include "ir/debug.h"
#include "opt/gpu.h"

enum { SMALL_BRANCH_COST = 8, FLATTENED_BRANCH_COST = 512 };

/* UINT32_MAX if the instruction may not run where it did not. */
static uint32_t speculation_cost(const Ir *ir, Ref inst) {
  uint32_t op = ir_op(ir, inst);
  if (ir_has_flag(ir, inst, NODE_DECORATED)) return UINT32_MAX;
  if (op_is_access_chain(op)) return is_always_readable(ir, inst) ? 0 : UINT32_MAX;
  if (op == OpLoad) return access_is_plain(ir, inst) && is_always_readable(ir, load_pointer(ir, inst)) ? 1 : UINT32_MAX;
  if (op == OpPhi || effects_of(ir, inst) || is_convergent(ir, inst)) return UINT32_MAX;
  return ir_row(ir, inst)->cost;
}

/* Returns the arm's last block, the header if the arm is empty, or 0 if it does not suit. Arms that were converted
 * earlier are chains of blocks. */
static Ref weigh_arm(const Ir *ir, Ref header, Ref arm, uint64_t *budget) {
  Ref last = header;
  for (uint32_t steps = 0; arm != ir_block(ir, header)->merge;
       last = arm, arm = jump_target(ir, ir_terminator(ir, arm))) {
    const Block *block = ir_block(ir, arm);
    if (block->merge || ir_op(ir, block->last) != OpBranch || !ir_construct_contains(ir, header, arm)) return 0;
    for (Ref inst = block->first; inst != block->last; inst = ir_node(ir, inst)->next) {
      uint32_t cost = speculation_cost(ir, inst);
      if (cost > *budget || ++steps > FLATTENED_BRANCH_COST) return 0;
      *budget -= cost;
    }
  }
  return last;
}

/* What the arms said about variables holds on one path only, and is dropped with them. */
static void hoist_arm(Cursor *cursor, Ref arm, Ref merge) {
  Ir *ir = cursor->ir;
  while (arm != merge) {
    const Block *block = ir_block(ir, arm);
    while (block->first != block->last) ir_move(cursor, block->first);
    ir_forget_values(ir, arm, ir_block(ir, merge)->first);
    ir_remove_block(ir, arm);
    arm = jump_target(ir, block->last);
  }
}

Ref emit_condition_for(Cursor *cursor, Ref condition, Ref type) {
  Ir *ir = cursor->ir;
  uint32_t lanes = ir_lane_count(ir, type);
  if (lanes == 1 || ir->version >= 0x10400) return condition;
  Ref *copies = arena_array(ir->scratch, Ref, lanes);
  for (uint32_t i = 0; i < lanes; i++) copies[i] = condition;
  return ir_emit(cursor, OpCompositeConstruct, ir_vector_type(ir, ir_bool_type(ir), lanes), (Span){copies, lanes},
                 NONE);
}

static void phi_to_select(Cursor *cursor, Ref phi, Ref condition, const Ref ends[2]) {
  Ir *ir = cursor->ir;
  Ref if_true = ir_phi_value(ir, phi, ends[0]), if_false = ir_phi_value(ir, phi, ends[1]);
  condition = emit_condition_for(cursor, condition, ir_type(ir, phi));
  ir_move(cursor, phi);
  ir_rewrite(ir, phi, OpSelect, LIST(condition, if_true, if_false), NONE);
  ir_node(ir, phi)->place = cursor->place;
}

static bool convert(Ir *ir, Ref header) {
  const Block *block = ir_block(ir, header);
  Ref branch = block->last, merge = block->merge, ends[2];
  uint32_t control = block->control.count ? block->control.items[0] : 0;
  if (!merge || block->continue_target || ir_op(ir, branch) != OpBranchConditional ||
      control & SelectionControlDontFlatten || ir_block(ir, merge)->pred_count != 2)
    return false;
  uint64_t budget = control & SelectionControlFlatten ? FLATTENED_BRANCH_COST : SMALL_BRANCH_COST;
  for (uint32_t side = 0; side < 2; side++)
    if (!(ends[side] = weigh_arm(ir, header, ir_arg(ir, branch, CONDITIONAL_IF_TRUE + side), &budget))) return false;
  if (ends[0] == ends[1]) return false;
  ir_each_phi (ir, phi, merge)
    if (!ir_type_may_pass(ir, ir_type(ir, phi), THROUGH_SELECT)) return false;
  Cursor cursor = ir_before(ir, branch);
  for (uint32_t side = 0; side < 2; side++) hoist_arm(&cursor, ir_arg(ir, branch, CONDITIONAL_IF_TRUE + side), merge);
  while (ir_op(ir, ir_block(ir, merge)->first) == OpPhi)
    phi_to_select(&cursor, ir_block(ir, merge)->first, conditional_condition(ir, branch), ends);
  ir_set_branch(ir, header, merge);
  ir_clear_merge(ir, header);
  return true;
}

bool make_selects(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  bool changed = false;
  for (uint32_t order = function->blocks.count; order--;)
    if (!ir_is_dead(ir, function->blocks.items[order])) changed |= convert(ir, function->blocks.items[order]);
  return changed;
}
