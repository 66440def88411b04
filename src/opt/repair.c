/* Mends uses that new edges have put out of their definition's reach. */
#include "analysis/effects.h"
#include "analysis/memory.h"
#include "ir/attributes.h"
#include "opt/passes.h"

static bool can_repeat(const Ir *ir, Ref def) {
  if (ir_op(ir, def) != OpLoad) return ir_op(ir, def) != OpPhi && effect_of(ir, def) <= EFFECT_GUARDED;
  Ref root = pointer_root(ir, ir_arg(ir, def, 0));
  return root_is_read_only(ir, root) || ir_storage_class(ir, root) == StorageClassUniformConstant;
}

/* No variable can hold a number of a storage-only type, so that travels at 32 bits. */
static Ref type_to_hold(Ir *ir, Ref type) {
  Ref scalar = ir_op(ir, type) == OpTypeVector ? ir_arg(ir, type, 0) : type;
  uint32_t op = ir_op(ir, scalar);
  if (!ir_has_flag(ir, type, TYPE_STORAGE_ONLY) || (op != OpTypeInt && op != OpTypeFloat)) return type;
  return ir_vector_type(ir, op == OpTypeInt ? ir_int_type(ir, 32, true) : ir_float_type(ir, 32),
                        ir_lane_count(ir, type));
}

static Ref convert(Cursor *cursor, Ref value, Ref type) {
  const Ir *ir = cursor->ir;
  if (ir_type(ir, value) == type) return value;
  uint32_t op = ir_op(ir, ir_scalar_type(ir, type)) == OpTypeInt ? OpSConvert : OpFConvert;
  return ir_emit(cursor, op, type, LIST(value), NONE);
}

/* The definition's mark holds its variable. */
static Ref reload(Cursor *cursor, Function *function, Ref def) {
  Ir *ir = cursor->ir;
  Ref type = type_to_hold(ir, ir_type(ir, def));
  if (!ir_mark(ir, def)) {
    Ref variable = ir_add_local(ir, function, type);
    ir_node(ir, variable)->flags |= ir_node(ir, def)->flags & NODE_RELAXED;
    Cursor after = ir_after(ir, def);
    Ref held = convert(&after, def, type);
    ir_emit(&after, OpStore, 0, LIST(variable, held), NONE);
    ir_set_mark(ir, def, variable);
  }
  Ref load = ir_emit(cursor, OpLoad, type, LIST(ir_mark(ir, def)), NONE);
  ir_node(ir, load)->flags |= ir_node(ir, def)->flags & (NODE_RELAXED | NODE_NON_UNIFORM);
  return convert(cursor, load, ir_type(ir, def));
}

static bool repair_uses(Ir *ir, Function *function, Ref inst, Words *repeated) {
  bool changed = false, is_phi = ir_op(ir, inst) == OpPhi;
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) {
    Ref def = ir_arg(ir, inst, i);
    if (!ir_is_in_block(ir, def)) continue;
    Ref block = is_phi ? ir_arg(ir, inst, i + 1) : ir_parent(ir, inst);
    if (ir_parent(ir, def) == block || !ir_block(ir, block)->reachable || ir_dominates(ir, ir_parent(ir, def), block))
      continue;
    Cursor cursor = ir_before(ir, is_phi ? ir_terminator(ir, block) : inst);
    if ((!ir_type_allows_constant(ir, ir_type(ir, def)) || ir_has_rounding_mode(ir, def)) && can_repeat(ir, def)) {
      ir_insert(&cursor, def = ir_clone(ir, def));
      vec_push(ir->scratch, *repeated, def);
    } else {
      def = reload(&cursor, function, def);
    }
    ir_set_arg(ir, inst, i, def);
    changed = true;
  }
  return changed;
}

bool repair_dominance(Ir *ir, Function *function) {
  bool changed = false;
  Words repeated = {0};
  ir_analyze(ir, function);
  ir_begin_marks(ir);
  ir_each (ir, block, function->blocks) {
    ir_each_inst (ir, inst, block) {
      changed |= repair_uses(ir, function, inst, &repeated);
      while (repeated.count) repair_uses(ir, function, vec_pop(repeated), &repeated);
    }
  }
  return changed;
}
