/* Floating-point operations on one lane. Halves and singles are computed as doubles and then rounded, which gives the
 * correctly rounded sum, product, quotient and root, since a double has more than twice their digits. */
#include <math.h>

#include "eval/lanes.h"

#define PI 3.14159265358979323846
#define DOUBLE_INFINITY ((uint64_t)0x7FF << 52)
#define DOUBLE_NAN ((uint64_t)0xFFF << 51)

static int exponent_bias(uint32_t width) { return width == 16 ? 15 : width == 32 ? 127 : 1023; }
static uint64_t infinity_bits(uint32_t width) { return low_bits(width - 1) & ~low_bits(eval_fraction_bits(width)); }

double eval_float_value(uint64_t bits, uint32_t width) {
  if (width == 32 && (bits >> 23 & 0xFF) - 1 < 0xFE) { /* a normal number widens exactly in any environment */
    float single;
    memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
    return single;
  }
  uint32_t digits = eval_fraction_bits(width);
  uint64_t magnitude = bits & low_bits(width - 1), wide = magnitude;
  if (magnitude >= infinity_bits(width)) {
    wide = DOUBLE_INFINITY;
  } else if (width != 64 && magnitude) {
    uint32_t shift = magnitude >> digits ? 0 : digits - floor_log2(magnitude); /* normalizes a denormal */
    wide = (magnitude << (shift + 52 - digits)) + ((uint64_t)(1023 - exponent_bias(width) - (int)shift) << 52);
  }
  wide = magnitude > infinity_bits(width) ? DOUBLE_NAN : wide | (bits >> (width - 1) & 1) << 63;
  double value;
  memcpy(&value, &wide, sizeof value);
  return value;
}

static uint64_t shift_to_nearest_even(uint64_t value, uint32_t shift) {
  return shift > 54 ? 0 : (value + low_bits(shift - 1) + (value >> shift & 1)) >> shift;
}

uint64_t eval_float_bits(double value, uint32_t width) {
  uint64_t wide;
  memcpy(&wide, &value, sizeof wide);
  uint32_t digits = eval_fraction_bits(width);
  uint64_t magnitude = wide & low_bits(63), sign = wide >> 63 << (width - 1);
  if (magnitude > DOUBLE_INFINITY) return infinity_bits(width) | (uint64_t)1 << (digits - 1);
  if (width == 64) return wide;
  int exponent = (int)(magnitude >> 52) - 1023 + exponent_bias(width);
  uint64_t significand = (magnitude & low_bits(52)) | (uint64_t)1 << 52;
  if (exponent < 1) return sign | shift_to_nearest_even(significand, 53 - digits + (uint32_t)-exponent);
  uint64_t rounded = ((uint64_t)(exponent - 1) << digits) + shift_to_nearest_even(significand, 52 - digits);
  return sign | MIN(rounded, infinity_bits(width));
}

static double approximately(Lane *lane, double value) {
  lane->approximate = true;
  return value;
}

/* An approximate function with a domain. NaN is in every domain, so the conditions are written to be false for it. */
static double unless(Lane *lane, bool outside_domain, double value) {
  lane->undefined |= outside_domain;
  return approximately(lane, value);
}

/* -0 is less than +0. Given one NaN, FMin and FMax may return either operand. */
static double extreme(Lane *lane, double a, double b, bool wants_larger, bool nan_is_open) {
  if (isnan(a) || isnan(b)) {
    lane->approximate |= nan_is_open;
    return isnan(a) ? b : a;
  }
  bool a_is_less = a < b || (a == b && signbit(a));
  return a_is_less == wants_larger ? b : a;
}

static double clamp(Lane *lane, double x, double low, double high, bool nan_is_open) {
  lane->undefined |= low > high;
  return extreme(lane, extreme(lane, x, low, true, nan_is_open), high, false, nan_is_open);
}

static double smooth_step(Lane *lane, double low, double high, double x) {
  double t = (x - low) / (high - low);
  t = t < 0 ? 0 : t > 1 ? 1 : t;
  return unless(lane, low >= high, t * t * (3 - 2 * t));
}

