/* Puts NonUniform on each descriptor index that is computed from a NonUniform integer. DXC follows
 * NonUniformResourceIndex through arithmetic, but loses sight of it at a local variable or a call.
 *
 * Needs those promoted and inlined. The decoration only withdraws a promise, so it is never wrong to add. From the
 * index, spread_non_uniform takes it on to the access. */
#include "analysis/effects.h"
#include "analysis/memory.h"
#include "legalize/legalize.h"

static bool is_computed_from_non_uniform(const Ir *ir, Marks derived, Ref inst) {
  if (ir_op(ir, ir_scalar_type(ir, ir_type(ir, inst))) != OpTypeInt || ir_is(ir, inst, OP_IMPURE)) return false;
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++)
    if (mark_of(derived, ir_arg(ir, inst, i)) || ir_has_flag(ir, ir_arg(ir, inst, i), NODE_NON_UNIFORM)) return true;
  return false;
}

bool mark_derived_indexes(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  if (!ir->has_non_uniform) return false;
  /* Each walk but the last takes the marks round one more back edge. */
  enum { MAX_WALKS = 8 };
  Marks derived = ir_new_marks(ir);
  bool again = true, changed = false;
  for (uint32_t walk = 0; again && walk < MAX_WALKS; walk++) {
    again = false;
    ir_each_inst_of (ir, inst, function)
      if (is_computed_from_non_uniform(ir, derived, inst) && !add_mark(derived, inst, true))
        again = function->has_loops;
  }
  ir_each_inst_of (ir, inst, function) {
    Span indexes = descriptor_indexes(ir, inst);
    for (uint32_t i = 0; i < indexes.count; i++) {
      Ref index = indexes.items[i];
      if (!mark_of(derived, index) || ir_has_flag(ir, index, NODE_NON_UNIFORM)) continue;
      ir_decorate(ir, index, DecorationNonUniform, NONE);
      changed = true;
    }
  }
  return changed;
}
