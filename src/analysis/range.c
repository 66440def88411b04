#include "analysis/range.h"

#include "base/bits.h"
#include "grammar/grammar.h"
#include "grammar/operation.h"

/* Lets the two readings and the bits sharpen each other. */
static Range tightened_range(Range range) {
  int64_t low = MAX(range.low, range.sure), high = MIN(range.high, range.maybe), turn = (int64_t)1 << 32;
  int64_t plus_low = MAX(low, range.signed_low), plus_high = MIN(high, range.signed_high);
  int64_t minus_low = MAX(low - turn, range.signed_low), minus_high = MIN(high - turn, range.signed_high);
  bool has_plus = plus_low <= plus_high, has_minus = minus_low <= minus_high;
  if (!has_plus && !has_minus) return EMPTY_RANGE;
  range.low = (uint32_t)(has_plus ? plus_low : minus_low);
  range.high = (uint32_t)(has_minus ? minus_high : plus_high);
  range.signed_low = (int32_t)(has_minus ? minus_low : plus_low);
  range.signed_high = (int32_t)(has_plus ? plus_high : minus_high);
  uint32_t varying = range.low ^ range.high;
  for (uint32_t step = 1; step < 32; step *= 2) varying |= varying >> step;
  range.sure |= range.low & ~varying;
  range.maybe &= range.low | varying;
  return range.sure & ~range.maybe ? EMPTY_RANGE : range;
}

Range range_between(int64_t low, int64_t high) {
  Range range = FULL_RANGE;
  if (low > high) return EMPTY_RANGE;
  if (high - low > UINT32_MAX) return range;
  if ((uint32_t)low <= (uint32_t)high) {
    range.low = (uint32_t)low;
    range.high = (uint32_t)high;
  }
  if ((int32_t)low <= (int32_t)high) {
    range.signed_low = (int32_t)low;
    range.signed_high = (int32_t)high;
  }
  return tightened_range(range);
}

Range range_union(Range a, Range b) {
  return (Range){
      MIN(a.low, b.low), MAX(a.high, b.high), MIN(a.signed_low, b.signed_low), MAX(a.signed_high, b.signed_high),
      a.sure & b.sure,   a.maybe | b.maybe};
}

Range range_intersection(Range a, Range b) {
  return tightened_range((Range){MAX(a.low, b.low), MIN(a.high, b.high), MAX(a.signed_low, b.signed_low),
                                 MIN(a.signed_high, b.signed_high), a.sure | b.sure, a.maybe & b.maybe});
}

Range range_widened(Range before, Range after, Range limit) {
  Range wide = after, furthest = range_union(after, limit);
  if (after.low < before.low) wide.low = furthest.low;
  if (after.high > before.high) wide.high = furthest.high;
  if (after.signed_low < before.signed_low) wide.signed_low = furthest.signed_low;
  if (after.signed_high > before.signed_high) wide.signed_high = furthest.signed_high;
  /* A count that goes down passes zero at last, which the unsigned bounds must not rule out. */
  if (wide.signed_low < 0 && after.signed_low >= 0) wide.high = UINT32_MAX;
  if (wide.signed_high >= 0 && after.signed_high < 0) wide.low = 0;
  /* A step leaves only the bits below it alone. */
  uint32_t varying = after.sure ^ after.maybe, upward = varying | (0 - varying);
  wide.sure &= ~upward;
  wide.maybe |= upward;
  return tightened_range(wide);
}

Relation relation_of(uint32_t op) {
  switch (op) {
    case OpIEqual: return (Relation){SIGN_EQUAL};
    case OpINotEqual: return (Relation){SIGN_LESS | SIGN_GREATER};
    case OpULessThan:
    case OpSLessThan: return (Relation){SIGN_LESS, op == OpSLessThan};
    case OpULessThanEqual:
    case OpSLessThanEqual: return (Relation){SIGN_LESS | SIGN_EQUAL, op == OpSLessThanEqual};
    case OpUGreaterThan:
    case OpSGreaterThan: return (Relation){SIGN_GREATER, op == OpSGreaterThan};
    case OpUGreaterThanEqual:
    case OpSGreaterThanEqual: return (Relation){SIGN_GREATER | SIGN_EQUAL, op == OpSGreaterThanEqual};
    default: return (Relation){0};
  }
}

static Range range_without(Range range, uint32_t value) {
  if (range_is_single(range)) return range.low == value ? EMPTY_RANGE : range;
  range.low += range.low == value;
  range.high -= range.high == value;
  range.signed_low += (uint32_t)range.signed_low == value;
  range.signed_high -= (uint32_t)range.signed_high == value;
  return tightened_range(range);
}

