/* Replaces OpUnreachable in a loop by a break, for drivers that mishandle it.
 *
 * Needs: CFG.
 * The block never runs, so any way on will do, with any values. The new edge may leave a use after the loop without its
 * definition, which repair_dominance mends. */
#include "transform/code/code.h"

/* A logical pointer may be null, but not undefined. */
static Ref any_value(Ir *ir, Ref type) {
  return ir_has_flag(ir, type, TYPE_LOGICAL_POINTER) ? ir_null(ir, type) : ir_undef(ir, type);
}

static bool break_out_of_loops(Ir *ir, Function *function) {
  bool changed = false;
  ir_each (ir, label, function->blocks) {
    const Block *block = ir_block(ir, label);
    if (!block->loop || ir_op(ir, block->last) != OpUnreachable) continue;
    const Block *header = ir_block(ir, block->loop);
    /* Only the block with the back edge may leave a continue construct. */
    if (block->order >= ir_block(ir, header->continue_target)->order) continue;
    ir_rewrite(ir, block->last, OpBranch, LIST(header->merge), NONE);
    ir_each_phi (ir, phi, header->merge) ir_phi_append(ir, phi, any_value(ir, ir_type(ir, phi)), label);
    changed = true;
  }
  if (!changed) return false;
  forget_analyses(function);
  run_on(ir, function, repair_dominance);
  return true;
}

bool break_instead_of_unreachable(Ir *ir) {
  bool changed = false;
  ir_each (ir, function, ir->functions) changed |= run_on(ir, ir_function(ir, function), break_out_of_loops);
  return changed;
}
