/* Arithmetic, bit, relational, logical and derivative instructions. */
#include "val/operations/families.h"
#include "val/operations/signature.h"

#define COOPERATIVE FORM_COOPERATIVE_MATRIX
#define FLOAT_VECTOR (FORM_VECTOR | OF_FLOAT)
#define FLOAT_MATRIX (FORM_MATRIX | OF_FLOAT)
/* Integer operands may differ from the result in signedness. */
#define ALIKE(pattern) \
  { (pattern), (pattern) | SAME_SIZE, (pattern) | SAME_SIZE }
#define UNIFORM(pattern) \
  { (pattern), SAME, SAME }
#define SHIFT \
  { INTS, INTS | SAME_SIZE, INTS | SAME_COUNT }
#define INT_TEST \
  { BOOLS, INTS | SAME_COUNT, INTS | SAME_SIZE | AS_FIRST }
#define FLOAT_TEST \
  { BOOLS, FLOATS | SAME_COUNT, SAME | AS_FIRST }
#define ROW(opcode) [(opcode)-OpSNegate]

static const Pattern signatures[][5] = {
    ROW(OpSNegate) = ALIKE(INTS | COOPERATIVE),
    ROW(OpFNegate) = UNIFORM(FLOATS | COOPERATIVE),
    ROW(OpIAdd) = ALIKE(INTS | COOPERATIVE),
    ROW(OpFAdd) = UNIFORM(FLOATS | COOPERATIVE),
    ROW(OpISub) = ALIKE(INTS | COOPERATIVE),
    ROW(OpFSub) = UNIFORM(FLOATS | COOPERATIVE),
    ROW(OpIMul) = ALIKE(INTS | COOPERATIVE),
    ROW(OpFMul) = UNIFORM(FLOATS | COOPERATIVE),
    ROW(OpUDiv) = UNIFORM(UINTS | COOPERATIVE),
    ROW(OpSDiv) = ALIKE(INTS | COOPERATIVE),
    ROW(OpFDiv) = UNIFORM(FLOATS | COOPERATIVE),
    ROW(OpUMod) = UNIFORM(UINTS),
    ROW(OpSRem) = ALIKE(INTS),
    ROW(OpSMod) = ALIKE(INTS),
    ROW(OpFRem) = UNIFORM(FLOATS),
    ROW(OpFMod) = UNIFORM(FLOATS),
    ROW(OpVectorTimesScalar) = {FLOAT_VECTOR, SAME, FLOAT | SAME_COMPONENT},
    ROW(OpMatrixTimesScalar) = {FORM_MATRIX | COOPERATIVE, SAME, NUMBER | SAME_COMPONENT},
    ROW(OpVectorTimesMatrix) = {FLOAT_VECTOR, FLOAT_VECTOR | SAME_COMPONENT, FLOAT_MATRIX | SAME_COMPONENT},
    ROW(OpMatrixTimesVector) = {FLOAT_VECTOR, FLOAT_MATRIX, FLOAT_VECTOR | SAME_COMPONENT},
    ROW(OpMatrixTimesMatrix) = {FLOAT_MATRIX, FLOAT_MATRIX, FLOAT_MATRIX | SAME_COMPONENT},
    ROW(OpOuterProduct) = {FLOAT_MATRIX, FLOAT_VECTOR, FLOAT_VECTOR | SAME_COMPONENT},
    ROW(OpDot) = {FLOAT, FLOAT_VECTOR | SAME_COMPONENT, FLOAT_VECTOR | SAME_COMPONENT},
    ROW(OpIAddCarry) = {FORM_STRUCT},
    ROW(OpISubBorrow) = {FORM_STRUCT},
    ROW(OpUMulExtended) = {FORM_STRUCT},
    ROW(OpSMulExtended) = {FORM_STRUCT},

    ROW(OpAny) = {BOOL, FORM_VECTOR | OF_BOOL},
    ROW(OpAll) = {BOOL, FORM_VECTOR | OF_BOOL},
    ROW(OpIsNan) = FLOAT_TEST,
    ROW(OpIsInf) = FLOAT_TEST,
    ROW(OpIsFinite) = FLOAT_TEST,
    ROW(OpIsNormal) = FLOAT_TEST,
    ROW(OpSignBitSet) = FLOAT_TEST,
    ROW(OpLessOrGreater) = FLOAT_TEST,
    ROW(OpOrdered) = FLOAT_TEST,
    ROW(OpUnordered) = FLOAT_TEST,
    ROW(OpLogicalEqual) = UNIFORM(BOOLS),
    ROW(OpLogicalNotEqual) = UNIFORM(BOOLS),
    ROW(OpLogicalOr) = UNIFORM(BOOLS),
    ROW(OpLogicalAnd) = UNIFORM(BOOLS),
    ROW(OpLogicalNot) = UNIFORM(BOOLS),
    ROW(OpSelect) = {ANYTHING, BOOLS, SAME, SAME},
    ROW(OpIEqual) = INT_TEST,
    ROW(OpINotEqual) = INT_TEST,
    ROW(OpUGreaterThan) = INT_TEST,
    ROW(OpSGreaterThan) = INT_TEST,
    ROW(OpUGreaterThanEqual) = INT_TEST,
    ROW(OpSGreaterThanEqual) = INT_TEST,
    ROW(OpULessThan) = INT_TEST,
    ROW(OpSLessThan) = INT_TEST,
    ROW(OpULessThanEqual) = INT_TEST,
    ROW(OpSLessThanEqual) = INT_TEST,
    ROW(OpFOrdEqual) = FLOAT_TEST,
    ROW(OpFUnordEqual) = FLOAT_TEST,
    ROW(OpFOrdNotEqual) = FLOAT_TEST,
    ROW(OpFUnordNotEqual) = FLOAT_TEST,
    ROW(OpFOrdLessThan) = FLOAT_TEST,
    ROW(OpFUnordLessThan) = FLOAT_TEST,
    ROW(OpFOrdGreaterThan) = FLOAT_TEST,
    ROW(OpFUnordGreaterThan) = FLOAT_TEST,
    ROW(OpFOrdLessThanEqual) = FLOAT_TEST,
    ROW(OpFUnordLessThanEqual) = FLOAT_TEST,
    ROW(OpFOrdGreaterThanEqual) = FLOAT_TEST,
    ROW(OpFUnordGreaterThanEqual) = FLOAT_TEST,

    ROW(OpShiftRightLogical) = SHIFT,
    ROW(OpShiftRightArithmetic) = SHIFT,
    ROW(OpShiftLeftLogical) = SHIFT,
    ROW(OpBitwiseOr) = ALIKE(INTS),
    ROW(OpBitwiseXor) = ALIKE(INTS),
    ROW(OpBitwiseAnd) = ALIKE(INTS),
    ROW(OpNot) = ALIKE(INTS),
    ROW(OpBitFieldInsert) = {INTS, SAME, SAME, INT, INT},
    ROW(OpBitFieldSExtract) = {INTS, SAME, INT, INT},
    ROW(OpBitFieldUExtract) = {INTS, SAME, INT, INT},
    ROW(OpBitReverse) = {INTS, SAME},
    ROW(OpBitCount) = {INTS, INTS | SAME_COUNT},

    ROW(OpDPdx) = UNIFORM(FLOATS),
    ROW(OpDPdy) = UNIFORM(FLOATS),
    ROW(OpFwidth) = UNIFORM(FLOATS),
    ROW(OpDPdxFine) = UNIFORM(FLOATS),
    ROW(OpDPdyFine) = UNIFORM(FLOATS),
    ROW(OpFwidthFine) = UNIFORM(FLOATS),
    ROW(OpDPdxCoarse) = UNIFORM(FLOATS),
    ROW(OpDPdyCoarse) = UNIFORM(FLOATS),
    ROW(OpFwidthCoarse) = UNIFORM(FLOATS),
};

