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

typedef struct Repairer {
  Ir *ir;
  Function *function;
  Marks variable_of;
  Marks stand_ins; /* at the use in hand */
  Words pending;
} Repairer;

static Ref reload(const Repairer *repairer, Cursor *cursor, Ref def) {
  Ir *ir = repairer->ir;
  Ref type = type_to_hold(ir, ir_type(ir, def));
  if (!mark_of(repairer->variable_of, def)) {
    Ref variable = ir_add_carrier(ir, repairer->function, type);
    inherit(ir, variable, def, KIN_PART);
    Cursor after = ir_after(ir, def);
    Ref held = convert(&after, def, type);
    ir_emit(&after, OpStore, 0, LIST(variable, held), NONE);
    set_mark(repairer->variable_of, def, variable);
  }
  Ref load = ir_emit(cursor, OpLoad, type, LIST(mark_of(repairer->variable_of, def)), NONE);
  inherit(ir, load, def, KIN_VALUE);
  return convert(cursor, load, ir_type(ir, def));
}

static bool reaches(const Ir *ir, Ref def, Ref block) {
  return !ir_is_in_block(ir, def) || ir_parent(ir, def) == block || ir_dominates(ir, ir_parent(ir, def), block);
}

/* Returns 0 if some operands must be brought first, and makes those pending. */
static Ref repeat(Repairer *repairer, const Cursor *cursor, Ref def) {
  Ir *ir = repairer->ir;
  Span args = ir_args(ir, def);
  for (uint32_t i = args.count; i--;)
    if (!reaches(ir, args.items[i], cursor->block) && !mark_of(repairer->stand_ins, args.items[i]))
      vec_push(ir->scratch, repairer->pending, args.items[i]);
  if (vec_last(repairer->pending) != def) return 0;
  Ref copy = ir_clone(ir, def);
  for (uint32_t i = 0; i < args.count; i++) ir_set_arg(ir, copy, i, mark_or_self(repairer->stand_ins, args.items[i]));
  ir_insert(cursor, copy);
  return copy;
}

/* Each definition is brought once for a use. Selects of pointers share operands, and would else double at each step. */
static Ref bring(Repairer *repairer, Cursor cursor, Ref wanted) {
  Ir *ir = repairer->ir;
  if (ir_is_mere_name(ir, wanted)) return ir_lost_name(ir);
  clear_marks(ir, &repairer->stand_ins);
  vec_push(ir->scratch, repairer->pending, wanted);
  while (repairer->pending.count) {
    Ref def = vec_last(repairer->pending);
    if (mark_of(repairer->stand_ins, def)) {
      repairer->pending.count--;
    } else {
      set_mark(repairer->stand_ins, def,
               is_repeated(ir, def) ? repeat(repairer, &cursor, def) : reload(repairer, &cursor, def));
    }
  }
  return mark_of(repairer->stand_ins, wanted);
}

static bool repair_uses(Repairer *repairer, Ref inst) {
  Ir *ir = repairer->ir;
  bool changed = false, is_phi = ir_op(ir, inst) == OpPhi;
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i += 1 + is_phi) {
    Ref def = ir_arg(ir, inst, i), block = is_phi ? ir_arg(ir, inst, i + 1) : ir_parent(ir, inst);
    if (reaches(ir, def, block) || !ir_block(ir, block)->reachable) continue;
    ir_set_arg(ir, inst, i, bring(repairer, ir_before(ir, is_phi ? ir_terminator(ir, block) : inst), def));
    changed = true;
  }
  return changed;
}

bool repair_dominance(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  bool changed = false;
  require_cfg(ir, function);
  Repairer repairer = {ir, function, ir_new_marks(ir)};
  repairer.stand_ins = ir_new_marks(ir);
  ir_each_inst_of (ir, inst, function) changed |= repair_uses(&repairer, inst);
  release_last_marks(ir);
  if (changed) run_on(ir, function, promote_misplaced);
  return changed;
}
