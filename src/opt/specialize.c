/* Freezes and folds specialization constants, and merges the types and constants that have become equal.
 *
 * Globals are visited in their order, in which each follows what it uses, so one walk settles them all. */
#include "opt/specialize.h"

#include "opt/fold.h"

typedef struct Settler {
  Ir *ir;
  FloatControls controls;
  uint64_t part_budget; /* each insert copies its composite, and a null one may be of any size */
  bool changed;
  bool replaced; /* from here on, interned nodes may have new operands */
  bool merged_types;
} Settler;

typedef void Visit(Settler *settler, Ref global);

static void replace_global(Settler *settler, Ref old, Ref value) {
  Ir *ir = settler->ir;
  Node *node = ir_node(ir, old), *heir = ir_node(ir, value);
  if (!heir->id) {
    heir->id = node->id;
    node->id = 0;
    if (ir_name(ir, old)) ir_set_name(ir, value, ir_name(ir, old));
  }
  settler->merged_types |= opcode_is_type(node->op);
  settler->changed = settler->replaced = true;
  ir_replace(ir, old, value);
}

static void intern(Settler *settler, Ref global) {
  Ref twin = ir_intern_node(settler->ir, global);
  if (twin != global) replace_global(settler, global, twin);
}

static bool is_decorated(const Ir *ir, Ref global) {
  ir_each_attribute (ir, attribute, global)
    if (ir_attribute_decoration(ir, attribute) != NO_DECORATION) return true;
  return false;
}

/* Precision and contraction mean nothing for a known value. Other decorations, such as WorkgroupSize, stay. */
static void become_constant(Settler *settler, Ref global, uint32_t op) {
  Node *node = ir_node(settler->ir, global);
  node->op = (uint16_t)op;
  node->flags &= ~(NODE_DECORATION_FLAGS | NODE_INTERNED);
  settler->changed = true;
  if (is_decorated(settler->ir, global)) return;
  node->flags &= ~NODE_DECORATED;
  intern(settler, global);
}

/* OpNop for anything but a constant with a default. */
static uint32_t frozen_op(uint32_t op) {
  switch (op) {
    case OpSpecConstantTrue: return OpConstantTrue;
    case OpSpecConstantFalse: return OpConstantFalse;
    case OpSpecConstant: return OpConstant;
    case OpSpecConstantDataKHR: return OpConstantDataKHR;
    default: return OpNop;
  }
}

static void freeze(Settler *settler, Ref global) {
  uint32_t op = frozen_op(ir_op(settler->ir, global));
  if (op == OpNop) return;
  ir_undecorate(settler->ir, global, DecorationSpecId);
  become_constant(settler, global, op);
}

static bool is_computed(uint32_t op) {
  return op == OpSpecConstantOp || op == OpSpecConstantComposite || op == OpSpecConstantCompositeReplicateEXT;
}

static void unify(Settler *settler, Ref global) {
  const Node *node = ir_node(settler->ir, global);
  if (is_computed(node->op) && !(node->flags & (NODE_DECORATED | NODE_DECORATION_FLAGS))) intern(settler, global);
}

/* ---- Folding ---- */

static bool is_known(const Ir *ir, Ref value) { return ir_is_constant(ir, value) || ir_op(ir, value) == OpUndef; }

static bool are_known(const Ir *ir, Span values) {
  for (uint32_t i = 0; i < values.count; i++)
    if (!is_known(ir, values.items[i])) return false;
  return true;
}

static Ref fold_extract(Ir *ir, Ref composite, Span indexes) {
  for (uint32_t i = 0; i < indexes.count; i++) composite = ir_constant_part(ir, composite, indexes.items[i]);
  return composite;
}

static Ref with_part(Settler *settler, Ref composite, uint32_t index, Ref part) {
  Ir *ir = settler->ir;
  Ref type = ir_type(ir, composite), old_part = ir_constant_part(ir, composite, index);
  uint32_t count = ir_part_count(ir, type);
  if (!old_part || ir_type(ir, part) != ir_type(ir, old_part)) return 0;
  if (part == old_part) return composite;
  if (count > MAX_INSTRUCTION_WORDS - 3 || count > settler->part_budget) return 0;
  settler->part_budget -= count;
  Ref *parts = arena_array(ir->scratch, Ref, count);
  for (uint32_t i = 0; i < count; i++) {
    parts[i] = i == index ? part : ir_constant_part(ir, composite, i);
    if (!parts[i]) return 0;
  }
  return ir_intern(ir, OpConstantComposite, type, (Span){parts, count}, NONE);
}

static Ref fold_insert(Settler *settler, Ref object, Ref composite, Span indexes) {
  Ref *path = arena_array(settler->ir->scratch, Ref, indexes.count);
  for (uint32_t i = 0; i < indexes.count; i++)
    path[i] = i ? ir_constant_part(settler->ir, path[i - 1], indexes.items[i - 1]) : composite;
  for (uint32_t i = indexes.count; i-- && object;) object = with_part(settler, path[i], indexes.items[i], object);
  return object;
}

static Ref fold_shuffle(Ir *ir, Ref type, Ref first, Ref second, Span lanes) {
  if (ir_op(ir, type) != OpTypeVector || lanes.count != ir_lane_count(ir, type)) return 0;
  uint32_t first_count = ir_lane_count(ir, ir_type(ir, first));
  Ref *parts = arena_array(ir->scratch, Ref, lanes.count);
  for (uint32_t i = 0; i < lanes.count; i++) {
    uint32_t lane = lanes.items[i];
    parts[i] = lane == UINT32_MAX   ? ir_null(ir, vector_type_component(ir, type))
               : lane < first_count ? ir_constant_part(ir, first, lane)
                                    : ir_constant_part(ir, second, lane - first_count);
    if (!parts[i]) return 0;
  }
  return ir_intern(ir, OpConstantComposite, type, (Span){parts, lanes.count}, NONE);
}