static double quantize(double value) {
  double half = float_rounded(value, 16);
  return fabs(value) < 0x1p-14 ? copysign(0, value) : half;
}

static double modulo(double a, double b) {
  double remainder = fmod(a, b);
  if (remainder == 0) return 0; /* as a - b * floor(a / b) gives */
  return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

static double scale_by_power(Lane *lane, double x) {
  int64_t power = sign_extend(lane->in[1], lane->widths[1]);
  int bias = exponent_bias(lane->width);
  double scaled = float_rounded(ldexp(x, (int)(power < -4096 ? -4096 : MIN(power, 4096))), lane->width);
  lane->undefined |= power > bias + 1 || (isinf(scaled) && !isinf(x));
  lane->approximate |= power < 1 - bias; /* may be flushed to zero */
  return scaled;
}

static double arithmetic(uint32_t operation, Lane *lane, double a, double b, double c) {
  uint32_t width = lane->width;
  switch (operation) {
    case OpFConvert: return a;
    case OpQuantizeToF16: return quantize(a);
    case OpFAdd: return a + b;
    case OpFSub: return a - b;
    case OpFMul:
    case OpVectorTimesScalar:
    case OpMatrixTimesScalar: return a * b;
    case OpFDiv: return approximately(lane, a / b);
    case OpFRem: return unless(lane, b == 0, fmod(a, b));
    case OpFMod: return unless(lane, b == 0, modulo(a, b));
    case OpFmaKHR: return eval_fused_multiply_add(a, b, c, width);

    case GLSL(Round): lane->approximate |= fabs(a - trunc(a)) == 0.5; return nearbyint(a);
    case GLSL(RoundEven): return nearbyint(a);
    case GLSL(Trunc): return trunc(a);
    case GLSL(Floor): return floor(a);
    case GLSL(Ceil): return ceil(a);
    case GLSL(Fract): return a - floor(a);
    case GLSL(FSign): lane->approximate |= isnan(a) != 0; return a > 0 ? 1 : a < 0 ? -1 : 0;
    case GLSL(Step): return b < a ? 0 : 1;
    case GLSL(Ldexp): return scale_by_power(lane, a);
    case GLSL(FMin):
    case GLSL(NMin): return extreme(lane, a, b, false, operation == GLSL(FMin));
    case GLSL(FMax):
    case GLSL(NMax): return extreme(lane, a, b, true, operation == GLSL(FMax));
    case GLSL(FClamp):
    case GLSL(NClamp): return clamp(lane, a, b, c, operation == GLSL(FClamp));

    case GLSL(Fma): return approximately(lane, eval_fused_multiply_add(a, b, c, width));
    case GLSL(FMix): return approximately(lane, a * (1 - c) + b * c);
    case GLSL(SmoothStep): return smooth_step(lane, a, b, c);
    case GLSL(Radians): return approximately(lane, a * (PI / 180));
    case GLSL(Degrees): return approximately(lane, a * (180 / PI));
    case GLSL(Sin): return approximately(lane, sin(a));
    case GLSL(Cos): return approximately(lane, cos(a));
    case GLSL(Tan): return approximately(lane, tan(a));
    case GLSL(Asin): return unless(lane, fabs(a) > 1, asin(a));
    case GLSL(Acos): return unless(lane, fabs(a) > 1, acos(a));
    case GLSL(Atan): return approximately(lane, atan(a));
    case GLSL(Atan2): return unless(lane, a == 0 && b == 0, atan2(a, b));
    case GLSL(Sinh): return approximately(lane, sinh(a));
    case GLSL(Cosh): return approximately(lane, cosh(a));
    case GLSL(Tanh): return approximately(lane, tanh(a));
    case GLSL(Asinh): return approximately(lane, asinh(a));
    case GLSL(Acosh): return unless(lane, a < 1, acosh(a));
    case GLSL(Atanh): return unless(lane, fabs(a) >= 1, atanh(a));
    case GLSL(Pow): return unless(lane, a < 0 || (a == 0 && b <= 0), pow(a, b));
    case GLSL(Exp): return approximately(lane, exp(a));
    case GLSL(Exp2): return approximately(lane, exp2(a));
    case GLSL(Log): return unless(lane, a < 0, log(a));
    case GLSL(Log2): return unless(lane, a < 0, log2(a));
    case GLSL(Sqrt): return unless(lane, a < 0, sqrt(a));
    case GLSL(InverseSqrt): return unless(lane, a < 0, 1 / sqrt(a));
    default: return unless(lane, true, 0);
  }
}

static uint64_t to_integer(Lane *lane, double value, bool is_signed) {
  double whole = trunc(value), limit = ldexp(1, (int)lane->width - is_signed);
  if (whole >= (is_signed ? -limit : 0) && whole < limit) return is_signed ? (uint64_t)(int64_t)whole : (uint64_t)whole;
  lane->undefined = true;
  return 0;
}

/* Rounds once: 64 bits by way of a double would round twice. */
static uint64_t from_integer(const Lane *lane, bool is_signed) {
  int64_t extended = sign_extend(lane->in[0], lane->widths[0]);
  if (lane->width == 32) return eval_float_bits(is_signed ? (float)extended : (float)lane->in[0], 32);
  return eval_float_bits(is_signed ? (double)extended : (double)lane->in[0], lane->width);
}

/* The commonest operations of a shader, which need no detour through doubles. Returns whether it was one. */
static bool compute_singles(uint32_t operation, const Lane *lane, uint32_t *bits) {
  uint32_t words[] = {(uint32_t)lane->in[0], (uint32_t)lane->in[1]};
  float in[2], out;
  memcpy(in, words, sizeof in);
  switch (operation) {
    case OpFAdd: out = in[0] + in[1]; break;
    case OpFSub: out = in[0] - in[1]; break;
    case OpFMul:
    case OpVectorTimesScalar: out = in[0] * in[1]; break;
    default: return false;
  }
  memcpy(bits, &out, sizeof out);
  return !isnan(out); /* hosts differ in its bits */
}

uint64_t eval_float_lane(uint32_t operation, Lane *lane) {
  uint32_t single;
  if (lane->width == 32 && compute_singles(operation, lane, &single)) return single;
  if (operation == OpConvertSToF || operation == OpConvertUToF) return from_integer(lane, operation == OpConvertSToF);
  uint32_t width = lane->widths[0];
  uint64_t sign = (uint64_t)1 << (width - 1);
  double a = eval_float_value(lane->in[0], width), b = eval_float_value(lane->in[1], width);
  bool unordered = isnan(a) || isnan(b);
  switch (operation) {
    case OpFNegate: return lane->in[0] ^ sign;
    case GLSL(FAbs): return lane->in[0] & ~sign;
    case OpConvertFToU: return to_integer(lane, a, false);
    case OpConvertFToS: return to_integer(lane, a, true);
    case OpIsNan: return isnan(a) != 0;
    case OpIsInf: return isinf(a) != 0;
    case OpIsFinite: return isfinite(a) != 0;
    case OpIsNormal: return isfinite(a) && lane->in[0] & infinity_bits(width);
    case OpSignBitSet: return lane->in[0] >= sign;
    case OpOrdered: return !unordered;
    case OpUnordered: return unordered;
    case OpFOrdEqual: return a == b;
    case OpFUnordEqual: return unordered || a == b;
    case OpLessOrGreater:
    case OpFOrdNotEqual: return !unordered && a != b;
    case OpFUnordNotEqual: return a != b;
    case OpFOrdLessThan: return a < b;
    case OpFUnordLessThan: return unordered || a < b;
    case OpFOrdGreaterThan: return a > b;
    case OpFUnordGreaterThan: return unordered || a > b;
    case OpFOrdLessThanEqual: return a <= b;
    case OpFUnordLessThanEqual: return unordered || a <= b;
    case OpFOrdGreaterThanEqual: return a >= b;
    case OpFUnordGreaterThanEqual: return unordered || a >= b;
    default:
      return eval_float_bits(arithmetic(operation, lane, a, b, eval_float_value(lane->in[2], width)), lane->width);
  }
}
