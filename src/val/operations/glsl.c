/* The GLSL.std.450 extended instructions, and AMD's additions to them. */
#include "val/operations/families.h"
#include "val/operations/signature.h"

#define ON_FLOATS \
  { FLOATS, SAME, SAME, SAME }
#define ON_SHORT_FLOATS \
  { FLOATS | BITS(16 | 32), SAME, SAME }
#define ON_INTS \
  { INTS, INTS | SAME_SIZE, INTS | SAME_SIZE, INTS | SAME_SIZE }
#define INTERPOLATE(extra) \
  { FLOATS, ANYTHING, (extra) }

static const Pattern signatures[][4] = {
    [GlslRound] = ON_FLOATS,
    [GlslRoundEven] = ON_FLOATS,
    [GlslTrunc] = ON_FLOATS,
    [GlslFAbs] = ON_FLOATS,
    [GlslFSign] = ON_FLOATS,
    [GlslFloor] = ON_FLOATS,
    [GlslCeil] = ON_FLOATS,
    [GlslFract] = ON_FLOATS,
    [GlslSqrt] = ON_FLOATS,
    [GlslInverseSqrt] = ON_FLOATS,
    [GlslFMin] = ON_FLOATS,
    [GlslFMax] = ON_FLOATS,
    [GlslFClamp] = ON_FLOATS,
    [GlslNMin] = ON_FLOATS,
    [GlslNMax] = ON_FLOATS,
    [GlslNClamp] = ON_FLOATS,
    [GlslFMix] = ON_FLOATS,
    [GlslStep] = ON_FLOATS,
    [GlslSmoothStep] = ON_FLOATS,
    [GlslFma] = ON_FLOATS,
    [GlslNormalize] = ON_FLOATS,
    [GlslFaceForward] = ON_FLOATS,
    [GlslReflect] = ON_FLOATS,
    [GlslRadians] = ON_SHORT_FLOATS,
    [GlslDegrees] = ON_SHORT_FLOATS,
    [GlslSin] = ON_SHORT_FLOATS,
    [GlslCos] = ON_SHORT_FLOATS,
    [GlslTan] = ON_SHORT_FLOATS,
    [GlslAsin] = ON_SHORT_FLOATS,
    [GlslAcos] = ON_SHORT_FLOATS,
    [GlslAtan] = ON_SHORT_FLOATS,
    [GlslSinh] = ON_SHORT_FLOATS,
    [GlslCosh] = ON_SHORT_FLOATS,
    [GlslTanh] = ON_SHORT_FLOATS,
    [GlslAsinh] = ON_SHORT_FLOATS,
    [GlslAcosh] = ON_SHORT_FLOATS,
    [GlslAtanh] = ON_SHORT_FLOATS,
    [GlslAtan2] = ON_SHORT_FLOATS,
    [GlslPow] = ON_SHORT_FLOATS,
    [GlslExp] = ON_SHORT_FLOATS,
    [GlslLog] = ON_SHORT_FLOATS,
    [GlslExp2] = ON_SHORT_FLOATS,
    [GlslLog2] = ON_SHORT_FLOATS,
    [GlslSAbs] = ON_INTS,
    [GlslSSign] = ON_INTS,
    [GlslUMin] = ON_INTS,
    [GlslSMin] = ON_INTS,
    [GlslUMax] = ON_INTS,
    [GlslSMax] = ON_INTS,
    [GlslUClamp] = ON_INTS,
    [GlslSClamp] = ON_INTS,
    [GlslFindILsb] = ON_INTS,
    [GlslFindSMsb] = {INTS | BITS(32), INTS | SAME_SIZE},
    [GlslFindUMsb] = {INTS | BITS(32), INTS | SAME_SIZE},
    [GlslDeterminant] = {FLOAT, FORM_MATRIX | SAME_COMPONENT},
    [GlslMatrixInverse] = {FORM_MATRIX, SAME},
    [GlslModf] = {FLOATS, SAME, POINTER | SAME},
    [GlslModfStruct] = {FORM_STRUCT, FLOATS},
    [GlslFrexp] = {FLOATS, SAME, POINTER},
    [GlslFrexpStruct] = {FORM_STRUCT, FLOATS},
    [GlslLdexp] = {FLOATS, SAME, INTS | SAME_COUNT},
    [GlslPackSnorm4x8] = {I32, F32_VECTOR(4)},
    [GlslPackUnorm4x8] = {I32, F32_VECTOR(4)},
    [GlslPackSnorm2x16] = {I32, F32_VECTOR(2)},
    [GlslPackUnorm2x16] = {I32, F32_VECTOR(2)},
    [GlslPackHalf2x16] = {I32, F32_VECTOR(2)},
    [GlslPackDouble2x32] = {FLOAT | BITS(64), I32_VECTOR(2)},
    [GlslUnpackSnorm4x8] = {F32_VECTOR(4), I32},
    [GlslUnpackUnorm4x8] = {F32_VECTOR(4), I32},
    [GlslUnpackSnorm2x16] = {F32_VECTOR(2), I32},
    [GlslUnpackUnorm2x16] = {F32_VECTOR(2), I32},
    [GlslUnpackHalf2x16] = {F32_VECTOR(2), I32},
    [GlslUnpackDouble2x32] = {I32_VECTOR(2), FLOAT | BITS(64)},
    [GlslLength] = {FLOAT, FLOATS | SAME_COMPONENT},
    [GlslDistance] = {FLOAT, FLOATS | SAME_COMPONENT, FLOATS | SAME_COMPONENT | SAME_COUNT | AS_FIRST},
    [GlslCross] = {VECTOR_OF(3) | OF_FLOAT, SAME, SAME},
    [GlslRefract] = {FLOATS, SAME, SAME, FLOAT},
    [GlslInterpolateAtCentroid] = INTERPOLATE(ANYTHING),
    [GlslInterpolateAtSample] = INTERPOLATE(I32),
    [GlslInterpolateAtOffset] = INTERPOLATE(VECTOR_OF(2) | OF_FLOAT),
};

