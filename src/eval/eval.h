/* What each pure operation computes: the one evaluator of folding, specialization and the interpreter.
 *
 * Floats are IEEE 754 binary16, 32 or 64; a type with another encoding must not be passed. They round to nearest even
 * and keep denormals, so a caller must itself honour FPRoundingMode, RoundingModeRTZ and DenormFlushToZero. */
#ifndef SPRY_EVAL_EVAL_H
#define SPRY_EVAL_EVAL_H

#include "grammar/operation.h"

typedef enum EvalKind { EVAL_BOOL, EVAL_INT, EVAL_FLOAT } EvalKind;

/* A scalar is 1x1, and a vector Nx1. A bool has width 1. */
typedef struct EvalType {
  uint8_t kind, width, rows, columns;
} EvalType;

enum { EVAL_MAX_LANES = 16 };

typedef struct EvalValue {
  EvalType type;
  /* A bit per lane. An undefined lane of a result still holds a value that the operation may give: NaN for the square
   * root of a negative number, 0 for a division by zero. */
  uint32_t undefined;
  uint64_t lanes[EVAL_MAX_LANES]; /* raw bits, zero-extended, column-major */
} EvalValue;

typedef enum EvalOutcome {
  EVAL_UNSUPPORTED, /* an unknown operation, or operands of the wrong number or shape */
  EVAL_EXACT,
  EVAL_APPROXIMATE /* the specification leaves the precision, or the choice between two results, open */
} EvalOutcome;

static inline uint32_t eval_lane_count(EvalType type) { return (uint32_t)type.rows * type.columns; }
static inline bool eval_same_type(EvalType a, EvalType b) { return !memcmp(&a, &b, sizeof a); }

bool eval_supports(uint32_t operation);

/* The caller sets result->type; the result must not be one of the operands. The host's floating-point environment
 * neither matters nor changes. An integer dot product takes scalars as packed 4x8 bits, without the format operand. */
EvalOutcome eval_operation(uint32_t operation, const EvalValue *operands, uint32_t count, EvalValue *result);

/* The same for the operations that give a struct of two members, which eval_supports() leaves out: OpIAddCarry,
 * OpISubBorrow, OpUMulExtended, OpSMulExtended, ModfStruct and FrexpStruct. */
bool eval_supports_pair(uint32_t operation);
EvalOutcome eval_pair(uint32_t operation, const EvalValue *operands, uint32_t count, EvalValue results[2]);

/* A faster eval_operation(), for a caller that has installed FE_DFL_ENV. */
EvalOutcome eval_in_default_environment(uint32_t operation, const EvalValue *operands, uint32_t count,
                                        EvalValue *result);

/* Of two integers of that width. */
uint64_t eval_saturating_sum(uint64_t a, uint64_t b, uint32_t width, bool is_signed);

/* Between a float's bits and its value, in any environment. Every NaN becomes the positive quiet one. */
double eval_float_value(uint64_t bits, uint32_t width);
uint64_t eval_float_bits(double value, uint32_t width);
static inline uint32_t eval_fraction_bits(uint32_t width) { return width == 16 ? 10 : width == 32 ? 23 : 52; }

#endif
