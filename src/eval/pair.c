/* Operations that give a struct of two members. */
#include <math.h>

#include "eval/environment.h"
#include "eval/lanes.h"

bool eval_supports_pair(uint32_t operation) {
  return (operation >= OpIAddCarry && operation <= OpSMulExtended) || operation == GLSL(ModfStruct) ||
         operation == GLSL(FrexpStruct);
}

static EvalOutcome eval_extended(uint32_t operation, const EvalValue *operands, uint32_t count, EvalValue results[2]) {
  EvalType type = results[0].type;
  if (count != 2 || type.kind != EVAL_INT || !eval_same_type(type, operands[1].type) ||
      !eval_same_type(type, results[1].type))
    return EVAL_UNSUPPORTED;
  for (uint32_t i = 0; i < type.rows; i++) {
    uint64_t high, low = eval_extended_lane(operation, operands[0].lanes[i], operands[1].lanes[i], type.width, &high);
    results[0].lanes[i] = low & low_bits(type.width);
    results[1].lanes[i] = high & low_bits(type.width);
  }
  results[0].undefined = results[1].undefined = (operands[0].undefined | operands[1].undefined) & all_lanes(type);
  return EVAL_EXACT;
}

static EvalOutcome eval_split(uint32_t operation, const EvalValue *operand, EvalValue results[2]) {
  EvalType type = results[0].type, second = results[1].type;
  bool is_modf = operation == GLSL(ModfStruct);
  if (type.kind != EVAL_FLOAT ||
      !(is_modf ? eval_same_type(type, second) : second.kind == EVAL_INT && second.rows == type.rows))
    return EVAL_UNSUPPORTED;
  uint32_t undefined = operand->undefined & all_lanes(type);
  for (uint32_t i = 0; i < type.rows; i++) {
    double x = eval_float_value(operand->lanes[i], type.width), whole = 0;
    int exponent = 0;
    if (!is_modf && !isfinite(x)) undefined |= 1u << i;
    double fraction = is_modf ? modf(x, &whole) : isfinite(x) ? frexp(x, &exponent) : x;
    results[0].lanes[i] = eval_float_bits(fraction, type.width);
    results[1].lanes[i] = is_modf ? eval_float_bits(whole, type.width) : (uint64_t)exponent & low_bits(second.width);
  }
  results[0].undefined = results[1].undefined = undefined;
  return EVAL_EXACT;
}

EvalOutcome eval_pair(uint32_t operation, const EvalValue *operands, uint32_t count, EvalValue results[2]) {
  EvalType type = results[0].type;
  if (!eval_supports_pair(operation) || !count || !eval_type_is_sound(type) || !eval_type_is_sound(results[1].type) ||
      type.columns != 1 || !eval_same_type(type, operands[0].type))
    return EVAL_UNSUPPORTED;
  if (operation < OP_GLSL) return eval_extended(operation, operands, count, results);
  if (count != 1) return EVAL_UNSUPPORTED;
  fenv_t callers;
  enter_default_float_environment(&callers);
  EvalOutcome outcome = eval_split(operation, operands, results);
  fesetenv(&callers);
  return outcome;
}
