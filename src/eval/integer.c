/* Integer, bit and logical operations. Results are cut to their width by the caller. */
#include "eval/lanes.h"

static uint64_t undefined(Lane *lane) {
  lane->undefined = true;
  return 0;
}

static uint64_t divide_signed(uint32_t operation, Lane *lane, int64_t a, int64_t b) {
  if (b == 0 || (b == -1 && lane->in[0] == (uint64_t)1 << (lane->width - 1))) return undefined(lane);
  if (operation == OpSDiv) return (uint64_t)(a / b);
  int64_t remainder = a % b;
  if (operation == OpSMod && remainder && (remainder < 0) != (b < 0)) remainder += b;
  return (uint64_t)remainder;
}

static uint64_t bit_field(uint32_t operation, Lane *lane) {
  uint32_t first = operation == OpBitFieldInsert ? 2 : 1;
  uint64_t base = lane->in[0], offset = lane->in[first], count = lane->in[first + 1];
  if (offset > lane->width || count > lane->width - offset) return undefined(lane);
  if (!count) return operation == OpBitFieldInsert ? base : 0;
  uint64_t mask = low_bits((uint32_t)count);
  if (operation == OpBitFieldInsert) return (base & ~(mask << offset)) | (lane->in[1] & mask) << offset;
  return operation == OpBitFieldUExtract ? base >> offset & mask
                                         : (uint64_t)sign_extend(base >> offset, (uint32_t)count);
}

static uint64_t reverse_bits(uint64_t value, uint32_t width) {
  uint64_t reversed = 0;
  for (uint32_t i = 0; i < width; i++) reversed = reversed << 1 | (value >> i & 1);
  return reversed;
}

static uint64_t highest_bit(uint64_t value) { return value ? floor_log2(value) : UINT64_MAX; }

uint64_t eval_integer_lane(uint32_t operation, Lane *lane) {
  uint64_t a = lane->in[0], b = lane->in[1], c = lane->in[2];
  uint32_t width = lane->widths[0];
  int64_t signed_a = sign_extend(a, width), signed_b = sign_extend(b, width), signed_c = sign_extend(c, width);
  switch (operation) {
    case OpSNegate: return 0 - a;
    case OpIAdd: return a + b;
    case OpISub: return a - b;
    case OpIMul: return a * b;
    case OpUDiv: return b ? a / b : undefined(lane);
    case OpUMod: return b ? a % b : undefined(lane);
    case OpSDiv:
    case OpSRem:
    case OpSMod: return divide_signed(operation, lane, signed_a, signed_b);

    case OpNot:
    case OpLogicalNot: return ~a;
    case OpBitwiseOr:
    case OpLogicalOr: return a | b;
    case OpBitwiseAnd:
    case OpLogicalAnd: return a & b;
    case OpBitwiseXor: return a ^ b;
    case OpShiftLeftLogical: return b < width ? a << b : undefined(lane);
    case OpShiftRightLogical: return b < width ? a >> b : undefined(lane);
    case OpShiftRightArithmetic:
      return b < width ? (uint64_t)sign_extend(a >> b, width - (uint32_t)b) : undefined(lane);
    case OpBitFieldInsert:
    case OpBitFieldSExtract:
    case OpBitFieldUExtract: return bit_field(operation, lane);
    case OpBitReverse: return reverse_bits(a, width);
    case OpBitCount: return count_ones(a);

    case OpUConvert: return a;
    case OpSConvert: return (uint64_t)signed_a;
    case OpSatConvertSToU: return signed_a < 0 ? 0 : MIN(a, low_bits(lane->width));
    case OpSatConvertUToS: return MIN(a, low_bits(lane->width - 1));

    case OpIEqual:
    case OpLogicalEqual: return a == b;
    case OpINotEqual:
    case OpLogicalNotEqual: return a != b;
    case OpUGreaterThan: return a > b;
    case OpUGreaterThanEqual: return a >= b;
    case OpULessThan: return a < b;
    case OpULessThanEqual: return a <= b;
    case OpSGreaterThan: return signed_a > signed_b;
    case OpSGreaterThanEqual: return signed_a >= signed_b;
    case OpSLessThan: return signed_a < signed_b;
    case OpSLessThanEqual: return signed_a <= signed_b;

    case GLSL(SAbs): return signed_a < 0 ? 0 - a : a;
    case GLSL(SSign): return signed_a < 0 ? UINT64_MAX : a != 0;
    case GLSL(UMin): return MIN(a, b);
    case GLSL(UMax): return MAX(a, b);
    case GLSL(SMin): return signed_a < signed_b ? a : b;
    case GLSL(SMax): return signed_a > signed_b ? a : b;
    case GLSL(UClamp): return b > c ? undefined(lane) : a < b ? b : MIN(a, c);
    case GLSL(SClamp):
      return signed_b > signed_c ? undefined(lane) : signed_a < signed_b ? b : signed_a > signed_c ? c : a;
    case GLSL(FindILsb): return highest_bit(a & (0 - a));
    case GLSL(FindUMsb): return highest_bit(a);
    case GLSL(FindSMsb): return highest_bit(signed_a < 0 ? ~(uint64_t)signed_a : a);
    default: return undefined(lane);
  }
}

