/* Puts float arithmetic in its cheapest order, for -Ofast.
 *
 * Needs: CFG. Keeps: CFG.
 * A driver turns vectors and matrices into scalars before it looks for such savings, and by then they are hidden. An
 * instruction takes part only if it has every fast-math flag, as in a shader that says nothing, and no mode is about
 * its type. Whatever an Invariant output depends on is left as it is. */
#include "opt/fast/fast.h"

/* Each round takes one more matrix off every chain. */
enum { MAX_MATRIX_ROUNDS = 16 };

bool may_rearrange(const Rearranger *rearranger, Ref inst) {
  const Ir *ir = rearranger->ir;
  EvalType shape;
  return ir_is_in_block(ir, inst) && !mark_of(rearranger->exact, inst) && has_plain_arithmetic(ir, inst) &&
         eval_type_of(ir, ir_type(ir, inst), &shape) && !(float_widths_of(ir, inst) & rearranger->controlled) &&
         fast_math_of(ir, rearranger->controls, inst).surely == FAST_ALL && !is_written_as_extreme(ir, inst);
}

bool may_merge(const Rearranger *rearranger, Ref inner, Ref user) {
  const Ir *ir = rearranger->ir;
  return may_rearrange(rearranger, inner) &&
         ir_has_flag(ir, inner, NODE_RELAXED) == ir_has_flag(ir, user, NODE_RELAXED) &&
         ir_block(ir, ir_parent(ir, inner))->loop == ir_block(ir, ir_parent(ir, user))->loop;
}

Ref fold_step(const Rearranger *rearranger, Ref root, uint32_t op, Ref type, Span constants) {
  Ref folded = fold_operation(rearranger->ir, rearranger->controls, op, type, constants);
  return is_moderate_for(rearranger->ir, root, folded) ? folded : 0;
}

static void count_uses(Rearranger *rearranger, Function *function) {
  Ir *ir = rearranger->ir;
  clear_marks(ir, &rearranger->uses);
  ir_each_inst_of (ir, inst, function) {
    Span args = ir_args(ir, inst);
    for (uint32_t i = 0; i < args.count; i++)
      set_mark(rearranger->uses, args.items[i], mark_of(rearranger->uses, args.items[i]) + 1);
  }
}

/* Users first, so that each tree is seen from its root. */
static bool regroup_each(const Rearranger *rearranger, Function *function, bool (*regroup)(const Rearranger *, Ref)) {
  Ir *ir = rearranger->ir;
  Words roots = {0};
  bool changed = false;
  ir_each_inst_of (ir, inst, function)
    if (op_has(ir_op(ir, inst), OP_FLOAT_MATH)) vec_push(ir->scratch, roots, inst);
  while (roots.count--)
    if (!ir_is_dead(ir, roots.items[roots.count])) changed |= regroup(rearranger, roots.items[roots.count]);
  return changed;
}

static bool regroup_sums(const Rearranger *rearranger, Function *function) {
  return regroup_each(rearranger, function, regroup_sum);
}

static bool regroup_products(const Rearranger *rearranger, Function *function) {
  return regroup_each(rearranger, function, regroup_product);
}

static bool run_phase(Rearranger *rearranger, Function *function, bool (*phase)(const Rearranger *, Function *)) {
  Ir *ir = rearranger->ir;
  require_cfg(ir, function);
  count_uses(rearranger, function);
  Scratch scratch = begin_scratch(ir);
  bool changed = phase(rearranger, function);
  end_scratch(ir, scratch);
  if (changed) run_on(ir, function, sweep);
  return changed;
}

static bool rearrange_floats(Ir *ir) {
  if (!ir_has_capability(ir, CapabilityShader)) return false;
  Rearranger rearranger = {ir, float_controls(ir), controlled_float_widths(ir)};
  rearranger.exact = ir_new_marks(ir);
  rearranger.uses = ir_new_marks(ir);
  mark_invariant_values(ir, rearranger.exact);
  bool changed = false;
  ir_each (ir, ref, ir->functions) {
    Function *function = ir_function(ir, ref);
    if (!function->blocks.count) continue;
    for (int round = 0; round < MAX_MATRIX_ROUNDS && run_phase(&rearranger, function, order_matrix_products); round++)
      changed = true;
    changed |= run_phase(&rearranger, function, cheapen_functions);
    changed |= run_phase(&rearranger, function, regroup_products);
    changed |= run_phase(&rearranger, function, regroup_sums);
  }
  return changed;
}

bool trade_rounding_for_speed(Ir *ir) {
  if (!run_pass(ir, "rearrange", rearrange_floats)) return false;
  run_on_functions(ir, "simplify", simplify);
  clean_up(ir);
  return true;
}