Range range_where(Range left, Relation relation, Range right) {
  if (range_is_empty(left) || range_is_empty(right)) return EMPTY_RANGE;
  if (relation.signs == SIGN_EQUAL) return range_intersection(left, right);
  if (relation.signs == (SIGN_LESS | SIGN_GREATER))
    return range_is_single(right) ? range_without(left, right.low) : left;
  int64_t gap = !(relation.signs & SIGN_EQUAL);
  Range allowed;
  if (relation.signs & SIGN_LESS) {
    allowed =
        relation.is_signed ? range_between(INT32_MIN, right.signed_high - gap) : range_between(0, right.high - gap);
  } else {
    allowed = relation.is_signed ? range_between(right.signed_low + gap, INT32_MAX)
                                 : range_between(right.low + gap, UINT32_MAX);
  }
  return range_intersection(left, allowed);
}

/* ---- Operations ---- */

static Range range_with_bits(Range range, uint32_t sure, uint32_t maybe) {
  range.sure |= sure;
  range.maybe &= maybe;
  return tightened_range(range);
}

static Range range_of_sum(Range a, Range b) {
  Range sum =
      range_intersection(range_between((int64_t)a.low + b.low, (int64_t)a.high + b.high),
                         range_between((int64_t)a.signed_low + b.signed_low, (int64_t)a.signed_high + b.signed_high));
  /* A carry is known where the least and the greatest sums agree on it. */
  uint32_t least = a.sure + b.sure, unknown = (least ^ (a.maybe + b.maybe)) | (a.sure ^ a.maybe) | (b.sure ^ b.maybe);
  return range_with_bits(sum, least & ~unknown, least | unknown);
}

static Range range_of_complement(Range a) {
  return (Range){~a.high, ~a.low, ~a.signed_high, ~a.signed_low, ~a.maybe, ~a.sure};
}

static Range range_of_difference(Range a, Range b) {
  return range_of_complement(range_of_sum(range_of_complement(a), b));
}

static Range range_of_corners(int64_t a, int64_t b, int64_t c, int64_t d) {
  return range_between(MIN(MIN(a, b), MIN(c, d)), MAX(MAX(a, b), MAX(c, d)));
}

static Range range_of_product(Range a, Range b) {
  if (!a.maybe || !b.maybe) return single_range(0);
  Range product = range_of_corners((int64_t)a.signed_low * b.signed_low, (int64_t)a.signed_low * b.signed_high,
                                   (int64_t)a.signed_high * b.signed_low, (int64_t)a.signed_high * b.signed_high);
  return range_with_bits(product, 0, ~(uint32_t)low_bits(trailing_zeros(a.maybe) + trailing_zeros(b.maybe)));
}

static int64_t shifted_down(int32_t value, uint32_t count) { return value < 0 ? ~(~value >> count) : value >> count; }

static Range range_of_shift(uint32_t op, Range a, Range count) {
  if (count.high >= 32) return FULL_RANGE;
  if (op == OpShiftRightArithmetic)
    return range_of_corners(shifted_down(a.signed_low, count.low), shifted_down(a.signed_low, count.high),
                            shifted_down(a.signed_high, count.low), shifted_down(a.signed_high, count.high));
  bool is_left = op == OpShiftLeftLogical;
  Range factor = range_with_bits(range_between(1u << count.low, 1u << count.high), 0, UINT32_MAX << count.low);
  Range shifted = is_left ? range_of_product(a, factor) : range_between(a.low >> count.high, a.high >> count.low);
  if (!range_is_single(count)) return shifted;
  return is_left ? range_with_bits(shifted, a.sure << count.low, a.maybe << count.low)
                 : range_with_bits(shifted, a.sure >> count.low, a.maybe >> count.low);
}

/* Vulkan leaves the remainder of a negative number undefined. */
static Range range_of_division(uint32_t op, Range a, Range b) {
  bool is_signed = op != OpUDiv && op != OpUMod;
  if (!b.low || (is_signed && (a.signed_low < 0 || b.signed_low < 0))) return FULL_RANGE;
  if (op == OpUDiv || op == OpSDiv) return range_between(a.low / b.high, a.high / b.low);
  return a.high < b.low ? a : range_between(0, MIN(a.high, b.high - 1));
}

/* The one of the two that stands in the relation to the other. */
static Range range_of_extreme(Range a, Relation relation, Range b) {
  return range_union(range_where(a, relation, b), range_where(b, relation, a));
}

