/* Puts cheaper arithmetic in place of divisions, powers, roots and normalizations. Each rewrite is an identity wherever
 * the original is defined and finite. */
#include <math.h>

#include "analysis/poison.h"
#include "base/bits.h"
#include "opt/fast/fast.h"

/* A power costs a logarithm, a product and an exponential. */
enum { MAX_POWER_PRODUCTS = 3, MAX_EXPONENT = 1 << MAX_POWER_PRODUCTS, MAX_UNIT_DEPTH = 4 };

static uint32_t float_bits_of(const Ir *ir, Ref type) { return number_type_width(ir, ir_scalar_type(ir, type)); }
static Ref one_of(Ir *ir, Ref type) { return ir_constant(ir, type, eval_float_bits(1, float_bits_of(ir, type))); }

/* NaN unless it is a constant whose components are all equal. */
static double splat_value(const Ir *ir, Ref value) {
  uint64_t bits;
  return ir_splat_bits(ir, value, &bits) ? eval_float_value(bits, float_bits_of(ir, ir_type(ir, value))) : NAN;
}

/* ---- Reciprocals ---- */

/* The scalar that a vector is made of throughout; else the value itself. */
static Ref without_splat(const Ir *ir, Ref value) {
  Ref scalar = splatted_scalar(ir, value);
  return scalar ? scalar : value;
}

/* A constant dividend stays one: 1 / x is the reciprocal itself, and 0 / x may be meant as a NaN. */
static bool is_plain_division(const Rearranger *rearranger, Ref inst) {
  const Ir *ir = rearranger->ir;
  return ir_op(ir, inst) == OpFDiv && !ir_is_constant(ir, binary_left(ir, inst)) && may_rearrange(rearranger, inst);
}

static uint64_t divisor_key(const Ir *ir, Ref division) {
  return map_key(ir_parent(ir, division), without_splat(ir, binary_right(ir, division)));
}

/* Numbering then finds that the reciprocals are one. */
static Ref multiply_by_reciprocal(const Rearranger *rearranger, Ref division, const Map *divisions) {
  Ir *ir = rearranger->ir;
  Ref divisor = without_splat(ir, binary_right(ir, division)), type = ir_type(ir, divisor), reciprocal = 0;
  bool is_splat = type != ir_type(ir, division);
  if (ir_is_constant(ir, divisor)) {
    reciprocal = fold_step(rearranger, division, OpFDiv, type, LIST(one_of(ir, type), divisor));
  } else if (is_splat || map_get(divisions, divisor_key(ir, division)) > 1) {
    reciprocal = emit_step(ir, division, OpFDiv, type, LIST(one_of(ir, type), divisor));
  }
  if (!reciprocal) return 0;
  return emit_step(ir, division, is_splat ? OpVectorTimesScalar : OpFMul, ir_type(ir, division),
                   LIST(binary_left(ir, division), reciprocal));
}

/* ---- Powers ---- */

static Ref expand_power(Ir *ir, Ref power) {
  Ref base = binary_left(ir, power), type = ir_type(ir, power);
  double exponent = splat_value(ir, binary_right(ir, power));
  if (fabs(exponent) == 0.5)
    return emit_step(ir, power, OP_GLSL + (exponent > 0 ? GlslSqrt : GlslInverseSqrt), type, LIST(base));
  if (exponent == -1) return emit_step(ir, power, OpFDiv, type, LIST(one_of(ir, type), base));
  if (!(exponent >= 2 && exponent <= MAX_EXPONENT) || exponent != floor(exponent) || !is_never_undefined(ir, base))
    return 0;
  uint32_t whole = (uint32_t)exponent;
  if (floor_log2(whole) + count_ones(whole) - 1 > MAX_POWER_PRODUCTS) return 0;
  Ref result = base;
  for (uint32_t bit = floor_log2(whole); bit--;) {
    result = emit_step(ir, power, OpFMul, type, LIST(result, result));
    if (whole >> bit & 1) result = emit_step(ir, power, OpFMul, type, LIST(result, base));
  }
  return result;
}