static Pattern exponent_pattern(const Validator *v) {
  return INTS | BITS(val_has_extension(v, Ext_SPV_AMD_gpu_shader_int16) ? 16 | 32 : 32);
}

static void check_split(Validator *v, const Inst *inst) {
  const Shape *result = result_type(v), *x = operand_type(v, 5), *second = val_member(v, result, 1);
  require_operand(v, 1, result->count == 2 && val_member(v, result, 0) == x,
                  "a struct of two members, the first with the type of x");
  if (inst->words[4] == GlslModfStruct) {
    require_operand(v, 1, second == x, "a struct of two members with the type of x");
  } else {
    val_expect_type(v, second, exponent_pattern(v), "the second member of Result Type");
    require_operand(v, 1, counts_agree(second->count, x->count), "a struct of two members with as many components");
  }
}

static void check_interpolation(Validator *v, const Inst *inst) {
  const char *name = grammar_name(grammar_set_table(SET_GLSL), inst->words[4]);
  Pattern widths = BITS(val_has_extension(v, Ext_SPV_AMD_gpu_shader_half_float) ? 16 | 32 : 32);
  val_require(v, val_has(v, CapabilityInterpolationFunction), NULL, "%s needs the InterpolationFunction capability",
              name);
  val_expect(v, 1, FLOATS | widths);
  if (inst->words[4] == GlslInterpolateAtOffset) val_expect(v, 6, VECTOR_OF(2) | OF_FLOAT | widths);
  /* HLSL front ends pass the loaded value or a local copy, which legalization replaces by the input's pointer. */
  const Inst *load = val_def(v, inst->words[5]);
  if (v->job->options->will_legalize &&
      (load->type == inst->type || val_type_fits(v, operand_type(v, 5), INTO(Function) | INTO(Private) | SAME)))
    return;
  if (load->opcode == OpLoad && val_option(v, SPRY_OPTION_BEFORE_HLSL_LEGALIZATION))
    val_expect_type(v, val_type_of(v, load->words[3]), INTO(Input) | SAME, "what interpolant is loaded from");
  else
    val_expect(v, 5, INTO(Input) | SAME);
  val_require_models(v, MODEL_FRAGMENT, NULL, name);
}

bool val_glsl_keeps_float_type(uint32_t number) {
  static const Pattern any_width[COUNT_OF(signatures[0])] = ON_FLOATS,
                       short_ones[COUNT_OF(signatures[0])] = ON_SHORT_FLOATS;
  return number < COUNT_OF(signatures) && (memcmp(signatures[number], any_width, sizeof any_width) == 0 ||
                                           memcmp(signatures[number], short_ones, sizeof short_ones) == 0);
}

void val_check_glsl(Validator *v, const Inst *inst) {
  INDEXED_SIGNATURE(v, signatures, inst->words[4]);
  switch (inst->words[4]) {
    case GlslDeterminant:
    case GlslMatrixInverse:
      require_operand(v, 5, operand_type(v, 5)->count == operand_type(v, 5)->element->count, "a square matrix");
      break;
    case GlslModfStruct:
    case GlslFrexpStruct: check_split(v, inst); break;
    case GlslFrexp: val_expect(v, 6, POINTER | exponent_pattern(v) | SAME_COUNT); break;
    case GlslInterpolateAtCentroid:
    case GlslInterpolateAtSample:
    case GlslInterpolateAtOffset: check_interpolation(v, inst); break;
    case GlslIMix: val_fail(v, inst, NULL, "IMix is reserved" HINT "use OpSelect");
    default: break;
  }
}

void val_check_amd(Validator *v, const Inst *inst) {
  static const Pattern min_max[][4] = {
      [AmdFMin3AMD] = ON_FLOATS, [AmdUMin3AMD] = ON_INTS, [AmdSMin3AMD] = ON_INTS,
      [AmdFMax3AMD] = ON_FLOATS, [AmdUMax3AMD] = ON_INTS, [AmdSMax3AMD] = ON_INTS,
      [AmdFMid3AMD] = ON_FLOATS, [AmdUMid3AMD] = ON_INTS, [AmdSMid3AMD] = ON_INTS,
  };
  static const Pattern gcn[][2] = {
      [AmdCubeFaceIndexAMD] = {F32, F32_VECTOR(3)},
      [AmdCubeFaceCoordAMD] = {F32_VECTOR(2), F32_VECTOR(3)},
      [AmdTimeAMD] = {INT | BITS(64)},
  };
  static const Pattern ballot[][4] = {
      [AmdSwizzleInvocationsAMD] = {VALUES, SAME, I32_VECTOR(4) | CONSTANT},
      [AmdSwizzleInvocationsMaskedAMD] = {VALUES, SAME, I32_VECTOR(3) | CONSTANT},
      [AmdWriteInvocationAMD] = {VALUES, SAME, SAME, I32},
      [AmdMbcntAMD] = {I32, INT},
  };
  switch (inst->set) {
    case SET_AMD_MINMAX: INDEXED_SIGNATURE(v, min_max, inst->words[4]); break;
    case SET_AMD_GCN: INDEXED_SIGNATURE(v, gcn, inst->words[4]); break;
    case SET_AMD_BALLOT: INDEXED_SIGNATURE(v, ballot, inst->words[4]); break;
    default: SIGNATURE(v, NUMBERS, ANYTHING, I32);
  }
}
