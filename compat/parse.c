/* spvBinaryParse, and what describes its operands. */
#include <stdlib.h>
#include <string.h>

#include "compat.h"

enum { MAGIC = 0x07230203, HEADER_WORDS = 5, OP_TYPE_INT = 21, KIND_CACHE_SIZE = 64 };

/* By the name that spry_parse gives each kind. A mask is what spvOperandIsConcreteMask counts as one. */
static const struct {
  char name[40];
  spv_operand_type_t type;
  bool mask;
} operand_kinds[] = {
    {"IdResult", SPV_OPERAND_TYPE_RESULT_ID},
    {"IdResultType", SPV_OPERAND_TYPE_TYPE_ID},
    {"IdMemorySemantics", SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID},
    {"IdScope", SPV_OPERAND_TYPE_SCOPE_ID},
    {"IdRef", SPV_OPERAND_TYPE_ID},
    {"LiteralInteger", SPV_OPERAND_TYPE_LITERAL_INTEGER},
    {"LiteralString", SPV_OPERAND_TYPE_LITERAL_STRING},
    {"LiteralFloat", SPV_OPERAND_TYPE_LITERAL_FLOAT},
    {"LiteralContextDependentNumber", SPV_OPERAND_TYPE_TYPED_LITERAL_NUMBER},
    {"LiteralExtInstInteger", SPV_OPERAND_TYPE_EXTENSION_INSTRUCTION_NUMBER},
    {"LiteralSpecConstantOpInteger", SPV_OPERAND_TYPE_SPEC_CONSTANT_OP_NUMBER},
    {"ImageOperands", SPV_OPERAND_TYPE_IMAGE, true},
    {"FPFastMathMode", SPV_OPERAND_TYPE_FP_FAST_MATH_MODE, true},
    {"SelectionControl", SPV_OPERAND_TYPE_SELECTION_CONTROL, true},
    {"LoopControl", SPV_OPERAND_TYPE_LOOP_CONTROL, true},
    {"FunctionControl", SPV_OPERAND_TYPE_FUNCTION_CONTROL, true},
    {"MemoryAccess", SPV_OPERAND_TYPE_MEMORY_ACCESS, true},
    {"KernelProfilingInfo", SPV_OPERAND_TYPE_KERNEL_PROFILING_INFO},
    {"RayFlags", SPV_OPERAND_TYPE_RAY_FLAGS},
    {"FragmentShadingRate", SPV_OPERAND_TYPE_FRAGMENT_SHADING_RATE, true},
    {"RawAccessChainOperands", SPV_OPERAND_TYPE_RAW_ACCESS_CHAIN_OPERANDS, true},
    {"CooperativeMatrixOperands", SPV_OPERAND_TYPE_COOPERATIVE_MATRIX_OPERANDS, true},
    {"CooperativeMatrixReduce", SPV_OPERAND_TYPE_COOPERATIVE_MATRIX_REDUCE, true},
    {"TensorAddressingOperands", SPV_OPERAND_TYPE_TENSOR_ADDRESSING_OPERANDS, true},
    {"MatrixMultiplyAccumulateOperands", SPV_OPERAND_TYPE_MATRIX_MULTIPLY_ACCUMULATE_OPERANDS, true},
    {"TensorOperands", SPV_OPERAND_TYPE_TENSOR_OPERANDS, true},
    {"OldDebugInfoFlags", SPV_OPERAND_TYPE_DEBUG_INFO_FLAGS, true},
    {"OpenClDebugInfoFlags", SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_INFO_FLAGS, true},
    {"ShaderDebugInfoFlags", SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_INFO_FLAGS},
    {"ShaderBuildIdentifierFlags", SPV_OPERAND_TYPE_SHDEBUG100_BUILD_IDENTIFIER_FLAGS},
    {"ClspvKernelPropertyFlags", SPV_OPERAND_TYPE_KERNEL_PROPERTY_FLAGS},
    {"SourceLanguage", SPV_OPERAND_TYPE_SOURCE_LANGUAGE},
    {"ExecutionModel", SPV_OPERAND_TYPE_EXECUTION_MODEL},
    {"AddressingModel", SPV_OPERAND_TYPE_ADDRESSING_MODEL},
    {"MemoryModel", SPV_OPERAND_TYPE_MEMORY_MODEL},
    {"ExecutionMode", SPV_OPERAND_TYPE_EXECUTION_MODE},
    {"StorageClass", SPV_OPERAND_TYPE_STORAGE_CLASS},
    {"Dim", SPV_OPERAND_TYPE_DIMENSIONALITY},
    {"SamplerAddressingMode", SPV_OPERAND_TYPE_SAMPLER_ADDRESSING_MODE},
    {"SamplerFilterMode", SPV_OPERAND_TYPE_SAMPLER_FILTER_MODE},
    {"ImageFormat", SPV_OPERAND_TYPE_SAMPLER_IMAGE_FORMAT},
    {"ImageChannelOrder", SPV_OPERAND_TYPE_IMAGE_CHANNEL_ORDER},
    {"ImageChannelDataType", SPV_OPERAND_TYPE_IMAGE_CHANNEL_DATA_TYPE},
    {"FPRoundingMode", SPV_OPERAND_TYPE_FP_ROUNDING_MODE},
    {"FPDenormMode", SPV_OPERAND_TYPE_FPDENORM_MODE},
    {"QuantizationModes", SPV_OPERAND_TYPE_QUANTIZATION_MODES},
    {"FPOperationMode", SPV_OPERAND_TYPE_FPOPERATION_MODE},
    {"OverflowModes", SPV_OPERAND_TYPE_OVERFLOW_MODES},
    {"LinkageType", SPV_OPERAND_TYPE_LINKAGE_TYPE},
    {"AccessQualifier", SPV_OPERAND_TYPE_ACCESS_QUALIFIER},
    {"HostAccessQualifier", SPV_OPERAND_TYPE_HOST_ACCESS_QUALIFIER},
    {"FunctionParameterAttribute", SPV_OPERAND_TYPE_FUNCTION_PARAMETER_ATTRIBUTE},
    {"Decoration", SPV_OPERAND_TYPE_DECORATION},
    {"BuiltIn", SPV_OPERAND_TYPE_BUILT_IN},
    {"GroupOperation", SPV_OPERAND_TYPE_GROUP_OPERATION},
    {"KernelEnqueueFlags", SPV_OPERAND_TYPE_KERNEL_ENQ_FLAGS},
    {"Capability", SPV_OPERAND_TYPE_CAPABILITY},
    {"RayQueryIntersection", SPV_OPERAND_TYPE_RAY_QUERY_INTERSECTION},
    {"RayQueryCommittedIntersectionType", SPV_OPERAND_TYPE_RAY_QUERY_COMMITTED_INTERSECTION_TYPE},
    {"RayQueryCandidateIntersectionType", SPV_OPERAND_TYPE_RAY_QUERY_CANDIDATE_INTERSECTION_TYPE},
    {"PackedVectorFormat", SPV_OPERAND_TYPE_PACKED_VECTOR_FORMAT},
    {"CooperativeMatrixLayout", SPV_OPERAND_TYPE_COOPERATIVE_MATRIX_LAYOUT},
    {"CooperativeMatrixUse", SPV_OPERAND_TYPE_COOPERATIVE_MATRIX_USE},
    {"TensorClampMode", SPV_OPERAND_TYPE_TENSOR_CLAMP_MODE},
    {"InitializationModeQualifier", SPV_OPERAND_TYPE_INITIALIZATION_MODE_QUALIFIER},
    {"LoadCacheControl", SPV_OPERAND_TYPE_LOAD_CACHE_CONTROL},
    {"StoreCacheControl", SPV_OPERAND_TYPE_STORE_CACHE_CONTROL},
    {"NamedMaximumNumberOfRegisters", SPV_OPERAND_TYPE_NAMED_MAXIMUM_NUMBER_OF_REGISTERS},
    {"FPEncoding", SPV_OPERAND_TYPE_FPENCODING},
    {"CooperativeVectorMatrixLayout", SPV_OPERAND_TYPE_COOPERATIVE_VECTOR_MATRIX_LAYOUT},
    {"ComponentType", SPV_OPERAND_TYPE_COMPONENT_TYPE},
    {"GatherModes", SPV_OPERAND_TYPE_GATHER_MODES},
    {"OldDebugBaseTypeAttributeEncoding", SPV_OPERAND_TYPE_DEBUG_BASE_TYPE_ATTRIBUTE_ENCODING},
    {"OldDebugCompositeType", SPV_OPERAND_TYPE_DEBUG_COMPOSITE_TYPE},
    {"OldDebugTypeQualifier", SPV_OPERAND_TYPE_DEBUG_TYPE_QUALIFIER},
    {"OldDebugOperation", SPV_OPERAND_TYPE_DEBUG_OPERATION},
    {"OpenClDebugBaseTypeAttributeEncoding", SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_BASE_TYPE_ATTRIBUTE_ENCODING},
    {"OpenClDebugCompositeType", SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_COMPOSITE_TYPE},
    {"OpenClDebugTypeQualifier", SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_TYPE_QUALIFIER},
    {"OpenClDebugOperation", SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_OPERATION},
    {"OpenClDebugImportedEntity", SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_IMPORTED_ENTITY},
    {"ShaderDebugBaseTypeAttributeEncoding", SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_BASE_TYPE_ATTRIBUTE_ENCODING},
    {"ShaderDebugCompositeType", SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_COMPOSITE_TYPE},
    {"ShaderDebugTypeQualifier", SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_TYPE_QUALIFIER},
    {"ShaderDebugOperation", SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_OPERATION},
    {"ShaderDebugImportedEntity", SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_IMPORTED_ENTITY},
};