static void require_count(Validator *v, uint32_t a, const char *a_name, uint32_t b, const char *b_name) {
  val_require(v, counts_agree(a, b), NULL, "%s: the %s (%u) must equal the %s (%u)", opcode_name(v->inst->opcode),
              a_name, a, b_name, b);
}

static void check_product(Validator *v, const Inst *inst) {
  const Shape *result = result_type(v), *left = operand_type(v, 3), *right = operand_type(v, 4);
  switch (inst->opcode) {
    case OpVectorTimesMatrix:
      require_count(v, left->count, "size of Vector", right->element->count, "rows of Matrix");
      require_count(v, result->count, "size of Result Type", right->count, "columns of Matrix");
      break;
    case OpMatrixTimesVector:
      require_type(v, 1, left->element, "the column type of Matrix");
      require_count(v, right->count, "size of Vector", left->count, "columns of Matrix");
      break;
    case OpMatrixTimesMatrix:
      require_operand(v, 3, left->element == result->element, "a matrix with the column type of Result Type");
      require_count(v, result->count, "columns of Result Type", right->count, "columns of RightMatrix");
      require_count(v, left->count, "columns of LeftMatrix", right->element->count, "rows of RightMatrix");
      break;
    case OpOuterProduct:
      require_type(v, 3, result->element, "the column type of Result Type");
      require_count(v, right->count, "size of Vector 2", result->count, "columns of Result Type");
      break;
    default:
      require_count(v, left->count, "size of Vector 1", right->count, "size of Vector 2");
      val_require(v, !(result->holds & HOLDS_BFLOAT16) || val_has(v, CapabilityBFloat16DotProductKHR), NULL,
                  "OpDot on BFloat16 values needs the BFloat16DotProductKHR capability");
  }
}

