/* The table of operations, the check of their operands, and the walk over lanes. */

#include "eval/environment.h"
#include "eval/lanes.h"

typedef enum Family { NOT_EVALUATED, INTEGER_LANES, FLOAT_LANES, ALGEBRA, REARRANGEMENT, INTEGER_DOT } Family;

/* A signature has a letter for the result, then one for each operand:
 *   b i f  bool, integer or float, with as many lanes as the result
 *   R      the result's type        1  the first operand's type
 *   s      the result's scalar      n  an integer scalar
 *   m      a float matrix           ?  checked by the family */
typedef struct Rule {
  uint8_t family;
  char signature[6];
} Rule;

// clang-format off
#define INTEGER(signature) {INTEGER_LANES, signature}
#define FLOAT(signature) {FLOAT_LANES, signature}

static const Rule core_rules[] = {
    [OpSNegate] = INTEGER("iR"), [OpNot] = INTEGER("iR"), [OpBitReverse] = INTEGER("iR"), [OpBitCount] = INTEGER("ii"),
    [OpIAdd] = INTEGER("iRR"), [OpISub] = INTEGER("iRR"), [OpIMul] = INTEGER("iRR"), [OpUDiv] = INTEGER("iRR"),
    [OpSDiv] = INTEGER("iRR"), [OpUMod] = INTEGER("iRR"), [OpSRem] = INTEGER("iRR"), [OpSMod] = INTEGER("iRR"),
    [OpBitwiseOr] = INTEGER("iRR"), [OpBitwiseXor] = INTEGER("iRR"), [OpBitwiseAnd] = INTEGER("iRR"),
    [OpShiftRightLogical] = INTEGER("iRi"), [OpShiftRightArithmetic] = INTEGER("iRi"),
    [OpShiftLeftLogical] = INTEGER("iRi"), [OpBitFieldInsert] = INTEGER("iRRnn"),
    [OpBitFieldSExtract] = INTEGER("iRnn"), [OpBitFieldUExtract] = INTEGER("iRnn"),
    [OpUConvert] = INTEGER("ii"), [OpSConvert] = INTEGER("ii"),
    [OpSatConvertSToU] = INTEGER("ii"), [OpSatConvertUToS] = INTEGER("ii"),
    [OpLogicalNot] = INTEGER("bR"), [OpLogicalOr] = INTEGER("bRR"), [OpLogicalAnd] = INTEGER("bRR"),
    [OpLogicalEqual] = INTEGER("bRR"), [OpLogicalNotEqual] = INTEGER("bRR"),
    [OpIEqual] = INTEGER("bi1"), [OpINotEqual] = INTEGER("bi1"),
    [OpUGreaterThan] = INTEGER("bi1"), [OpSGreaterThan] = INTEGER("bi1"),
    [OpUGreaterThanEqual] = INTEGER("bi1"), [OpSGreaterThanEqual] = INTEGER("bi1"),
    [OpULessThan] = INTEGER("bi1"), [OpSLessThan] = INTEGER("bi1"),
    [OpULessThanEqual] = INTEGER("bi1"), [OpSLessThanEqual] = INTEGER("bi1"),

    [OpConvertFToU] = FLOAT("if"), [OpConvertFToS] = FLOAT("if"), [OpConvertSToF] = FLOAT("fi"),
    [OpConvertUToF] = FLOAT("fi"), [OpFConvert] = FLOAT("ff"), [OpQuantizeToF16] = FLOAT("fR"),
    [OpFNegate] = FLOAT("fR"), [OpFAdd] = FLOAT("fRR"), [OpFSub] = FLOAT("fRR"), [OpFMul] = FLOAT("fRR"),
    [OpFDiv] = FLOAT("fRR"), [OpFRem] = FLOAT("fRR"), [OpFMod] = FLOAT("fRR"),
    [OpVectorTimesScalar] = FLOAT("fRs"), [OpMatrixTimesScalar] = FLOAT("mRs"),
    [OpIsNan] = FLOAT("bf"), [OpIsInf] = FLOAT("bf"), [OpIsFinite] = FLOAT("bf"), [OpIsNormal] = FLOAT("bf"),
    [OpSignBitSet] = FLOAT("bf"), [OpLessOrGreater] = FLOAT("bf1"), [OpOrdered] = FLOAT("bf1"),
    [OpUnordered] = FLOAT("bf1"), [OpFOrdEqual] = FLOAT("bf1"), [OpFUnordEqual] = FLOAT("bf1"),
    [OpFOrdNotEqual] = FLOAT("bf1"), [OpFUnordNotEqual] = FLOAT("bf1"),
    [OpFOrdLessThan] = FLOAT("bf1"), [OpFUnordLessThan] = FLOAT("bf1"),
    [OpFOrdGreaterThan] = FLOAT("bf1"), [OpFUnordGreaterThan] = FLOAT("bf1"),
    [OpFOrdLessThanEqual] = FLOAT("bf1"), [OpFUnordLessThanEqual] = FLOAT("bf1"),
    [OpFOrdGreaterThanEqual] = FLOAT("bf1"), [OpFUnordGreaterThanEqual] = FLOAT("bf1"),

    [OpDot] = {ALGEBRA, "f?1"}, [OpVectorTimesMatrix] = {ALGEBRA, "f??"}, [OpMatrixTimesVector] = {ALGEBRA, "f??"},
    [OpMatrixTimesMatrix] = {ALGEBRA, "m??"}, [OpOuterProduct] = {ALGEBRA, "m??"},

    [OpTranspose] = {REARRANGEMENT, "m?"}, [OpBitcast] = {REARRANGEMENT, "??"}, [OpSelect] = {REARRANGEMENT, "??RR"},
    [OpAny] = {REARRANGEMENT, "b?"}, [OpAll] = {REARRANGEMENT, "b?"},
    [OpVectorExtractDynamic] = {REARRANGEMENT, "??n"}, [OpVectorInsertDynamic] = {REARRANGEMENT, "?Rsn"},
};