/* By how the name of the import starts; the first match counts. */
static const struct {
  char prefix[48];
  spv_ext_inst_type_t type;
} instruction_sets[] = {
    {"GLSL.std.450", SPV_EXT_INST_TYPE_GLSL_STD_450},
    {"OpenCL.std", SPV_EXT_INST_TYPE_OPENCL_STD},
    {"SPV_AMD_shader_explicit_vertex_parameter", SPV_EXT_INST_TYPE_SPV_AMD_SHADER_EXPLICIT_VERTEX_PARAMETER},
    {"SPV_AMD_shader_trinary_minmax", SPV_EXT_INST_TYPE_SPV_AMD_SHADER_TRINARY_MINMAX},
    {"SPV_AMD_gcn_shader", SPV_EXT_INST_TYPE_SPV_AMD_GCN_SHADER},
    {"SPV_AMD_shader_ballot", SPV_EXT_INST_TYPE_SPV_AMD_SHADER_BALLOT},
    {"DebugInfo", SPV_EXT_INST_TYPE_DEBUGINFO},
    {"OpenCL.DebugInfo.100", SPV_EXT_INST_TYPE_OPENCL_DEBUGINFO_100},
    {"TOSA.", SPV_EXT_INST_TYPE_TOSA_001000_1},
    {"Arm.MotionEngine.", SPV_EXT_INST_TYPE_ARM_MOTION_ENGINE_100},
    {"Arm.ExperimentalMLOperations", SPV_EXT_INST_TYPE_ARM_EXPERIMENTAL_ML_OPERATIONS},
    {"NonSemantic.ClspvReflection.", SPV_EXT_INST_TYPE_NONSEMANTIC_CLSPVREFLECTION},
    {"NonSemantic.Graph.DebugInfo.", SPV_EXT_INST_TYPE_NONSEMANTIC_GRAPH_DEBUGINFO},
    {"NonSemantic.Shader.DebugInfo.", SPV_EXT_INST_TYPE_NONSEMANTIC_SHADER_DEBUGINFO_100},
    {"NonSemantic.VkspReflection.", SPV_EXT_INST_TYPE_NONSEMANTIC_VKSPREFLECTION},
    {"NonSemantic.DebugPrintf", SPV_EXT_INST_TYPE_NONSEMANTIC_DEBUGPRINTF},
    {"NonSemantic.", SPV_EXT_INST_TYPE_NONSEMANTIC_UNKNOWN},
};

