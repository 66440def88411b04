/* Marks 32-bit float operations as RelaxedPrecision, and computes those so marked in 16 bits.
 *
 * Needs: CFG.
 * A half has the range and the precision that RelaxedPrecision asks for. An operation without the mark is narrowed only
 * if it moves or compares values that are halves already. Derivatives, interpolation and image instructions need 32
 * bits. Float modes go by type, so an operation also stays wide if halves would assume away a NaN, an infinity or a
 * zero's sign that it keeps. */
#include "analysis/floats.h"
#include "eval/eval.h"
#include "transform/code/code.h"

static bool is_float32(const Ir *ir, Ref type) { return float_width_of(ir, type) == FLOATS_32; }

static bool can_be_relaxed(const Ir *ir, Ref inst) {
  uint32_t op = ir_op(ir, inst);
  if (op_has(op, OP_COMPARES_FLOATS)) return is_float32(ir, ir_type(ir, binary_left(ir, inst)));
  if (!is_float32(ir, ir_type(ir, inst))) return false;
  if (op_has(op, OP_FLOAT_MATH | OP_MOVES | OP_READS_TEXEL) || op == OpLoad || op == OpFConvert) return true;
  return op < OP_GLSL && grammar_opcode(op)->opcode_class == CLASS_DERIVATIVE;
}

bool relax_float_operations(Ir *ir) {
  if (!ir_has_capability(ir, CapabilityShader)) return false;
  ir_each (ir, function, ir->functions)
    ir_each_inst_of (ir, inst, ir_function(ir, function))
      if (can_be_relaxed(ir, inst)) ir_node(ir, inst)->flags |= NODE_RELAXED;
  return true;
}

/* ---- Half precision ---- */

typedef struct Narrower {
  Ir *ir;
  Function *function;
  Words originals;
  Map is_original; /* the same, as a set */
  Marks half_of;   /* a value's 16-bit form */
  FloatControls controls;
} Narrower;

static Ref half_type(Ir *ir, Ref type) {
  bool is_matrix = ir_op(ir, type) == OpTypeMatrix;
  Ref half =
      ir_vector_type(ir, ir_float_type(ir, 16), ir_lane_count(ir, is_matrix ? matrix_type_column(ir, type) : type));
  return is_matrix ? ir_intern(ir, OpTypeMatrix, 0, LIST(half), ir_literals(ir, type)) : half;
}

/* OpFConvert takes no matrix. */
static Ref convert(Cursor *cursor, Ref value, Ref type) {
  Ir *ir = cursor->ir;
  if (ir_op(ir, type) != OpTypeMatrix) return ir_emit(cursor, OpFConvert, type, LIST(value), NONE);
  Words columns = {0};
  for (uint32_t i = 0; i < MIN(ir_part_count(ir, type), (uint32_t)EVAL_MAX_LANES); i++) {
    Ref column = ir_emit(cursor, OpCompositeExtract, matrix_type_column(ir, ir_type(ir, value)), LIST(value), LIST(i));
    column = ir_emit(cursor, OpFConvert, matrix_type_column(ir, type), LIST(column), NONE);
    vec_push(ir->scratch, columns, column);
  }
  return ir_emit(cursor, OpCompositeConstruct, type, span_of(columns), NONE);
}

/* 0 unless the value is known. Recurses from a matrix to its columns, and from those to scalars. */
static Ref half_constant(Ir *ir, Ref value, Ref type) {
  uint64_t bits;
  if (ir_op(ir, value) == OpUndef) return ir_undef(ir, type);
  if (ir_op(ir, type) == OpTypeFloat)
    return ir_constant_bits(ir, value, &bits) ? ir_constant(ir, type, eval_float_bits(eval_float_value(bits, 32), 16))
                                              : 0;
  Ref parts[EVAL_MAX_LANES];
  uint32_t count = ir_part_count(ir, type);
  if (!ir_is_constant(ir, value) || count > EVAL_MAX_LANES) return 0;
  for (uint32_t i = 0; i < count; i++) {
    parts[i] = half_constant(ir, ir_constant_part(ir, value, i), ir_part_type(ir, type, i));
    if (!parts[i]) return 0;
  }
  return ir_intern(ir, OpConstantComposite, type, (Span){parts, count}, NONE);
}

/* Each value is converted once, where it is defined. */
static Ref narrowed(Narrower *narrower, Ref value) {
  Ir *ir = narrower->ir;
  if (!is_float32(ir, ir_type(ir, value))) return value;
  if (mark_of(narrower->half_of, value)) return mark_of(narrower->half_of, value);
  Ref type = half_type(ir, ir_type(ir, value)), half = half_constant(ir, value, type);
  if (!half) {
    Cursor cursor =
        ir_is_in_block(ir, value) ? ir_after(ir, value) : ir_at_start(ir, ir_entry_block(narrower->function));
    half = convert(&cursor, value, type);
  }
  set_mark(narrower->half_of, value, half);
  return half;
}