static const Rule glsl_rules[] = {
    [GlslSAbs] = INTEGER("iR"), [GlslSSign] = INTEGER("iR"), [GlslUMin] = INTEGER("iRR"), [GlslSMin] = INTEGER("iRR"),
    [GlslUMax] = INTEGER("iRR"), [GlslSMax] = INTEGER("iRR"), [GlslUClamp] = INTEGER("iRRR"),
    [GlslSClamp] = INTEGER("iRRR"), [GlslFindILsb] = INTEGER("iR"), [GlslFindSMsb] = INTEGER("iR"),
    [GlslFindUMsb] = INTEGER("iR"),

    [GlslRound] = FLOAT("fR"), [GlslRoundEven] = FLOAT("fR"), [GlslTrunc] = FLOAT("fR"), [GlslFAbs] = FLOAT("fR"),
    [GlslFSign] = FLOAT("fR"), [GlslFloor] = FLOAT("fR"), [GlslCeil] = FLOAT("fR"), [GlslFract] = FLOAT("fR"),
    [GlslRadians] = FLOAT("fR"), [GlslDegrees] = FLOAT("fR"), [GlslSin] = FLOAT("fR"), [GlslCos] = FLOAT("fR"),
    [GlslTan] = FLOAT("fR"), [GlslAsin] = FLOAT("fR"), [GlslAcos] = FLOAT("fR"), [GlslAtan] = FLOAT("fR"),
    [GlslSinh] = FLOAT("fR"), [GlslCosh] = FLOAT("fR"), [GlslTanh] = FLOAT("fR"), [GlslAsinh] = FLOAT("fR"),
    [GlslAcosh] = FLOAT("fR"), [GlslAtanh] = FLOAT("fR"), [GlslAtan2] = FLOAT("fRR"), [GlslPow] = FLOAT("fRR"),
    [GlslExp] = FLOAT("fR"), [GlslLog] = FLOAT("fR"), [GlslExp2] = FLOAT("fR"), [GlslLog2] = FLOAT("fR"),
    [GlslSqrt] = FLOAT("fR"), [GlslInverseSqrt] = FLOAT("fR"), [GlslFMin] = FLOAT("fRR"), [GlslFMax] = FLOAT("fRR"),
    [GlslNMin] = FLOAT("fRR"), [GlslNMax] = FLOAT("fRR"), [GlslFClamp] = FLOAT("fRRR"), [GlslNClamp] = FLOAT("fRRR"),
    [GlslFMix] = FLOAT("fRRR"), [GlslStep] = FLOAT("fRR"), [GlslSmoothStep] = FLOAT("fRRR"), [GlslFma] = FLOAT("fRRR"),
    [GlslLdexp] = FLOAT("fRi"),

    [GlslDeterminant] = {ALGEBRA, "f?"}, [GlslMatrixInverse] = {ALGEBRA, "mR"}, [GlslLength] = {ALGEBRA, "f?"},
    [GlslDistance] = {ALGEBRA, "f?1"}, [GlslCross] = {ALGEBRA, "fRR"}, [GlslNormalize] = {ALGEBRA, "fR"},
    [GlslFaceForward] = {ALGEBRA, "fRRR"}, [GlslReflect] = {ALGEBRA, "fRR"}, [GlslRefract] = {ALGEBRA, "fRRs"},

    [GlslPackSnorm4x8] = {REARRANGEMENT, "i?"}, [GlslPackUnorm4x8] = {REARRANGEMENT, "i?"},
    [GlslPackSnorm2x16] = {REARRANGEMENT, "i?"}, [GlslPackUnorm2x16] = {REARRANGEMENT, "i?"},
    [GlslPackHalf2x16] = {REARRANGEMENT, "i?"}, [GlslPackDouble2x32] = {REARRANGEMENT, "f?"},
    [GlslUnpackSnorm4x8] = {REARRANGEMENT, "fn"}, [GlslUnpackUnorm4x8] = {REARRANGEMENT, "fn"},
    [GlslUnpackSnorm2x16] = {REARRANGEMENT, "fn"}, [GlslUnpackUnorm2x16] = {REARRANGEMENT, "fn"},
    [GlslUnpackHalf2x16] = {REARRANGEMENT, "fn"}, [GlslUnpackDouble2x32] = {REARRANGEMENT, "i?"},
};