/* ---- Lengths ---- */

/* To the precision that the user asks for. */
static bool has_unit_length(const Ir *ir, Ref vector, Ref user, uint32_t depth) {
  if (!depth || (ir_has_flag(ir, vector, NODE_RELAXED) && !ir_has_flag(ir, user, NODE_RELAXED))) return false;
  switch (ir_op(ir, vector)) {
    case OP_GLSL + GlslNormalize: return true;
    case OpFNegate: return has_unit_length(ir, unary_operand(ir, vector), user, depth - 1);
    case OP_GLSL + GlslReflect:
      return has_unit_length(ir, binary_left(ir, vector), user, depth - 1) &&
             has_unit_length(ir, binary_right(ir, vector), user, depth - 1);
    default: return false;
  }
}

/* A short float has no room for squares, or for a vector of any length. */
static bool has_little_range(const Ir *ir, Ref inst) {
  return ir_has_flag(ir, inst, NODE_RELAXED) || float_widths_of(ir, inst) & FLOATS_16;
}

/* A cheaper vector that points the same way, or this one. A positive factor passes through all that is linear. */
static Ref same_direction(const Rearranger *rearranger, Ref vector, Ref user, uint32_t depth) {
  Ir *ir = rearranger->ir;
  uint32_t op = ir_op(ir, vector);
  if (!depth || !may_absorb(rearranger, vector, user)) return vector;
  if (op == OP_GLSL + GlslNormalize || (op == OpVectorTimesScalar && splat_value(ir, binary_right(ir, vector)) > 0))
    return same_direction(rearranger, unary_operand(ir, vector), user, depth - 1);
  if (op != OpMatrixTimesVector && op != OpVectorTimesMatrix && op != OpFNegate && op != OP_GLSL + GlslCross)
    return vector;
  Span old = ir_args(ir, vector);
  Ref args[2] = {0};
  for (uint32_t i = 0; i < old.count && i < COUNT_OF(args); i++)
    args[i] = same_direction(rearranger, old.items[i], user, depth - 1);
  Span cheaper = {args, MIN(old.count, 2)};
  return span_equal(old, cheaper) ? vector : emit_step(ir, vector, op, ir_type(ir, vector), cheaper);
}

static Ref normalize_once(const Rearranger *rearranger, Ref inst) {
  Ir *ir = rearranger->ir;
  Ref vector = unary_operand(ir, inst);
  if (has_unit_length(ir, vector, inst, MAX_UNIT_DEPTH)) return vector;
  Ref cheaper = has_little_range(ir, inst) ? vector : same_direction(rearranger, vector, inst, MAX_UNIT_DEPTH);
  return cheaper == vector ? 0 : emit_step(ir, inst, OP_GLSL + GlslNormalize, ir_type(ir, inst), LIST(cheaper));
}

/* Spells out a normalization that only this dot product uses, so that its factor can be applied to the one result. */
static Ref normalize_after_dot(const Rearranger *rearranger, Ref dot) {
  Ir *ir = rearranger->ir;
  Ref type = ir_type(ir, dot), args[2] = {binary_left(ir, dot), binary_right(ir, dot)}, factors[2] = {0};
  for (uint32_t i = 0; i < 2; i++) {
    if (ir_op(ir, args[i]) != OP_GLSL + GlslNormalize || !may_absorb(rearranger, args[i], dot)) continue;
    if (has_little_range(ir, dot) || !is_never_undefined(ir, unary_operand(ir, args[i]))) continue;
    args[i] = unary_operand(ir, args[i]);
    Ref square = emit_step(ir, dot, OpDot, type, LIST(args[i], args[i]));
    factors[i] = emit_step(ir, dot, OP_GLSL + GlslInverseSqrt, type, LIST(square));
  }
  Ref result = factors[0] || factors[1] ? emit_step(ir, dot, OpDot, type, (Span){args, 2}) : 0;
  for (uint32_t i = 0; i < 2; i++)
    if (factors[i]) result = emit_step(ir, dot, OpFMul, type, LIST(result, factors[i]));
  return result;
}