uint64_t eval_saturating_sum(uint64_t a, uint64_t b, uint32_t width, bool is_signed) {
  uint64_t sum = (a + b) & low_bits(width), sign = (uint64_t)1 << (width - 1);
  if (!is_signed) return sum < a ? low_bits(width) : sum;
  return (a ^ sum) & (b ^ sum) & sign ? sign - !(a & sign) : sum;
}

/* ---- Results wider than the operands ---- */

/* A two's-complement number of 128 bits. */
typedef struct Wide {
  uint64_t low, high;
} Wide;

static Wide widen(uint64_t value, uint32_t width, bool is_signed) {
  if (!is_signed) return (Wide){value & low_bits(width), 0};
  int64_t extended = sign_extend(value, width);
  return (Wide){(uint64_t)extended, extended < 0 ? UINT64_MAX : 0};
}

static Wide wide_add(Wide a, Wide b) { return (Wide){a.low + b.low, a.high + b.high + (a.low + b.low < a.low)}; }

static Wide wide_multiply(Wide a, Wide b) {
  uint64_t a0 = (uint32_t)a.low, a1 = a.low >> 32, b0 = (uint32_t)b.low, b1 = b.low >> 32;
  uint64_t middle = a1 * b0 + (a0 * b0 >> 32), carry = (a0 * b1 + (uint32_t)middle) >> 32;
  return (Wide){a.low * b.low, a1 * b1 + (middle >> 32) + carry + a.high * b.low + a.low * b.high};
}

static bool wide_fits(Wide value, uint32_t width, bool is_signed) {
  Wide narrowed = widen(value.low, width, is_signed);
  return narrowed.low == value.low && narrowed.high == value.high;
}

EvalOutcome eval_integer_dot(uint32_t operation, const EvalValue *operands, uint32_t count, EvalValue *result) {
  EvalType type = operands[0].type;
  bool packed = type.rows == 1, saturates = count == 3;
  uint32_t width = packed ? 8 : type.width, result_width = result->type.width;
  if (type.kind != EVAL_INT || (packed && type.width != 32) || result->type.rows != 1 || result_width < width)
    return EVAL_UNSUPPORTED;
  bool is_signed = operation != OpUDot && operation != OpUDotAccSat;
  bool both_signed = operation == OpSDot || operation == OpSDotAccSat, overflowed = false;
  Wide sum = {0};
  for (uint32_t i = 0; i < (packed ? 4u : type.rows); i++) {
    uint64_t a = packed ? operands[0].lanes[0] >> 8 * i : operands[0].lanes[i];
    uint64_t b = packed ? operands[1].lanes[0] >> 8 * i : operands[1].lanes[i];
    Wide product = wide_multiply(widen(a, width, is_signed), widen(b, width, both_signed));
    sum = wide_add(sum, product);
    overflowed |= !wide_fits(product, result_width, is_signed) || !wide_fits(sum, result_width, is_signed);
  }
  result->undefined = ((operands[0].undefined | operands[1].undefined) & all_lanes(type)) != 0;
  if (saturates) {
    /* Only the last addition saturates; an overflow before it is undefined. */
    result->undefined |= overflowed | (operands[2].undefined & 1);
    sum = wide_add(sum, widen(operands[2].lanes[0], result_width, is_signed));
    uint64_t largest = low_bits(result_width - is_signed);
    if (!wide_fits(sum, result_width, is_signed)) sum.low = sum.high >> 63 ? ~largest : largest;
  }
  result->lanes[0] = sum.low & low_bits(result_width);
  return EVAL_EXACT;
}

uint64_t eval_extended_lane(uint32_t operation, uint64_t a, uint64_t b, uint32_t width, uint64_t *high) {
  Wide x = widen(a, width, operation == OpSMulExtended), y = widen(b, width, operation == OpSMulExtended);
  if (operation == OpISubBorrow) {
    *high = x.low < y.low;
    return a - b;
  }
  Wide full = operation == OpIAddCarry ? wide_add(x, y) : wide_multiply(x, y);
  *high = width == 64 ? full.high : full.low >> width;
  return full.low;
}
