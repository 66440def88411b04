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

/* Whether the result is one of the operands, but for its sign, or a whole number near one. A conversion rounds, but is
 * there to do so: no other order of evaluation makes up for leaving it out. */
static bool never_rounds(uint32_t operation) {
  return operation == OpFNegate || operation == OpFConvert || (operation >= GLSL(Round) && operation <= GLSL(Ceil)) ||
         (operation >= GLSL(FMin) && operation <= GLSL(FClamp)) || operation >= GLSL(NMin);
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

/* Sums and products of numbers that leave the lower half of their digits unused are the same in any order. */
static double last_digit_if_used(uint64_t bits, uint32_t width) {
  if (!(bits & low_bits(width == 16 ? 3 : width == 32 ? 11 : 26))) return 0;
  return fabs(eval_float_value(bits, width) - eval_float_value(bits ^ 1, width));
}

/* How far another order of evaluation might move one lane. A sum may cancel the digits that another order loses. */
static double rounding_error(uint32_t operation, const EvalValue *operands, const EvalValue *result,
                             const EvalValue *wide, uint32_t lane) {
  uint32_t width = result->type.width;
  uint64_t bits = result->lanes[lane];
  double lost = fabs(eval_float_value(bits, width) - eval_float_value(wide->lanes[lane], 64));
  double error = lost + last_digit_if_used(lost != 0 ? bits | 1 : bits, width);
  for (uint32_t i = 0; i < 2 && (operation == OpFAdd || operation == OpFSub); i++)
    error = MAX(error, last_digit_if_used(operands[i].lanes[lane], width));
  return isfinite(error) ? error : 0;
}

static bool is_denormal(double value, uint32_t width) {
  return value != 0 && fabs(value) < (width == 16 ? 0x1p-14 : width == 32 ? 0x1p-126 : 0x1p-1022);
}

static bool are_finite(const EvalValue *operands, uint32_t count) {
  for (const EvalValue *each = operands; each < operands + count; each++)
    for (uint32_t lane = 0; each->type.kind == EVAL_FLOAT && lane < eval_lane_count(each->type); lane++)
      if (!isfinite(eval_float_value(each->lanes[lane], each->type.width))) return false;
  return true;
}

/* Whether a result is too large or too small for its type. Doubles have no wider type to tell the latter by. */
static bool leaves_range(double value, double wide, uint32_t width) {
  if (width == 64) return !isfinite(value);
  return isfinite(wide) && (!isfinite(value) || is_denormal(wide, width));
}

/* Chance seldom gives a whole chain of zeros one sign, as a pass may. So two of the rounds do. */
static double loose_zero(uint32_t round, uint64_t choice) {
  return (round <= 2 ? round == 2 : choice & 16) ? -0.0 : 0.0;
}

void loosen_result(Machine *machine, uint32_t operation, const EvalValue *operands, uint32_t count, EvalOutcome outcome,
                   EvalValue *result) {
  if (result->type.kind != EVAL_FLOAT || only_moves_bits(operation)) return;
  uint32_t width = result->type.width, flags = liberties(machine, width);
  EvalValue wide = {result->type};
  bool may_round = !never_rounds(operation) && (flags & REARRANGING || outcome == EVAL_APPROXIMATE) &&
                   evaluate_wide(operation, operands, count, &wide);
  uint64_t site = hash_mix(machine->trial.looseness, map_key(1, machine->current->id));
  for (uint32_t lane = 0; lane < eval_lane_count(result->type); lane++) {
    double value = eval_float_value(result->lanes[lane], width);
    if (may_round && !machine->trial.is_reference && machine->trial.looseness % 2 &&
        leaves_range(value, eval_float_value(wide.lanes[lane], 64), width) && are_finite(operands, count)) {
      machine->outcome.left_range = true;
      result->undefined |= 1u << lane;
    }
    if (!isfinite(value)) {
      if (flags & (isnan(value) ? FPFastMathModeNotNaN : FPFastMathModeNotInf)) result->undefined |= 1u << lane;
      continue;
    }
    uint64_t choice = hash_mix(hash_mix(site, result->lanes[lane]), lane) >> 8;
    double error = may_round ? rounding_error(operation, operands, result, &wide, lane) : 0;
    if (error != 0) value += error * ((double)(choice % 5) - 2);
    if (choice & 8 && !(machine->keeps_denormals & width) && is_denormal(value, width)) value = copysign(0, value);
    if (flags & FPFastMathModeNSZ && value == 0) value = loose_zero(machine->trial.looseness, choice);
    result->lanes[lane] = eval_float_bits(value, width);
  }
}