/* Types that are sized by different constants may turn out to be the same. */
static void check_cooperative(Validator *v, uint32_t opcode, const Pattern *signature) {
  const Shape *result = result_type(v);
  Pattern operand = signature[1] == SAME ? result->form | SAME_COUNT | SAME_COMPONENT : signature[1];
  SIGNATURE(v, signature[0], operand, operand);
  require_operand(v, 1, result->opcode != OpTypeCooperativeMatrixNV || (opcode != OpIMul && opcode != OpFMul),
                  "a scalar, a vector or a KHR cooperative matrix");
}

static void check_two_part_result(Validator *v, const Inst *inst) {
  const Shape *result = result_type(v), *member = val_member(v, result, 0);
  require_operand(v, 1, result->count == 2 && val_member(v, result, 1) == member,
                  "a struct of two members of one type");
  val_expect_type(v, member, inst->opcode == OpSMulExtended ? INTS : UINTS, "each member of Result Type");
  require_type(v, 3, member, "like the members of Result Type");
  require_type(v, 4, member, "like the members of Result Type");
}

static void check_select(Validator *v) {
  const Shape *result = result_type(v), *condition = operand_type(v, 3);
  if (result->form == FORM_POINTER) {
    val_require(v, v->addressing_model != AddressingModelLogical || val_has(v, CapabilityVariablePointersStorageBuffer),
                NULL,
                "selecting between pointers needs the VariablePointers or VariablePointersStorageBuffer capability");
  } else if (result->opcode == OpTypeImage || result->opcode == OpTypeSampler || result->opcode == OpTypeSampledImage) {
    val_require(v, val_has(v, CapabilityBindlessTextureNV) || v->job->options->will_legalize, NULL,
                "selecting between images or samplers needs the BindlessTextureNV capability");
  } else if (!(result->form & FORM_SCALAR_OR_VECTOR)) {
    require_operand(v, 1, v->version >= 0x14, "a scalar, vector or pointer before SPIR-V 1.4");
    val_expect(v, 1, FORM_SCALAR_OR_VECTOR | FORM_MATRIX | FORM_ARRAY | FORM_STRUCT | FORM_POINTER);
  }
  if (condition->form == FORM_VECTOR)
    require_operand(v, 3, result->form == FORM_VECTOR && counts_agree(condition->count, result->count),
                    "a scalar, or a vector with as many components as Result Type");
  else
    require_operand(v, 3, result->form != FORM_VECTOR || result->count < 2 || v->version >= 0x14,
                    "a vector like Result Type before SPIR-V 1.4");
}

