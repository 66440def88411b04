/* Computes an instruction whose operands are known constants, with the evaluator of src/eval.
 *
 * Needs: nothing.
 * The evaluator rounds to nearest even and keeps denormals, which a device may always do unless a mode or a decoration
 * says otherwise. There the instruction stays. So does one whose result is poison or whose behaviour is undefined: any
 * value would be right, but the device's own is what the author has seen. */
#include "opt/fold.h"

#include <math.h>

#include "base/bits.h"

bool eval_type_of(const Ir *ir, Ref type, EvalType *out) {
  uint32_t columns = 1;
  if (ir_op(ir, type) == OpTypeMatrix) {
    columns = matrix_type_count(ir, type);
    type = matrix_type_column(ir, type);
  }
  uint32_t rows = ir_lane_count(ir, type);
  /* The evaluator could not tell a vector of one lane from a scalar. */
  if (rows <= (ir_op(ir, type) == OpTypeVector) || !columns || (uint64_t)rows * columns > EVAL_MAX_LANES) return false;
  const Node *scalar = ir_node(ir, ir_op(ir, type) == OpTypeVector ? vector_type_component(ir, type) : type);
  uint32_t width = scalar->op == OpTypeBool ? 1 : node_literal(scalar, NUMBER_TYPE_WIDTH);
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
  Ref part_type = ir_part_type(ir, type, 0), parts[EVAL_MAX_LANES];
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

static FloatWidths float_width_in(const EvalValue *value) {
  return value->type.kind == EVAL_FLOAT ? value->type.width / 16u : 0;
}

Ref fold_operation(Ir *ir, FloatControls controls, uint32_t operation, Ref type, Span operands) {
  EvalValue values[MAX_FOLDED_OPERANDS], result;
  if (!operands.count || operands.count > COUNT_OF(values)) return 0;
  for (uint32_t i = 0; i < operands.count; i++)
    if (!ir_is_constant(ir, operands.items[i])) return 0;
  if (!eval_supports(operation) || !ir_type_allows_constant(ir, type) || !eval_type_of(ir, type, &result.type))
    return 0;
  /* These two hold halves in an integer, where no denormal shows. */
  bool packs_halves = operation == OP_GLSL + GlslPackHalf2x16 || operation == OP_GLSL + GlslUnpackHalf2x16;
  FloatWidths widths = float_width_in(&result) | (packs_halves ? FLOATS_16 : 0);
  bool is_extreme = false;
  for (uint32_t i = 0; i < operands.count; i++) {
    if (!eval_value_of(ir, operands.items[i], &values[i])) return 0;
    is_extreme |= has_extreme_float(&values[i]);
    widths |= float_width_in(&values[i]);
  }
  EvalOutcome outcome = eval_operation(operation, values, operands.count, &result);
  if (outcome == EVAL_UNSUPPORTED || result.undefined) return 0;
  if (!only_moves_bits(operation)) {
    is_extreme |= has_extreme_float(&result);
    if (is_extreme && outcome == EVAL_APPROXIMATE) return 0;
    if ((is_extreme || packs_halves) && controls.flushes_denormals & widths) return 0;
    bool may_round = result.type.kind == EVAL_FLOAT || operation >= OP_GLSL;
    if (may_round && controls.rounds_toward_zero & widths) return 0;
  }
  return constant_of(ir, type, &result);
}

bool is_moderate_for(const Ir *ir, Ref inst, Ref constant) {
  EvalValue value;
  if (!eval_value_of(ir, constant, &value)) return false;
  double limit = value.type.width == 16 || ir_has_flag(ir, inst, NODE_RELAXED) ? 0x1p14 : 0x1p126;
  for (uint32_t i = 0; i < eval_lane_count(value.type); i++) {
    double magnitude = fabs(eval_float_value(value.lanes[i], value.type.width));
    if (!(magnitude <= limit && magnitude >= 1 / limit)) return false;
  }
  return true;
}

bool are_parts_of(const Ir *ir, Ref type, Span constituents) {
  if (constituents.count != ir_part_count(ir, type)) return false;
  for (uint32_t i = 0; i < constituents.count && ir_op(ir, type) == OpTypeVector; i++)
    if (ir_type(ir, constituents.items[i]) != vector_type_component(ir, type)) return false;
  return true;
}

Ref splatted_scalar(const Ir *ir, Ref value) {
  if (ir_op(ir, value) != OpCompositeConstruct || ir_op(ir, ir_type(ir, value)) != OpTypeVector) return 0;
  Span parts = construct_parts(ir, value);
  for (uint32_t i = 1; i < parts.count; i++)
    if (parts.items[i] != parts.items[0]) return 0;
  return are_parts_of(ir, ir_type(ir, value), parts) ? ir_arg(ir, value, CONSTRUCT_PARTS) : 0;
}

/* The operand that settles the result whatever the other is, as zero does in a product. */
static Ref absorbing_operand(const Ir *ir, uint32_t op, Span constants) {
  for (uint32_t i = 0; i < constants.count; i++) {
    uint64_t bits;
    if (!ir_splat_bits(ir, constants.items[i], &bits)) continue;
    if (bits ? op == OpLogicalOr : op == OpLogicalAnd || op == OpBitwiseAnd || op == OpIMul) return constants.items[i];
  }
  return 0;
}

static Ref fold_known(Ir *ir, FloatControls controls, const Node *node, Span constants) {
  if (node->op == OpCopyObject || node->op == OpCompositeExtract) {
    Ref part = constants.items[EXTRACT_COMPOSITE];
    for (uint32_t i = 0; i < node->literal_count; i++) part = ir_constant_part(ir, part, node_literal(node, i));
    return ir_is_constant(ir, part) ? part : 0;
  }
  if (node->op == OpCompositeConstruct)
    return are_parts_of(ir, node->type, constants) && ir_type_allows_constant(ir, node->type)
               ? ir_intern(ir, OpConstantComposite, node->type, constants, NONE)
               : 0;
  return node->literal_count ? 0 : fold_operation(ir, controls, node->op, node->type, constants);
}

static Ref selected_operand(const Ir *ir, Span constants) {
  const Ref *at = constants.items;
  uint64_t condition;
  if (constants.count <= SELECT_IF_FALSE) return 0;
  if (ir_splat_bits(ir, at[SELECT_CONDITION], &condition)) return at[condition ? SELECT_IF_TRUE : SELECT_IF_FALSE];
  return at[SELECT_IF_TRUE] == at[SELECT_IF_FALSE] ? at[SELECT_IF_TRUE] : 0;
}

Ref fold_with(Ir *ir, FloatControls controls, Ref inst, Span constants) {
  const Node *node = ir_node(ir, inst);
  uint32_t known = 0;
  for (uint32_t i = 0; i < constants.count; i++) known += constants.items[i] != 0;
  if (!known || !has_plain_arithmetic(ir, inst)) return 0;
  Ref result = known == constants.count ? fold_known(ir, controls, node, constants) : 0;
  if (!result)
    result = node->op == OpSelect ? selected_operand(ir, constants) : absorbing_operand(ir, node->op, constants);
  return ir_type(ir, result) == node->type ? result : 0;
}

Ref fold_constants(Ir *ir, FloatControls controls, Ref inst) {
  Span args = ir_args(ir, inst);
  for (uint32_t i = 0; i < args.count; i++)
    if (!ir_is_constant(ir, args.items[i])) return 0;
  return fold_with(ir, controls, inst, args);
}