/* By the FPEncoding operand of an OpTypeFloat. */
static const struct {
  uint32_t value;
  spv_fp_encoding_t encoding;
} float_encodings[] = {
    {0, SPV_FP_ENCODING_BFLOAT16},
    {4214, SPV_FP_ENCODING_FLOAT8_E4M3},
    {4215, SPV_FP_ENCODING_FLOAT8_E5M2},
    {4223, SPV_FP_ENCODING_FLOAT6_E2M3},
    {4224, SPV_FP_ENCODING_FLOAT6_E3M2},
    {4225, SPV_FP_ENCODING_FLOAT4_E2M1},
    {4226, SPV_FP_ENCODING_FLOAT8_UNSIGNED_E8M0},
    {4227, SPV_FP_ENCODING_MXINT8},
};

typedef struct Parser {
  const uint32_t *header; /* until it has been passed on */
  void *user;
  spv_parsed_header_fn_t parse_header;
  spv_parsed_instruction_fn_t parse_instruction;
  spv_result_t verdict; /* of the callbacks */
  spv_parsed_operand_t *operands;
  size_t capacity;
  struct {
    const char *name;
    spv_operand_type_t type;
  } seen_kinds[KIND_CACHE_SIZE]; /* by the address of the name */
} Parser;

const char *spvOpcodeString(uint32_t opcode) {
  const char *name = spry_opcode_name(opcode);
  return name ? name + strlen("Op") : "unknown";
}