static const Rule no_rule = {NOT_EVALUATED, ""}, fma_rule = FLOAT("fRRR"), dot_rule = {INTEGER_DOT, "i?1"},
                  saturating_dot_rule = {INTEGER_DOT, "i?1R"};
// clang-format on

static const Rule *rule_of(uint32_t operation) {
  if (operation < COUNT_OF(core_rules)) return &core_rules[operation];
  if (operation - OP_GLSL < COUNT_OF(glsl_rules)) return &glsl_rules[operation - OP_GLSL];
  if (operation >= OpSDot && operation <= OpSUDot) return &dot_rule;
  if (operation >= OpSDotAccSat && operation <= OpSUDotAccSat) return &saturating_dot_rule;
  return operation == OpFmaKHR ? &fma_rule : &no_rule;
}

bool eval_supports(uint32_t operation) { return rule_of(operation)->family != NOT_EVALUATED; }

LaneFunction *eval_lane_function(uint32_t operation) {
  Family family = rule_of(operation)->family;
  return family == INTEGER_LANES ? eval_integer_lane : family == FLOAT_LANES ? eval_float_lane : NULL;
}

bool eval_type_is_sound(EvalType type) {
  if (eval_lane_count(type) - 1 >= EVAL_MAX_LANES) return false;
  if (type.kind == EVAL_BOOL) return type.width == 1 && type.columns == 1;
  if (type.kind == EVAL_INT)
    return type.width >= 8 && type.width <= 64 && is_power_of_two(type.width) && type.columns == 1;
  return type.kind == EVAL_FLOAT && (type.width == 16 || type.width == 32 || type.width == 64);
}

