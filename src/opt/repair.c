/* Mends uses that new edges have put out of their definition's reach.
 *
 * Needs: nothing. Keeps: CFG.
 * The new edges are never taken on the way to such a use, so the definition has still run. Its value travels through a
 * variable; one that may not is computed again where it is used. */
#include "analysis/effects.h"
#include "analysis/memory.h"
#include "opt/passes.h"

static bool can_repeat(const Ir *ir, Ref def) {
  if (ir_op(ir, def) != OpLoad) return ir_op(ir, def) != OpPhi && !has_effects(ir, def, OP_IMPURE);
  Ref root = pointer_root(ir, load_pointer(ir, def));
  return root_is_read_only(ir, root) || ir_storage_class(ir, root) == StorageClassUniformConstant;
}

/* No variable can hold a number of a storage-only type, so that travels at 32 bits. */
static Ref type_to_hold(Ir *ir, Ref type) {
  Ref scalar = ir_op(ir, type) == OpTypeVector ? vector_type_component(ir, type) : type;
  uint32_t op = ir_op(ir, scalar);
  if (!ir_has_flag(ir, type, TYPE_STORAGE_ONLY) || (op != OpTypeInt && op != OpTypeFloat)) return type;
  return ir_vector_type(ir, op == OpTypeInt ? ir_int_type(ir, 32, true) : ir_float_type(ir, 32),
                        ir_lane_count(ir, type));
}

static bool is_repeated(const Ir *ir, Ref def) {
  return (!ir_type_allows_constant(ir, ir_type(ir, def)) || !ir_value_may_pass(ir, def, THROUGH_PHI)) &&
         can_repeat(ir, def);
}

bool can_repair_uses_of(const Ir *ir, Ref value) {
  Ref type = ir_type(ir, value);
  uint32_t scalar = ir_op(ir, ir_op(ir, type) == OpTypeVector ? vector_type_component(ir, type) : type);
  return scalar == OpTypeInt || scalar == OpTypeFloat || ir_is_mere_name(ir, value) || is_repeated(ir, value) ||
         ir_value_may_pass(ir, value, THROUGH_VARIABLE) || ir_value_may_pass(ir, value, THROUGH_PHI);
}

static Ref convert(Cursor *cursor, Ref value, Ref type) {
  const Ir *ir = cursor->ir;
  if (ir_type(ir, value) == type) return value;
  uint32_t op = ir_op(ir, ir_scalar_type(ir, type)) == OpTypeInt ? OpSConvert : OpFConvert;
  return ir_emit(cursor, op, type, LIST(value), NONE);
}

/* The definition's mark holds its variable. */
static Ref reload(Cursor *cursor, Marks variable_of, Function *function, Ref def) {
  Ir *ir = cursor->ir;
  Ref type = type_to_hold(ir, ir_type(ir, def));
  if (!mark_of(variable_of, def)) {
    Ref variable = ir_add_carrier(ir, function, type);
    inherit(ir, variable, def, KIN_PART);
    Cursor after = ir_after(ir, def);
    Ref held = convert(&after, def, type);
    ir_emit(&after, OpStore, 0, LIST(variable, held), NONE);
    set_mark(variable_of, def, variable);
  }
  Ref load = ir_emit(cursor, OpLoad, type, LIST(mark_of(variable_of, def)), NONE);
  inherit(ir, load, def, KIN_VALUE);
  return convert(cursor, load, ir_type(ir, def));
}

static bool repair_uses(Ir *ir, Marks variable_of, Function *function, Ref inst, Words *repeated) {
  bool changed = false, is_phi = ir_op(ir, inst) == OpPhi;
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) {
    Ref def = ir_arg(ir, inst, i);
    if (!ir_is_in_block(ir, def)) continue;
    Ref block = is_phi ? ir_arg(ir, inst, i + 1) : ir_parent(ir, inst);
    if (ir_parent(ir, def) == block || !ir_block(ir, block)->reachable || ir_dominates(ir, ir_parent(ir, def), block))
      continue;
    Cursor cursor = ir_before(ir, is_phi ? ir_terminator(ir, block) : inst);
    if (ir_is_mere_name(ir, def)) {
      def = ir_lost_name(ir);
    } else if (is_repeated(ir, def)) {
      ir_insert(&cursor, def = ir_clone(ir, def));
      vec_push(ir->scratch, *repeated, def);
    } else {
      def = reload(&cursor, variable_of, function, def);
    }
    ir_set_arg(ir, inst, i, def);
    changed = true;
  }
  return changed;
}

bool repair_dominance(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  bool changed = false;
  Words repeated = {0};
  require_cfg(ir, function);
  Marks variable_of = ir_new_marks(ir);
  ir_each (ir, block, function->blocks) {
    ir_each_inst (ir, inst, block) {
      changed |= repair_uses(ir, variable_of, function, inst, &repeated);
      while (repeated.count) repair_uses(ir, variable_of, function, vec_pop(repeated), &repeated);
    }
  }
  if (changed) run_on(ir, function, promote_misplaced);
  return changed;
}