static bool lacks_derivative_group(const Validator *v, const EntryPoint *entry) {
  (void)v;
  return entry->model != MODEL_FRAGMENT && !val_mode(entry, ExecutionModeDerivativeGroupQuadsKHR) &&
         !val_mode(entry, ExecutionModeDerivativeGroupLinearKHR);
}

void val_require_derivatives(Validator *v) {
  if (!v->function || !(v->function->models & ~(uint32_t)MODEL_FRAGMENT)) return;
  val_require_models(v, MODEL_FRAGMENT | MODEL_GL_COMPUTE | MODEL_MESH_EXT | MODEL_TASK_EXT, NULL, NULL);
  const EntryPoint *entry = val_find_entry(v, v->function, lacks_derivative_group);
  val_require(v, !entry, NULL,
              "%s takes derivatives, so the entry point %s needs the DerivativeGroupQuadsKHR or "
              "DerivativeGroupLinearKHR execution mode",
              opcode_name(v->inst->opcode), val_name(v, entry->function->inst->id));
}

static bool is_between(uint32_t opcode, uint32_t first, uint32_t last) { return opcode >= first && opcode <= last; }

void val_check_arithmetic(Validator *v, const Inst *inst) {
  uint32_t opcode = inst->opcode;
  if (UNLIKELY(opcode <= OpFDiv && result_type(v)->holds & (HOLDS_COOPERATIVE_MATRIX | HOLDS_VECTOR_ID))) {
    check_cooperative(v, opcode, signatures[opcode - OpSNegate]);
    return;
  }
  INDEXED_SIGNATURE(v, signatures, opcode - OpSNegate);
  if (opcode < OpVectorTimesMatrix) return;
  if (opcode <= OpDot) {
    check_product(v, inst);
  } else if (opcode <= OpSMulExtended) {
    check_two_part_result(v, inst);
  } else if (opcode == OpSelect) {
    check_select(v);
  } else if (is_between(opcode, OpBitFieldInsert, OpBitCount)) {
    val_require(v,
                !v->vulkan || operand_type(v, 3)->width == 32 || val_option(v, SPRY_OPTION_ALLOW_VULKAN_32_BIT_BITWISE),
                RUNTIME("None-10824"),
                "in Vulkan, the Base of %s must have 32-bit components" HINT
                "with the maintenance9 feature, pass --allow-vulkan-32-bit-bitwise",
                opcode_name(opcode));
  } else if (opcode >= OpDPdx) {
    val_expect(v, 1, FLOATS | BITS(val_has_extension(v, Ext_SPV_AMD_gpu_shader_half_float) ? 16 | 32 : 32));
    val_require_derivatives(v);
  }
}

/* ---- Extensions ---- */

#define HALF_PAIR (VECTOR_OF(2) | OF_FLOAT | BITS(16))
#define BYTE_FLOATS (VECTOR_OF(4) | OF_FLOAT | BITS(8))