static bool is_root_of_square(const Rearranger *rearranger, Ref value, Ref comparison) {
  const Ir *ir = rearranger->ir;
  uint32_t op = ir_op(ir, value) - OP_GLSL;
  if (op != GlslLength && op != GlslDistance && op != GlslSqrt) return false;
  if (op != GlslSqrt && ir_op(ir, ir_type(ir, unary_operand(ir, value))) != OpTypeVector) return false;
  return may_absorb(rearranger, value, comparison) && (op == GlslSqrt || is_never_undefined(ir, value));
}

static Ref square_of(Ir *ir, Ref root) {
  Ref operand = unary_operand(ir, root);
  if (ir_op(ir, root) == OP_GLSL + GlslSqrt) return operand;
  if (ir_op(ir, root) == OP_GLSL + GlslDistance)
    operand = emit_step(ir, root, OpFSub, ir_type(ir, operand), ir_args(ir, root));
  return emit_step(ir, root, OpDot, ir_type(ir, root), LIST(operand, operand));
}

/* Squaring keeps the order of numbers that are not negative. */
static Ref compare_squares(const Rearranger *rearranger, Ref comparison) {
  Ir *ir = rearranger->ir;
  Ref sides[2] = {binary_left(ir, comparison), binary_right(ir, comparison)}, squares[2] = {0},
      type = ir_type(ir, sides[0]);
  if (has_little_range(ir, comparison)) return 0;
  for (uint32_t i = 0; i < 2; i++) {
    if (is_root_of_square(rearranger, sides[i], comparison)) continue;
    if (!is_root_of_square(rearranger, sides[!i], comparison) || !(splat_value(ir, sides[i]) > 0)) return 0;
    if (!(squares[i] = fold_step(rearranger, comparison, OpFMul, type, LIST(sides[i], sides[i])))) return 0;
  }
  for (uint32_t i = 0; i < 2; i++)
    if (!squares[i]) squares[i] = square_of(ir, sides[i]);
  return emit_step(ir, comparison, ir_op(ir, comparison), ir_type(ir, comparison), (Span){squares, 2});
}

static bool orders_floats(uint32_t op) {
  return op_has(op, OP_COMPARES_FLOATS) && op != OpFOrdEqual && op != OpFUnordEqual && op != OpFOrdNotEqual &&
         op != OpFUnordNotEqual;
}

static Ref cheapen(const Rearranger *rearranger, Ref inst, const Map *divisions) {
  Ir *ir = rearranger->ir;
  uint32_t op = ir_op(ir, inst);
  if (is_plain_division(rearranger, inst)) return multiply_by_reciprocal(rearranger, inst, divisions);
  if (op == OP_GLSL + GlslPow && may_rearrange(rearranger, inst)) return expand_power(ir, inst);
  if (orders_floats(op) && may_rearrange(rearranger, inst)) return compare_squares(rearranger, inst);
  if (op == OpDot && may_rearrange(rearranger, inst)) return normalize_after_dot(rearranger, inst);
  return op == OP_GLSL + GlslNormalize && may_rearrange(rearranger, inst) ? normalize_once(rearranger, inst) : 0;
}

bool cheapen_functions(const Rearranger *rearranger, Function *function) {
  Ir *ir = rearranger->ir;
  Map divisions = {0};
  ir_each_inst_of (ir, inst, function)
    if (is_plain_division(rearranger, inst))
      map_put(ir->scratch, &divisions, divisor_key(ir, inst), map_get(&divisions, divisor_key(ir, inst)) + 1);
  bool changed = false;
  ir_each_inst_of (ir, inst, function) {
    Ref result = cheapen(rearranger, inst, &divisions);
    /* The result takes over the instruction's users. */
    if (result) set_mark(rearranger->uses, result, mark_of(rearranger->uses, result) + mark_of(rearranger->uses, inst));
    ir_replace(ir, inst, result);
    changed |= result != 0;
  }
  return changed;
}
