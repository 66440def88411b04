/* Turns an integer product with a power of two into a shift.
 *
 * Needs: nothing. Keeps: CFG.
 * Both give the same low bits. But a shift by the width or more is poison, and a relaxed one may be only 16 bits wide;
 * and where the factor is the sign bit, the two overflow differently as signed numbers. */
#include "opt/strength.h"

#include "base/bits.h"

static bool become_shift(Ir *ir, Ref product, Ref value, Ref factor) {
  uint64_t bits;
  if (!ir_splat_bits(ir, factor, &bits) || !is_power_of_two(bits)) return false;
  if (ir_has_flag(ir, product, NODE_RELAXED) && bits > UINT16_MAX) return false;
  Ref count = ir_constant(ir, ir_type(ir, factor), floor_log2(bits));
  ir_rewrite(ir, product, OpShiftLeftLogical, LIST(value, count), NONE);
  ir_undecorate(ir, product, DecorationNoSignedWrap);
  return true;
}

bool reduce_strength(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  bool changed = false;
  ir_each_inst_of (ir, inst, function) {
    if (ir_op(ir, inst) != OpIMul) continue;
    Ref left = binary_left(ir, inst), right = binary_right(ir, inst);
    changed |= become_shift(ir, inst, right, left) || become_shift(ir, inst, left, right);
  }
  return changed;
}