/* Moving or comparing such values in 16 bits loses nothing, so it needs no decoration. */
static bool takes_only_halves(const Narrower *narrower, Ref inst) {
  const Ir *ir = narrower->ir;
  bool takes_any = false;
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) {
    Ref arg = ir_arg(ir, inst, i);
    if (!is_float32(ir, ir_type(ir, arg))) continue;
    if (!map_get(&narrower->is_original, arg)) return false;
    takes_any = true;
  }
  return takes_any;
}

/* The conversions around it have no decoration, so the defaults of both widths count. */
static bool keeps_special_values(const Narrower *narrower, Ref inst) {
  uint32_t assumed = default_fast_math(narrower->controls, FLOATS_16 | FLOATS_32).possibly & FAST_ASSUMPTIONS;
  return !(assumed & ~fast_math_of(narrower->ir, narrower->controls, inst).surely);
}

static bool should_narrow(const Narrower *narrower, Ref inst) {
  const Ir *ir = narrower->ir;
  uint32_t op = ir_op(ir, inst);
  if (!is_float32(ir, ir_type(ir, inst)) || !keeps_special_values(narrower, inst)) return false;
  /* Only these can be converted; a part of a struct, say, has the type that it has. */
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) {
    Ref type = ir_type(ir, ir_arg(ir, inst, i));
    uint32_t scalar = ir_op(ir, ir_scalar_type(ir, type));
    if (type && !is_float32(ir, type) && scalar != OpTypeInt && scalar != OpTypeBool) return false;
  }
  if (ir_has_flag(ir, inst, NODE_RELAXED)) return op_has(op, OP_FLOAT_MATH | OP_MOVES);
  return op_has(op, OP_MOVES) && takes_only_halves(narrower, inst);
}

/* The twin takes over the id; the original stays until it is known whether anything needs 32 bits. */
static void add_twin(Narrower *narrower, Ref inst) {
  Ir *ir = narrower->ir;
  ir_add_capability(ir, CapabilityFloat16);
  Cursor cursor = ir_before(ir, inst);
  Ref twin = ir_clone(ir, inst);
  ir_node(ir, twin)->type = half_type(ir, ir_type(ir, inst));
  ir_node(ir, twin)->id = ir_node(ir, inst)->id;
  ir_node(ir, inst)->id = 0;
  ir_insert(&cursor, twin);
  set_mark(narrower->half_of, inst, twin);
  vec_push(ir->scratch, narrower->originals, inst);
  map_put(ir->scratch, &narrower->is_original, inst, true);
}

static void narrow_args(Narrower *narrower, Ref inst) {
  Ir *ir = narrower->ir;
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++)
    ir_set_arg(ir, inst, i, narrowed(narrower, ir_arg(ir, inst, i)));
}

static bool narrow_function(Ir *ir, Function *function) {
  Narrower narrower = {.ir = ir, .function = function, .half_of = ir_new_marks(ir), .controls = float_controls(ir)};
  ir_each_inst_of (ir, inst, function) {
    if (should_narrow(&narrower, inst)) add_twin(&narrower, inst);
    if (op_has(ir_op(ir, inst), OP_COMPARES_FLOATS) && takes_only_halves(&narrower, inst) &&
        keeps_special_values(&narrower, inst))
      narrow_args(&narrower, inst);
  }
  vec_each (Ref, original, narrower.originals) narrow_args(&narrower, mark_of(narrower.half_of, *original));
  vec_each (Ref, original, narrower.originals) ir_remove(ir, *original);
  ir_each_inst_of (ir, inst, function) {
    for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) {
      Ref arg = ir_arg(ir, inst, i);
      if (!map_get(&narrower.is_original, arg)) continue;
      Cursor cursor = ir_after(ir, mark_of(narrower.half_of, arg));
      ir_replace(ir, arg, convert(&cursor, mark_of(narrower.half_of, arg), ir_type(ir, arg)));
    }
  }
  return narrower.originals.count;
}

bool convert_relaxed_to_half(Ir *ir) {
  bool narrows = false;
  ir_each (ir, function, ir->functions) narrows |= run_on(ir, ir_function(ir, function), narrow_function);
  if (narrows) ir_reclassify_types(ir); /* a half that was only for storage now has arithmetic */
  for (Ref ref = 1; ref < ir->node_count; ref++) {
    Node *node = ir_node(ir, ref);
    /* A constant that was decorated keeps its identity. */
    if (node->flags & NODE_RELAXED && !node->parent) node->flags |= NODE_DECORATED;
    node->flags &= ~NODE_RELAXED;
    ir_each_attribute (ir, attribute, ref)
      if (ir_attribute_decoration(ir, attribute) == DecorationRelaxedPrecision) ir_detach(ir, attribute);
  }
  return true;
}