static size_t row_of_type(spv_operand_type_t type) {
  size_t row = 0;
  while (row < COUNT_OF(operand_kinds) && operand_kinds[row].type != type) row++;
  return row;
}

bool spvOperandIsConcrete(spv_operand_type_t type) { return row_of_type(type) < COUNT_OF(operand_kinds); }
bool spvOperandIsConcreteMask(spv_operand_type_t type) {
  return spvOperandIsConcrete(type) && operand_kinds[row_of_type(type)].mask;
}

static spv_operand_type_t operand_type(Parser *parser, const char *name) {
  size_t slot = (uintptr_t)name % KIND_CACHE_SIZE;
  if (parser->seen_kinds[slot].name == name) return parser->seen_kinds[slot].type;
  size_t row = 0;
  while (row < COUNT_OF(operand_kinds) && strcmp(operand_kinds[row].name, name) != 0) row++;
  parser->seen_kinds[slot].name = name;
  return parser->seen_kinds[slot].type =
             row < COUNT_OF(operand_kinds) ? operand_kinds[row].type : SPV_OPERAND_TYPE_LITERAL_INTEGER;
}

static spv_ext_inst_type_t set_type(const char *name) {
  for (size_t i = 0; name && i < COUNT_OF(instruction_sets); i++) {
    if (!strncmp(name, instruction_sets[i].prefix, strlen(instruction_sets[i].prefix))) return instruction_sets[i].type;
  }
  return SPV_EXT_INST_TYPE_NONE;
}

