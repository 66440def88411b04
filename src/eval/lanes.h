/* What the evaluator's files share, and what a caller needs that has checked an operation's operands once already. */
#ifndef SPRY_EVAL_LANES_H
#define SPRY_EVAL_LANES_H

#include "base/bits.h"
#include "eval/eval.h"

#define GLSL(name) (OP_GLSL + Glsl##name)

/* One lane of an operation that works per component. */
typedef struct Lane {
  uint64_t in[4];
  uint8_t widths[4];
  uint32_t width; /* of the result */
  bool undefined, approximate;
} Lane;

typedef uint64_t LaneFunction(uint32_t operation, Lane *lane);

/* One of the next two, or NULL if the operation works across lanes. */
LaneFunction *eval_lane_function(uint32_t operation);
uint64_t eval_integer_lane(uint32_t operation, Lane *lane);
uint64_t eval_float_lane(uint32_t operation, Lane *lane);
/* a * b + c, such that rounding it to the width is the only rounding. */
double eval_fused_multiply_add(double a, double b, double c, uint32_t width);
/* Returns the first member of OpIAddCarry, OpISubBorrow or an extended product, and sets the second. */
uint64_t eval_extended_lane(uint32_t operation, uint64_t a, uint64_t b, uint32_t width, uint64_t *high);

/* Operations across lanes. Each checks the shapes of its operands, whose number is right. */
EvalOutcome eval_algebra(uint32_t operation, const EvalValue *operands, uint32_t count, EvalValue *result);
EvalOutcome eval_rearrangement(uint32_t operation, const EvalValue *operands, EvalValue *result);
EvalOutcome eval_integer_dot(uint32_t operation, const EvalValue *operands, uint32_t count, EvalValue *result);

bool eval_type_is_sound(EvalType type);

static inline double float_rounded(double value, uint32_t width) {
  return width == 64 ? value : eval_float_value(eval_float_bits(value, width), width);
}
static inline uint32_t all_lanes(EvalType type) { return (uint32_t)low_bits(eval_lane_count(type)); }
static inline EvalType scalar_of(EvalType type) { return (EvalType){type.kind, type.width, 1, 1}; }

#endif