static Range range_of_clamp(const Range *operands, bool is_signed) {
  Relation at_most = {SIGN_LESS | SIGN_EQUAL, is_signed};
  if (!range_is_empty(range_where(operands[1], relation_negated(at_most), operands[2]))) return FULL_RANGE;
  return range_of_extreme(range_of_extreme(operands[0], relation_mirrored(at_most), operands[1]), at_most, operands[2]);
}

static Range range_of_comparison(Range a, Relation relation, Range b) {
  return range_between(range_is_empty(range_where(a, relation_negated(relation), b)),
                       !range_is_empty(range_where(a, relation, b)));
}

uint32_t range_operand_count(uint32_t op) {
  /* clang-format off */
  switch (op) {
    case OpCopyObject: case OpBitcast: case OpSNegate: case OpNot: case OpLogicalNot: case OP_GLSL + GlslSAbs:
      return 1;
    case OpIAdd: case OpISub: case OpIMul: case OpUDiv: case OpSDiv: case OpUMod: case OpSRem: case OpSMod:
    case OpBitwiseAnd: case OpBitwiseOr: case OpBitwiseXor: case OpLogicalAnd: case OpLogicalOr:
    case OpShiftLeftLogical: case OpShiftRightLogical: case OpShiftRightArithmetic:
    case OP_GLSL + GlslUMin: case OP_GLSL + GlslSMin: case OP_GLSL + GlslUMax: case OP_GLSL + GlslSMax:
      return 2;
    case OpSelect: case OpBitFieldUExtract: case OP_GLSL + GlslUClamp: case OP_GLSL + GlslSClamp:
      return 3;
    default: return relation_of(op).signs ? 2 : 0;
  }
  /* clang-format on */
}

static Range range_of_unary(uint32_t op, Range a) {
  switch (op) {
    case OpSNegate: return range_of_difference(single_range(0), a);
    case OpNot: return range_of_complement(a);
    case OpLogicalNot: return range_between(!a.high, !a.low);
    case OP_GLSL + GlslSAbs:
      return a.signed_low >= 0 ? a : range_between(0, MAX(-(int64_t)a.signed_low, a.signed_high));
    default: return a;
  }
}

Range range_of_operation(uint32_t op, const Range *operands) {
  if (range_operand_count(op) == 1) return range_of_unary(op, operands[0]);
  Range a = operands[0], b = operands[1];
  switch (op) {
    case OpIAdd: return range_of_sum(a, b);
    case OpISub: return range_of_difference(a, b);
    case OpIMul: return range_of_product(a, b);
    case OpUDiv:
    case OpSDiv:
    case OpUMod:
    case OpSRem:
    case OpSMod: return range_of_division(op, a, b);
    case OpLogicalAnd:
    case OpBitwiseAnd:
      return range_with_bits(range_between(0, MIN(a.high, b.high)), a.sure & b.sure, a.maybe & b.maybe);
    case OpLogicalOr:
    case OpBitwiseOr:
      return range_with_bits(range_between(MAX(a.low, b.low), UINT32_MAX), a.sure | b.sure, a.maybe | b.maybe);
    case OpBitwiseXor:
      return range_with_bits(FULL_RANGE, (a.sure & ~b.maybe) | (b.sure & ~a.maybe),
                             (a.maybe | b.maybe) & ~(a.sure & b.sure));
    case OpShiftLeftLogical:
    case OpShiftRightLogical:
    case OpShiftRightArithmetic: return range_of_shift(op, a, b);
    case OP_GLSL + GlslUMin:
    case OP_GLSL + GlslSMin:
      return range_of_extreme(a, (Relation){SIGN_LESS | SIGN_EQUAL, op == OP_GLSL + GlslSMin}, b);
    case OP_GLSL + GlslUMax:
    case OP_GLSL + GlslSMax:
      return range_of_extreme(a, (Relation){SIGN_GREATER | SIGN_EQUAL, op == OP_GLSL + GlslSMax}, b);
    case OP_GLSL + GlslUClamp:
    case OP_GLSL + GlslSClamp: return range_of_clamp(operands, op == OP_GLSL + GlslSClamp);
    case OpSelect: return range_union(a.high ? b : EMPTY_RANGE, a.low ? EMPTY_RANGE : operands[2]);
    case OpBitFieldUExtract:
      return (uint64_t)b.high + operands[2].high > 32 ? FULL_RANGE
                                                      : range_between(0, (int64_t)low_bits(operands[2].high));
    default: return range_of_comparison(a, relation_of(op), b);
  }
}
