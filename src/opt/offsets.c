/* Gathers the constants of an integer sum: (x + a) + (y + b) becomes (x + y) + (a + b).
 *
 * Needs: CFG. Keeps: CFG.
 * Integers wrap, so their sums may be regrouped at will, unless a decoration promises that one does not. It saves an
 * addition only if nothing else uses the two inner sums, which is why it is no algebraic rule. */
#include "opt/fold.h"
#include "opt/gpu.h"

static bool is_plain_sum(const Ir *ir, Ref value) {
  return ir_op(ir, value) == OpIAdd && !ir_has_flag(ir, value, NODE_DECORATED | NODE_RELAXED);
}

/* The position of the constant in a sum that has one, and otherwise -1. */
static int constant_addend(const Ir *ir, Ref value) {
  if (!is_plain_sum(ir, value)) return -1;
  return ir_is_constant(ir, binary_right(ir, value))  ? BINARY_RIGHT
         : ir_is_constant(ir, binary_left(ir, value)) ? BINARY_LEFT
                                                      : -1;
}

static bool adds_two_offsets(const Ir *ir, Ref inst) {
  return is_plain_sum(ir, inst) && constant_addend(ir, binary_left(ir, inst)) >= 0 &&
         constant_addend(ir, binary_right(ir, inst)) >= 0;
}

static bool has_offsets_to_gather(const Ir *ir, const Function *function) {
  ir_each_inst_of (ir, inst, function)
    if (adds_two_offsets(ir, inst)) return true;
  return false;
}

static bool gather_offsets_of(Ir *ir, Marks uses, Ref inst) {
  Ref sums[2] = {binary_left(ir, inst), binary_right(ir, inst)}, constants[2], rests[2], type = ir_type(ir, inst);
  for (uint32_t side = 0; side < 2; side++) {
    if (mark_of(uses, sums[side]) != 1 || ir_parent(ir, sums[side]) != ir_parent(ir, inst)) return false;
    uint32_t at = (uint32_t)constant_addend(ir, sums[side]);
    constants[side] = ir_arg(ir, sums[side], at);
    rests[side] = ir_arg(ir, sums[side], BINARY_LEFT + BINARY_RIGHT - at);
  }
  Ref offset = fold_operation(ir, float_controls(ir), OpIAdd, type, (Span){constants, 2});
  if (!offset) return false;
  Cursor cursor = ir_before(ir, inst);
  Ref rest = emit_like(&cursor, inst, KIN_DERIVED, OpIAdd, type, (Span){rests, 2}, NONE);
  ir_rewrite(ir, inst, OpIAdd, LIST(rest, offset), NONE);
  ir_remove(ir, sums[0]);
  ir_remove(ir, sums[1]);
  return true;
}

bool gather_offsets(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  if (!has_offsets_to_gather(ir, function)) return false;
  Marks uses = ir_new_marks(ir);
  ir_each_inst_of (ir, inst, function)
    for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++)
      set_mark(uses, ir_arg(ir, inst, i), mark_of(uses, ir_arg(ir, inst, i)) + 1);
  bool changed = false;
  ir_each_inst_of (ir, inst, function) changed |= adds_two_offsets(ir, inst) && gather_offsets_of(ir, uses, inst);
  return changed;
}
