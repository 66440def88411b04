/* Conversions with an FPRoundingMode or SaturatedConversion. The evaluator rounds floats to nearest and integers toward
 * zero, so its result is at most one step from the right one. */
#include <math.h>

#include "run/machine.h"

static double rounded_to_whole(double value, uint32_t mode) {
  return mode == FPRoundingModeRTE   ? nearbyint(value)
         : mode == FPRoundingModeRTP ? ceil(value)
         : mode == FPRoundingModeRTN ? floor(value)
                                     : trunc(value);
}

static uint64_t largest_integer(uint32_t width, bool is_signed) { return low_bits(width - is_signed); }

/* Returns whether the result is defined. */
static bool float_to_integer(double whole, uint32_t width, bool is_signed, bool saturates, uint64_t *bits) {
  double limit = ldexp(1, (int)width - is_signed);
  uint64_t largest = largest_integer(width, is_signed);
  if (whole >= (is_signed ? -limit : 0) && whole < limit) {
    *bits = is_signed ? (uint64_t)(int64_t)whole : (uint64_t)whole;
    return true;
  }
  *bits = whole > 0 ? largest : whole < 0 && is_signed ? ~largest : 0;
  return saturates;
}

/* The sign of the rounded float's size less the integer's, exactly. */
static int compare_sizes(double size, uint64_t exact) {
  if (size >= 0x1p64) return 1;
  return ((uint64_t)size > exact) - ((uint64_t)size < exact);
}

static uint64_t directed_float(uint32_t operation, uint64_t given, uint32_t given_width, uint64_t nearest,
                               uint32_t width, uint32_t mode) {
  double size = fabs(eval_float_value(nearest, width));
  bool is_negative = nearest >> (width - 1);
  int excess;
  if (operation == OpFConvert) {
    double exact = fabs(eval_float_value(given, given_width));
    excess = (size > exact) - (size < exact);
  } else {
    excess = compare_sizes(size, is_negative ? 0 - (uint64_t)sign_extend(given, given_width) : given);
  }
  bool grows = mode == (is_negative ? FPRoundingModeRTN : FPRoundingModeRTP);
  return grows ? nearest + (excess < 0) : nearest - (excess > 0);
}

void direct_conversion(Machine *machine, Computation *computation) {
  uint32_t id = machine->current->id, mode = decoration_of(machine, id, ABSENT, DecorationFPRoundingMode);
  bool saturates = is_decorated(machine, id, DecorationSaturatedConversion);
  const EvalValue *from = computation->operands;
  EvalValue *to = &computation->result;
  uint32_t operation = computation->operation, width = to->type.width;
  for (uint32_t i = 0; i < to->type.rows; i++) {
    uint64_t given = from->lanes[i], *bits = &to->lanes[i];
    if (operation == OpConvertFToS || operation == OpConvertFToU) {
      double whole = rounded_to_whole(eval_float_value(given, from->type.width), mode);
      bool is_defined = float_to_integer(whole, width, operation == OpConvertFToS, saturates, bits);
      to->undefined = (to->undefined & ~(1u << i)) | (uint32_t)!is_defined << i | from->undefined;
    } else if (operation == OpUConvert && saturates) {
      *bits = MIN(given, low_bits(width));
    } else if (operation == OpSConvert && saturates) {
      int64_t largest = (int64_t)largest_integer(width, true), value = sign_extend(given, from->type.width);
      *bits = (uint64_t)MAX(MIN(value, largest), -largest - 1);
    } else if (mode != ABSENT && mode != FPRoundingModeRTE) {
      require(machine, operation == OpFConvert || operation == OpConvertSToF || operation == OpConvertUToF);
      *bits = directed_float(operation, given, from->type.width, *bits, width, mode);
    }
    *bits &= low_bits(width);
  }
}