static bool fits_letter(char letter, EvalType type, EvalType result, EvalType first) {
  bool lanes_match = type.rows == result.rows && type.columns == 1;
  switch (letter) {
    case 'R': return eval_same_type(type, result);
    case '1': return eval_same_type(type, first);
    case 's': return eval_same_type(type, scalar_of(result));
    case 'b': return type.kind == EVAL_BOOL && lanes_match && eval_type_is_sound(type);
    case 'i': return type.kind == EVAL_INT && lanes_match && eval_type_is_sound(type);
    case 'f': return type.kind == EVAL_FLOAT && lanes_match && eval_type_is_sound(type);
    case 'n': return type.kind == EVAL_INT && type.rows == 1 && eval_type_is_sound(type);
    case 'm': return type.kind == EVAL_FLOAT && type.columns > 1 && eval_type_is_sound(type);
    default: return letter == '?' && eval_type_is_sound(type);
  }
}

static bool fits_signature(const char *signature, const EvalValue *operands, uint32_t count, EvalType result) {
  if (!fits_letter(signature[0], result, result, result)) return false;
  for (uint32_t i = 0; i < count; i++)
    if (!fits_letter(signature[1 + i], operands[i].type, result, operands[0].type)) return false;
  return !signature[1 + count];
}

/* Whether one defined operand settles the result, as zero does in a product. */
static bool absorbs(uint32_t operation, uint64_t value, uint32_t width) {
  if (operation == OpLogicalAnd || operation == OpBitwiseAnd || operation == OpIMul) return value == 0;
  return (operation == OpLogicalOr || operation == OpBitwiseOr) && value == low_bits(width);
}

static EvalOutcome eval_lanes(uint32_t operation, Family family, const EvalValue *operands, uint32_t count,
                              EvalValue *result) {
  Lane lane = {.width = result->type.width};
  for (uint32_t at = 0; at < eval_lane_count(result->type); at++) {
    uint32_t unknown = 0;
    for (uint32_t i = 0; i < count; i++) {
      uint32_t from = eval_lane_count(operands[i].type) == 1 ? 0 : at;
      lane.widths[i] = operands[i].type.width;
      lane.in[i] = operands[i].lanes[from] & low_bits(lane.widths[i]);
      unknown |= (operands[i].undefined >> from & 1) << i;
    }
    lane.undefined = unknown && !(unknown < 3 && absorbs(operation, lane.in[unknown & 1], lane.width));
    uint64_t bits = family == INTEGER_LANES ? eval_integer_lane(operation, &lane) : eval_float_lane(operation, &lane);
    result->lanes[at] = bits & low_bits(lane.width);
    result->undefined |= (uint32_t)lane.undefined << at;
  }
  return lane.approximate ? EVAL_APPROXIMATE : EVAL_EXACT;
}

EvalOutcome eval_in_default_environment(uint32_t operation, const EvalValue *operands, uint32_t count,
                                        EvalValue *result) {
  const Rule *rule = rule_of(operation);
  if (!fits_signature(rule->signature, operands, count, result->type)) return EVAL_UNSUPPORTED;
  result->undefined = 0;
  switch (rule->family) {
    case ALGEBRA: return eval_algebra(operation, operands, count, result);
    case REARRANGEMENT: return eval_rearrangement(operation, operands, result);
    case INTEGER_DOT: return eval_integer_dot(operation, operands, count, result);
    default: return eval_lanes(operation, rule->family, operands, count, result);
  }
}

EvalOutcome eval_operation(uint32_t operation, const EvalValue *operands, uint32_t count, EvalValue *result) {
  Family family = rule_of(operation)->family;
  bool uses_floats = family == FLOAT_LANES || family == ALGEBRA || (family == REARRANGEMENT && operation >= OP_GLSL);
  if (!uses_floats) return eval_in_default_environment(operation, operands, count, result);
  fenv_t callers;
  enter_default_float_environment(&callers);
  EvalOutcome outcome = eval_in_default_environment(operation, operands, count, result);
  fesetenv(&callers);
  return outcome;
}
