#include "opt/strength.h"

#include "base/bits.h"

bool reduce_strength(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  bool changed = false;
  ir_each (ir, block, function->blocks) {
    ir_each_inst (ir, inst, block) {
      for (uint32_t side = 0; side < 2 && ir_op(ir, inst) == OpIMul; side++) {
        Ref factor = ir_arg(ir, inst, side);
        uint64_t bits;
        if (!ir_splat_bits(ir, factor, &bits) || !is_power_of_two(bits)) continue;
        Ref distance = ir_constant(ir, ir_type(ir, factor), floor_log2(bits));
        ir_rewrite(ir, inst, OpShiftLeftLogical, LIST(ir_arg(ir, inst, !side), distance), NONE);
        /* The two overflow differently where the factor is the sign bit. */
        ir_undecorate(ir, inst, DecorationNoSignedWrap);
        changed = true;
      }
    }
  }
  return changed;
}