/* A conversion that loses nothing gives the same in every rounding mode. */
static Ref fold_exact_conversion(Ir *ir, FloatControls controls, Ref type, Ref value) {
  controls.rounds_toward_zero = 0;
  Ref converted = fold_operation(ir, controls, OpFConvert, type, LIST(value));
  return fold_operation(ir, controls, OpFConvert, ir_type(ir, value), LIST(converted)) == value ? converted : 0;
}

/* 0 if it cannot be folded. */
static Ref value_of_operation(Settler *settler, Ref global) {
  Ir *ir = settler->ir;
  Span args = spec_op_operands(ir, global), literals = span_from(ir_literals(ir, global), SPEC_OP_OPCODE + 1);
  Ref type = ir_type(ir, global);
  uint32_t operation = spec_op_opcode(ir, global);
  uint64_t condition;
  if (operation == OpCompositeExtract) return fold_extract(ir, extract_composite(ir, global), literals);
  if (operation == OpSelect && ir_splat_bits(ir, select_condition(ir, global), &condition))
    return condition ? select_if_true(ir, global) : select_if_false(ir, global);
  if (!are_known(ir, args) || operation >= OP_GLSL) return 0;
  if (operation == OpCompositeInsert)
    return fold_insert(settler, insert_object(ir, global), insert_composite(ir, global), literals);
  if (operation == OpVectorShuffle)
    return fold_shuffle(ir, type, shuffle_first(ir, global), shuffle_second(ir, global), literals);
  FloatControls controls = settler->controls;
  if (ir_has_decoration(ir, global, DecorationFPRoundingMode)) controls.rounds_toward_zero = FLOATS_ALL;
  if (ir_has_decoration(ir, global, DecorationSaturatedConversion)) return 0;
  if (operation == OpFConvert && controls.rounds_toward_zero & float_widths_of(ir, global))
    return fold_exact_conversion(ir, controls, type, unary_operand(ir, global));
  return fold_operation(ir, controls, operation, type, args);
}

static void fold_spec_operation(Settler *settler, Ref global) {
  Ir *ir = settler->ir;
  ArenaMark mark = arena_mark(ir->scratch);
  Ref value = value_of_operation(settler, global);
  arena_rewind(ir->scratch, mark);
  if (!value || ir_type(ir, value) != ir_type(ir, global)) return;
  if (ir_is_undef_or_poison(ir, value)) {
    /* Its users may need a constant. Other types than these may be or hold one that has no null. */
    uint32_t scalar = ir_op(ir, ir_scalar_type(ir, ir_type(ir, value)));
    if (scalar != OpTypeBool && scalar != OpTypeInt && scalar != OpTypeFloat) return;
    value = ir_null(ir, ir_type(ir, value));
  }
  if (!ir_has_decoration(ir, global, DecorationBuiltIn)) {
    replace_global(settler, global, value);
  } else if (ir_is_constant(ir, value)) {
    ir_rewrite(ir, global, ir_op(ir, value), ir_args(ir, value), ir_literals(ir, value));
    become_constant(settler, global, ir_op(ir, value));
  }
}

static void fold(Settler *settler, Ref global) {
  Ir *ir = settler->ir;
  uint32_t op = ir_op(ir, global);
  if (!is_computed(op)) return;
  if (op == OpSpecConstantOp) {
    fold_spec_operation(settler, global);
  } else if (are_known(ir, ir_args(ir, global))) {
    become_constant(settler, global,
                    op == OpSpecConstantComposite ? OpConstantComposite : OpConstantCompositeReplicateEXT);
  }
  if (!ir_is_dead(ir, global)) unify(settler, global);
}

/* ---- The walk ---- */

static void resolve_type(Ir *ir, Ref ref) { ir_node(ir, ref)->type = ir_resolve(ir, ir_type(ir, ref)); }

static void resolve_types_in(Ir *ir, Function *function) {
  function->signature = ir_resolve(ir, function->signature);
  resolve_type(ir, function->ref);
  vec_each (Ref, parameter, function->parameters) resolve_type(ir, *parameter);
  ir_each (ir, block, function->blocks)
    ir_each_inst (ir, inst, block) resolve_type(ir, inst);
}

static bool settle(Ir *ir, Visit *visit, bool may_have_twins) {
  Settler settler = {ir, float_controls(ir), 16 * ((uint64_t)ir->node_count + MAX_INSTRUCTION_WORDS),
                     .replaced = may_have_twins};
  ir_each (ir, global, ir->globals) {
    if (settler.merged_types) resolve_type(ir, global);
    const Node *node = ir_node(ir, global);
    bool has_changeable_operands = node->arg_count || (settler.merged_types && node->type);
    if (settler.replaced && node->flags & NODE_INTERNED && has_changeable_operands) intern(&settler, global);
    if (!(node->flags & NODE_DEAD)) visit(&settler, global);
  }
  if (settler.merged_types)
    ir_each (ir, function, ir->functions) resolve_types_in(ir, ir_function(ir, function));
  return settler.changed;
}

bool unify_constants(Ir *ir) { return settle(ir, unify, true); }

bool freeze_spec_constants(Ir *ir) { return ir->has_spec_constants && settle(ir, freeze, false); }
bool fold_spec_constants(Ir *ir) { return ir->has_spec_constants && settle(ir, fold, false); }