static const Pattern extension_signatures[][6] = {
    {OpFmaKHR, FLOATS, SAME, SAME, SAME},
    {OpSDot, INT, INTS, INTS | SAME_SIZE | AS_FIRST},
    {OpUDot, UINT, INTS, SAME | AS_FIRST},
    {OpSUDot, INT, INTS, INTS | SAME_SIZE | AS_FIRST},
    {OpSDotAccSat, INT, INTS, INTS | SAME_SIZE | AS_FIRST, SAME},
    {OpUDotAccSat, UINT, INTS, SAME | AS_FIRST, SAME},
    {OpSUDotAccSat, INT, INTS, INTS | SAME_SIZE | AS_FIRST, SAME},
    {OpFDot2MixAcc32VALVE, F32, HALF_PAIR, SAME | AS_FIRST, SAME},
    {OpFDot2MixAcc16VALVE, FLOAT | BITS(16), HALF_PAIR | SAME_COMPONENT, SAME | AS_FIRST, SAME},
    {OpFDot4MixAcc32VALVE, F32, BYTE_FLOATS, BYTE_FLOATS, SAME},
    {OpArithmeticFenceEXT, FLOATS, SAME},
    {OpBitwiseFunctionINTEL, INTS, SAME, SAME, SAME, I32 | CONSTANT},
    {OpUCountLeadingZerosINTEL, UINTS | BITS(32), SAME},
    {OpUCountTrailingZerosINTEL, UINTS | BITS(32), SAME},
    {OpAbsISubINTEL, UINTS, INTS | SAME_SIZE, INTS | SAME_SIZE},
    {OpAbsUSubINTEL, UINTS, SAME, SAME},
    {OpIAddSatINTEL, INTS, SAME, SAME},
    {OpUAddSatINTEL, UINTS, SAME, SAME},
    {OpIAverageINTEL, INTS, SAME, SAME},
    {OpUAverageINTEL, UINTS, SAME, SAME},
    {OpIAverageRoundedINTEL, INTS, SAME, SAME},
    {OpUAverageRoundedINTEL, UINTS, SAME, SAME},
    {OpISubSatINTEL, INTS, SAME, SAME},
    {OpUSubSatINTEL, UINTS, SAME, SAME},
    {OpIMul32x16INTEL, INTS | BITS(32), SAME, SAME},
    {OpUMul32x16INTEL, UINTS | BITS(32), SAME, SAME},
};

static void require_input_capability(Validator *v, uint32_t capability) {
  val_require(v, val_has(v, capability), NULL, "%s on %s needs the %s capability", opcode_name(v->inst->opcode),
              val_name(v, operand_type(v, 3)->id), grammar_name(KindCapability, capability));
}

static void check_integer_dot(Validator *v, const Inst *inst) {
  const Shape *input = operand_type(v, 3);
  bool accumulates = inst->opcode >= OpSDotAccSat, packed = input->form == FORM_SCALAR;
  require_operand(v, 4, operand_type(v, 4)->form == input->form, "a vector if and only if Vector 1 is");
  if (packed) {
    val_expect(v, 3, I32);
    val_require(v, inst->word_count > 5 + accumulates, NULL, "%s on scalars needs a Packed Vector Format",
                opcode_name(inst->opcode));
    require_input_capability(v, CapabilityDotProductInput4x8BitPacked);
  } else {
    if (inst->opcode != OpSDot && inst->opcode != OpSDotAccSat) val_expect(v, 4, FORM_VECTOR | OF_UINT);
    if (!val_has(v, CapabilityDotProductInputAll))
      require_input_capability(
          v, input->count == 4 && input->width == 8 ? CapabilityDotProductInput4x8Bit : CapabilityDotProductInputAll);
  }
  require_operand(v, 1, result_type(v)->width >= (packed ? 8 : input->width),
                  "at least as wide as the components of the vectors");
}

bool val_check_arithmetic_extension(Validator *v, const Inst *inst) {
  if (!LISTED_SIGNATURE(v, extension_signatures)) return false;
  uint32_t opcode = inst->opcode;
  if (is_between(opcode, OpSDot, OpSUDotAccSat)) {
    check_integer_dot(v, inst);
  } else if (opcode == OpFDot4MixAcc32VALVE) {
    for (uint32_t word = 3; word <= 4; word++)
      require_operand(v, word, operand_type(v, word)->holds & HOLDS_FLOAT8, "made of Float8E4M3EXT or Float8E5M2EXT");
  } else if (opcode == OpFDot2MixAcc32VALVE || opcode == OpFDot2MixAcc16VALVE) {
    require_input_capability(v, operand_type(v, 3)->holds & HOLDS_BFLOAT16 ? CapabilityDotProductBFloat16AccVALVE
                                : opcode == OpFDot2MixAcc32VALVE           ? CapabilityDotProductFloat16AccFloat32VALVE
                                                                 : CapabilityDotProductFloat16AccFloat16VALVE);
  }
  return true;
}
