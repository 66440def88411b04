/* Constant folding: between the IR's constants and the evaluator's values. */
#include "opt/fold.h"

#include "base/bits.h"

bool eval_type_of(const Ir *ir, Ref type, EvalType *out) {
  uint32_t columns = 1;
  if (ir_op(ir, type) == OpTypeMatrix) {
    columns = ir_literal(ir, type, 0);
    type = ir_arg(ir, type, 0);
  }
  uint32_t rows = ir_lane_count(ir, type);
  if (!rows || !columns || (uint64_t)rows * columns > EVAL_MAX_LANES) return false;
  const Node *scalar = ir_node(ir, ir_op(ir, type) == OpTypeVector ? ir_arg(ir, type, 0) : type);
  uint32_t width = scalar->op == OpTypeBool ? 1 : node_literal(scalar, 0);
  uint32_t kind = scalar->op == OpTypeBool ? EVAL_BOOL : scalar->op == OpTypeInt ? EVAL_INT : EVAL_FLOAT;
  *out = (EvalType){(uint8_t)kind, (uint8_t)width, (uint8_t)rows, (uint8_t)columns};
  if (scalar->op == OpTypeBool) return true;
  bool is_usual = width == 16 || width == 32 || width == 64;
  return scalar->op == OpTypeInt ? is_usual || width == 8
                                 : scalar->op == OpTypeFloat && scalar->literal_count == 1 && is_usual;
}

static bool read_lanes(const Ir *ir, Ref constant, uint32_t columns, uint32_t rows, uint64_t *lanes) {
  const Node *node = ir_node(ir, constant);
  uint32_t parts = columns > 1 ? columns : rows, stride = columns > 1 ? rows : 1;
  if (node->op == OpConstantNull) return memset(lanes, 0, sizeof *lanes * columns * rows);
  if (parts == 1) return ir_constant_bits(ir, constant, lanes);
  if (node->op != OpConstantComposite && node->op != OpConstantCompositeReplicateEXT) return false;
  for (uint32_t i = 0; i < parts; i++)
    if (!read_lanes(ir, node_arg(ir, node, node->op == OpConstantComposite ? i : 0), 1, stride, lanes + i * stride))
      return false;
  return true;
}

bool eval_value_of(const Ir *ir, Ref constant, EvalValue *out) {
  out->undefined = 0;
  return eval_type_of(ir, ir_type(ir, constant), &out->type) &&
         read_lanes(ir, constant, out->type.columns, out->type.rows, out->lanes);
}

static Ref make_constant(Ir *ir, Ref type, const uint64_t *lanes) {
  uint32_t count = ir_part_count(ir, type);
  if (!count) return ir_constant(ir, type, *lanes);
  Ref part_type = ir_arg(ir, type, 0), parts[EVAL_MAX_LANES];
  for (uint32_t i = 0; i < count; i++)
    parts[i] = make_constant(ir, part_type, lanes + i * ir_lane_count(ir, part_type));
  return ir_intern(ir, OpConstantComposite, type, (Span){parts, count}, NONE);
}

Ref constant_of(Ir *ir, Ref type, const EvalValue *value) { return make_constant(ir, type, value->lanes); }

/* A device may flush denormals, and need not produce infinities or NaNs: it is left to decide those. */
static bool has_extreme_float(const EvalValue *value) {
  if (value->type.kind != EVAL_FLOAT) return false;
  uint32_t width = value->type.width, fraction_bits = eval_fraction_bits(width);
  for (uint32_t i = 0; i < eval_lane_count(value->type); i++) {
    uint64_t magnitude = value->lanes[i] & low_bits(width - 1), exponent = magnitude >> fraction_bits;
    if (magnitude && (exponent == 0 || exponent == low_bits(width - 1 - fraction_bits))) return true;
  }
  return false;
}

static bool only_moves_bits(uint32_t operation) {
  return operation == OpBitcast || operation == OpSelect || operation == OpTranspose ||
         operation == OpVectorExtractDynamic || operation == OpVectorInsertDynamic || operation == OpQuantizeToF16;
}

Ref fold_operation(Ir *ir, FloatControls controls, uint32_t operation, Ref type, Span operands) {
  EvalValue values[4], result;
  if (!operands.count || operands.count > COUNT_OF(values)) return 0;
  for (uint32_t i = 0; i < operands.count; i++)
    if (!ir_is_constant(ir, operands.items[i])) return 0;
  if (!eval_supports(operation) || !ir_type_allows_constant(ir, type) || !eval_type_of(ir, type, &result.type))
    return 0;
  bool is_extreme = false;
  for (uint32_t i = 0; i < operands.count; i++) {
    if (!eval_value_of(ir, operands.items[i], &values[i])) return 0;
    is_extreme |= has_extreme_float(&values[i]);
  }
  EvalOutcome outcome = eval_operation(operation, values, operands.count, &result);
  if (outcome == EVAL_UNSUPPORTED || result.undefined) return 0;
  if (!only_moves_bits(operation)) {
    is_extreme |= has_extreme_float(&result);
    if (is_extreme && (controls.flushes_denormals || outcome == EVAL_APPROXIMATE)) return 0;
    if (controls.rounds_toward_zero && result.type.kind != EVAL_BOOL &&
        (result.type.kind == EVAL_FLOAT || operation >= OP_GLSL))
      return 0;
  }
  return constant_of(ir, type, &result);
}

Ref fold_constants(Ir *ir, FloatControls controls, Ref inst) {
  const Node *node = ir_node(ir, inst);
  if (node->literal_count) return 0;
  /* A precise result must match what the device computes elsewhere; other decorations choose a rounding or saturate. */
  bool is_decorated = node->flags & NODE_DECORATED && !ir_has_decoration(ir, inst, DecorationFPFastMathMode) &&
                      !ir_has_decoration(ir, inst, DecorationNoSignedWrap) &&
                      !ir_has_decoration(ir, inst, DecorationNoUnsignedWrap);
  if (node->flags & NODE_NO_CONTRACTION || is_decorated || ir_has_decoration(ir, inst, DecorationFPRoundingMode))
    return 0;
  return fold_operation(ir, controls, node->op, node->type, node_args(ir, node));
}
