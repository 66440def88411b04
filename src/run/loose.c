/* The liberties that an implementation may take with floats, taken at random. An optimizer may take them too, so an
 * output that they move cannot be held to one value. */
#include <math.h>

#include "run/machine.h"

enum {
  REARRANGING =
      FPFastMathModeAllowRecip | FPFastMathModeAllowContract | FPFastMathModeAllowReassoc | FPFastMathModeAllowTransform
};

static bool only_moves_bits(uint32_t operation) {
  return operation == OpBitcast || operation == OpSelect || operation == OpTranspose || operation == OpQuantizeToF16 ||
         operation == OpVectorExtractDynamic || operation == OpVectorInsertDynamic;
}

static uint32_t liberties(const Machine *machine, uint32_t width) {
  uint32_t id = machine->current->id, flags = decoration_of(machine, id, ABSENT, DecorationFPFastMathMode);
  if (flags != ABSENT) return flags & FPFastMathModeFast ? UINT32_MAX : flags;
  flags = machine->float_liberties[width / 32];
  return decoration_of(machine, id, ABSENT, DecorationNoContraction) == ABSENT ? flags : flags & ~(uint32_t)REARRANGING;
}

/* The same operation on doubles, to tell how much was lost by rounding. */
static bool evaluate_wide(uint32_t operation, const EvalValue *operands, uint32_t count, EvalValue *result) {
  EvalValue wide[4];
  for (uint32_t i = 0; i < count; i++) {
    wide[i] = operands[i];
    if (wide[i].type.kind != EVAL_FLOAT) continue;
    for (uint32_t lane = 0; lane < eval_lane_count(wide[i].type); lane++)
      wide[i].lanes[lane] = eval_float_bits(eval_float_value(wide[i].lanes[lane], wide[i].type.width), 64);
    wide[i].type.width = 64;
  }
  result->type.width = 64;
  return eval_in_default_environment(operation, wide, count, result) != EVAL_UNSUPPORTED;
}

/* 0 for a result that needed no rounding: sums of small whole numbers are the same in any order. A double has nothing
 * wider to compare with, and counts as rounded if it uses the lower half of its digits. */
static double rounding_error(uint64_t bits, uint32_t width, uint64_t wide_bits) {
  double value = eval_float_value(bits, width), lost = fabs(value - eval_float_value(wide_bits, 64));
  if (width == 64 ? !(bits & low_bits(26)) : lost == 0) return 0;
  double error = lost + fabs(value - eval_float_value(bits ^ 1, width));
  return isfinite(error) ? error : 0;
}

static bool is_denormal(double value, uint32_t width) {
  return value != 0 && fabs(value) < (width == 16 ? 0x1p-14 : width == 32 ? 0x1p-126 : 0x1p-1022);
}

void loosen(Machine *machine, uint32_t operation, const EvalValue *operands, uint32_t count, EvalOutcome outcome,
            EvalValue *result) {
  if (result->type.kind != EVAL_FLOAT || only_moves_bits(operation)) return;
  uint32_t width = result->type.width, flags = liberties(machine, width);
  EvalValue wide = {result->type};
  bool may_round =
      (flags & REARRANGING || outcome == EVAL_APPROXIMATE) && evaluate_wide(operation, operands, count, &wide);
  uint64_t site = hash_mix(machine->trial.looseness, map_key(1, machine->current->id));
  for (uint32_t lane = 0; lane < eval_lane_count(result->type); lane++) {
    double value = eval_float_value(result->lanes[lane], width);
    if (!isfinite(value)) {
      if (flags & (isnan(value) ? FPFastMathModeNotNaN : FPFastMathModeNotInf)) result->undefined |= 1u << lane;
      continue;
    }
    uint64_t choice = hash_mix(hash_mix(site, result->lanes[lane]), lane) >> 8;
    double error = may_round ? rounding_error(result->lanes[lane], width, wide.lanes[lane]) : 0;
    if (error != 0) value += error * ((double)(choice % 5) - 2);
    if (choice & 8 && !(machine->keeps_denormals & width) && is_denormal(value, width)) value = copysign(0, value);
    if (choice & 16 && flags & FPFastMathModeNSZ && value == 0) value = -value;
    result->lanes[lane] = eval_float_bits(value, width);
  }
}