static void describe_number(spv_parsed_operand_t *operand, const uint32_t *type) {
  operand->number_bit_width = type[2];
  if ((type[0] & 0xFFFF) == OP_TYPE_INT) {
    operand->number_kind = type[3] ? SPV_NUMBER_SIGNED_INT : SPV_NUMBER_UNSIGNED_INT;
    return;
  }
  operand->number_kind = SPV_NUMBER_FLOATING;
  for (size_t i = 0; type[0] >> 16 > 3 && i < COUNT_OF(float_encodings); i++) {
    if (float_encodings[i].value == type[3]) operand->fp_encoding = float_encodings[i].encoding;
  }
}

static bool pass_header(Parser *parser) {
  if (!parser->header || !parser->parse_header) return true;
  bool swapped = parser->header[0] != MAGIC;
  uint32_t words[HEADER_WORDS];
  for (size_t i = 0; i < HEADER_WORDS; i++) {
    uint32_t word = parser->header[i];
    words[i] = swapped ? word << 24 | (word & 0xFF00) << 8 | (word >> 8 & 0xFF00) | word >> 24 : word;
  }
  parser->header = NULL;
  parser->verdict = parser->parse_header(parser->user, swapped ? SPV_ENDIANNESS_BIG : SPV_ENDIANNESS_LITTLE, words[0],
                                         words[1], words[2], words[3], words[4]);
  return parser->verdict == SPV_SUCCESS;
}

static int pass_instruction(void *user, const SpryInstruction *instruction) {
  Parser *parser = user;
  if (!pass_header(parser) || !parser->parse_instruction) return 1;
  size_t count = instruction->operand_count;
  if (count > parser->capacity) {
    free(parser->operands);
    parser->capacity = 2 * count;
    parser->operands = malloc(parser->capacity * sizeof *parser->operands);
    if (!parser->operands) return parser->verdict = SPV_ERROR_OUT_OF_MEMORY;
  }
  const uint32_t *words = instruction->words;
  spv_parsed_instruction_t parsed = {words,
                                     (uint16_t)(words[0] >> 16),
                                     (uint16_t)words[0],
                                     set_type(instruction->set),
                                     .operands = parser->operands,
                                     .num_operands = (uint16_t)count};
  for (size_t i = 0; i < count; i++) {
    const SpryOperand *source = &instruction->operands[i];
    spv_parsed_operand_t *operand = &parser->operands[i];
    *operand = (spv_parsed_operand_t){source->offset, source->word_count, operand_type(parser, source->kind)};
    if (operand->type == SPV_OPERAND_TYPE_TYPE_ID) parsed.type_id = words[source->offset];
    if (operand->type == SPV_OPERAND_TYPE_RESULT_ID) parsed.result_id = words[source->offset];
    if (operand->type == SPV_OPERAND_TYPE_LITERAL_INTEGER || operand->type == SPV_OPERAND_TYPE_LITERAL_FLOAT) {
      operand->number_kind =
          operand->type == SPV_OPERAND_TYPE_LITERAL_FLOAT ? SPV_NUMBER_FLOATING : SPV_NUMBER_UNSIGNED_INT;
      operand->number_bit_width = 32;
    }
    if (source->number_type) describe_number(operand, source->number_type);
  }
  return parser->verdict = parser->parse_instruction(parser->user, &parsed);
}

spv_result_t spvBinaryParse(spv_const_context context, void *user_data, const uint32_t *words, size_t word_count,
                            spv_parsed_header_fn_t parse_header, spv_parsed_instruction_fn_t parse_instruction,
                            spv_diagnostic *diagnostic) {
  Parser parser = {words, user_data, parse_header, parse_instruction};
  Call call = {context, diagnostic};
  if (spvSpryBegin(&call, NULL))
    call.status = spry_parse(context->spry, words, word_count, pass_instruction, &parser, &call.result);
  if (call.status == SPRY_OK) pass_header(&parser); /* of a module with no instructions */
  free(parser.operands);
  spv_result_t code = spvSpryEnd(&call, NULL, NULL);
  return code == SPV_SUCCESS ? parser.verdict : code;
}
