/* A client of libspirv.h. Every check here holds of SPIRV-Tools too, and driver/test_peer_abi.py runs it against both
 * and compares what it prints. */
#include <spirv-tools/libspirv.h>

#include "client.h"

static const char layout_text[] =
    "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\" "
    "OpExecutionMode %main LocalSize 1 1 1 OpDecorate %block Block OpMemberDecorate %block 0 Offset 0 "
    "OpMemberDecorate %block 1 Offset 8 OpDecorate %buffer DescriptorSet 0 OpDecorate %buffer Binding 0 "
    "%void = OpTypeVoid %action = OpTypeFunction %void %float = OpTypeFloat 32 %vec4 = OpTypeVector %float 4 "
    "%block = OpTypeStruct %float %vec4 %pointer = OpTypePointer Uniform %block %buffer = OpVariable %pointer Uniform "
    "%main = OpFunction %void None %action %start = OpLabel OpReturn OpFunctionEnd";

static const char operand_text[] =
    "%set = OpExtInstImport \"GLSL.std.450\" %long = OpTypeInt 64 1 %k = OpConstant %long -5 "
    "%brain = OpTypeFloat 16 BFloat16KHR %b = OpConstant %brain 1 %n = OpSpecConstantOp %long SNegate %k "
    "%a = OpExtInst %long %set SAbs %k OpSwitch %k %a 1 %a -2 %n OpStore %a %k Aligned|Volatile 4 "
    "OpControlBarrier %k %k %k OpDecorate %k FPMaxErrorDecorationINTEL 1.5";

static int errors_seen;

static void count_errors(spv_message_level_t level, const char *source, const spv_position_t *position,
                         const char *text) {
  (void)source;
  errors_seen += level == SPV_MSG_ERROR && position && *text;
}

static spv_binary assemble(spv_context context, const char *text) {
  spv_binary binary = NULL;
  CHECK(spvTextToBinary(context, text, strlen(text) + 1, &binary, NULL) == SPV_SUCCESS);
  return binary;
}

static void print_text(spv_context context, spv_binary binary, uint32_t options) {
  spv_text text;
  CHECK(spvBinaryToText(context, binary->code, binary->wordCount, options, &text, NULL) == SPV_SUCCESS);
  CHECK(text->length == strlen(text->str));
  puts(text->str);
  spvTextDestroy(text);
}

static void try_text(spv_context context, spv_binary shader) {
  for (uint32_t option = 1; option <= SPV_BINARY_TO_TEXT_OPTION_HANDLE_UNKNOWN_OPCODES; option *= 2) {
    if (option != SPV_BINARY_TO_TEXT_OPTION_PRINT) print_text(context, shader, option);
  }
  CHECK(!spvBinaryToText(context, shader->code, shader->wordCount, SPV_BINARY_TO_TEXT_OPTION_PRINT, NULL, NULL));
  spv_binary binary;
  spv_diagnostic diagnostic = NULL;
  CHECK(!spvTextToBinaryWithOptions(context, "%9 = OpTypeVoid", 15, SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS,
                                    &binary, NULL));
  CHECK(binary->wordCount == 7 && binary->code[1] == 0x10300 && binary->code[6] == 9);
  spvBinaryDestroy(binary);
  CHECK(spvTextToBinary(context, "OpNop\n  %1 = OpNone", 19, &binary, &diagnostic) < 0);
  CHECK(diagnostic->isTextSource && diagnostic->position.line == 1 && diagnostic->position.column == 7);
  spvDiagnosticDestroy(diagnostic);
}

static spv_result_t print_header(void *user, spv_endianness_t endian, uint32_t magic, uint32_t version,
                                 uint32_t generator, uint32_t bound, uint32_t reserved) {
  (void)user;
  printf("%d %x %x %x %u %u\n", endian, magic, version, generator, bound, reserved);
  return SPV_SUCCESS;
}

static spv_result_t print_instruction(void *budget, const spv_parsed_instruction_t *inst) {
  printf("%s %u %d %u %u:", spvOpcodeString(inst->opcode), inst->num_words, inst->ext_inst_type, inst->type_id,
         inst->result_id);
  for (const spv_parsed_operand_t *each = inst->operands; each < inst->operands + inst->num_operands; each++) {
    printf(" %u+%u/%d/%d/%u/%d", each->offset, each->num_words, each->type, each->number_kind, each->number_bit_width,
           each->fp_encoding);
  }
  putchar('\n');
  return --*(int *)budget ? SPV_SUCCESS : SPV_REQUESTED_TERMINATION;
}

static void try_parsing(spv_context context) {
  spv_binary binary = assemble(context, operand_text);
  int budget = 100;
  CHECK(!spvBinaryParse(context, &budget, binary->code, binary->wordCount, print_header, print_instruction, NULL));
  CHECK(budget == 89);
  budget = 2;
  CHECK(spvBinaryParse(context, &budget, binary->code, binary->wordCount, NULL, print_instruction, NULL) ==
        SPV_REQUESTED_TERMINATION);
  CHECK(budget == 0);
  CHECK(spvBinaryParse(context, NULL, binary->code, binary->wordCount - 1, NULL, NULL, NULL) ==
        SPV_ERROR_INVALID_BINARY);
  spvBinaryDestroy(binary);
  for (int type = 0; type < SPV_OPERAND_TYPE_NUM_OPERAND_TYPES; type++) {
    printf("%d%d ", spvOperandIsConcrete((spv_operand_type_t)type), spvOperandIsConcreteMask((spv_operand_type_t)type));
  }
}

static void try_environments(void) {
  spv_target_env env;
  for (env = SPV_ENV_UNIVERSAL_1_0; env < SPV_ENV_MAX; env++) puts(spvTargetEnvDescription(env));
  CHECK(spvParseTargetEnv("vulkan1.1spv1.4", &env) && env == SPV_ENV_VULKAN_1_1_SPIRV_1_4);
  CHECK(!spvParseTargetEnv("metal", &env) && !spvContextCreate(SPV_ENV_WEBGPU_0));
  for (uint32_t i = 0; i < 6 * 8; i++)
    printf("%d ", spvParseVulkanEnv(1u << 22 | i / 8 << 12, 0x10000 | i % 8 << 8, &env) ? (int)env : -1);
}

static spv_result_t optimize(spv_binary input, spv_optimizer_options options, size_t *word_count) {
  spv_optimizer_t *optimizer = spvOptimizerCreate(SPV_ENV_VULKAN_1_1);
  spvOptimizerSetMessageConsumer(optimizer, count_errors);
  spvOptimizerRegisterPerformancePasses(optimizer);
  spv_binary output = NULL;
  spv_result_t result = spvOptimizerRun(optimizer, input->code, input->wordCount, &output, options);
  if (output) *word_count = output->wordCount;
  spvBinaryDestroy(output);
  spvOptimizerDestroy(optimizer);
  return result;
}

static void try_options(spv_context context) {
  spv_binary binary = assemble(context, layout_text);
  spv_const_binary_t module = {binary->code, binary->wordCount};
  spv_diagnostic diagnostic = NULL;
  CHECK(spvValidate(context, &module, &diagnostic) < 0 && diagnostic->position.index == 14);
  spvDiagnosticDestroy(diagnostic);
  spv_validator_options validator = spvValidatorOptionsCreate();
  spvValidatorOptionsSetScalarBlockLayout(validator, true);
  CHECK(spvValidateWithOptions(context, validator, &module, NULL) == SPV_SUCCESS);

  spv_optimizer_options options = spvOptimizerOptionsCreate();
  size_t dropped = 0, kept = 0;
  CHECK(optimize(binary, options, &dropped) == SPV_ERROR_INTERNAL && errors_seen == 1);
  spvOptimizerOptionsSetRunValidator(options, false);
  CHECK(optimize(binary, options, &dropped) == SPV_SUCCESS);
  spvOptimizerOptionsSetRunValidator(options, true);
  spvOptimizerOptionsSetValidatorOptions(options, validator);
  spvOptimizerOptionsSetPreserveBindings(options, true);
  CHECK(optimize(binary, options, &kept) == SPV_SUCCESS && dropped < kept && errors_seen == 1);
  spvOptimizerOptionsDestroy(options);

  spvValidatorOptionsSetUniversalLimit(validator, spv_validator_limit_max_struct_members, 1);
  CHECK(spvValidateWithOptions(context, validator, &module, NULL) < 0);
  spvValidatorOptionsDestroy(validator);
  spvBinaryDestroy(binary);
}

static void try_rule_names(spv_context context, spv_binary shader) {
  CHECK(spvValidateBinary(context, shader->code, shader->wordCount, NULL) == SPV_SUCCESS);
  size_t at = 5;
  while ((shader->code[at] & 0xFFFF) != 16) at += shader->code[at] >> 16;
  shader->code[at + 2] = 8; /* the OpExecutionMode becomes OriginLowerLeft */
  spv_diagnostic diagnostic = NULL;
  CHECK(spvValidateBinary(context, shader->code, shader->wordCount, &diagnostic) < 0);
  CHECK(strstr(diagnostic->error, "[VUID-StandaloneSpirv-OriginLowerLeft-04653] ") == diagnostic->error);
  spvDiagnosticDestroy(diagnostic);
}

static void try_error_codes(spv_context context) {
#define ENTRY "OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main \"main\" "
#define HEAD "OpCapability Shader " ENTRY
#define TYPES "%void = OpTypeVoid %action = OpTypeFunction %void %int = OpTypeInt 32 1 %one = OpConstant %int 1 "
#define MAIN(code) "%main = OpFunction %void None %action %start = OpLabel " code " OpFunctionEnd"
  static const struct {
    spv_result_t code;
    const char *text;
  } cases[] = {
      {SPV_SUCCESS, HEAD TYPES MAIN("OpReturn")},
      {SPV_ERROR_INVALID_LAYOUT, HEAD TYPES "OpName %one \"one\" " MAIN("OpReturn")},
      {SPV_ERROR_INVALID_ID, HEAD TYPES MAIN("%sum = OpIAdd %int %one %none OpReturn")},
      {SPV_ERROR_INVALID_ID, HEAD TYPES MAIN("OpStore %one %one OpReturn")},
      {SPV_ERROR_INVALID_DATA, HEAD TYPES MAIN("%sum = OpFAdd %int %one %one OpReturn")},
      {SPV_ERROR_INVALID_CFG, HEAD TYPES MAIN("OpBranch %again %again = OpLabel OpBranch %again")},
      {SPV_ERROR_INVALID_CAPABILITY, HEAD TYPES MAIN("OpEmitVertex OpReturn")},
      {SPV_ERROR_INVALID_CAPABILITY, "OpCapability Kernel " HEAD TYPES MAIN("OpReturn")},
      {SPV_ERROR_WRONG_VERSION,
       "OpCapability Shader OpExtension \"SPV_EXT_mesh_shader\" " ENTRY TYPES MAIN("OpReturn")},
      {SPV_ERROR_MISSING_EXTENSION, HEAD "OpDecorate %one NoSignedWrap " TYPES MAIN("OpReturn")},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    spv_binary binary = assemble(context, cases[i].text);
    CHECK(spvValidateBinary(context, binary->code, binary->wordCount, NULL) == cases[i].code);
    spvBinaryDestroy(binary);
  }
}

/* spirv-tools-rs hands its own binaries to spvBinaryDestroy. The sanitizers would see a block that is missed. */
static void try_own_objects(void) {
  spv_binary binary = malloc(sizeof *binary);
  spv_text text = malloc(sizeof *text);
  spv_diagnostic diagnostic = malloc(sizeof *diagnostic);
  CHECK(binary && text && diagnostic);
  *binary = (spv_binary_t){calloc(5, sizeof(uint32_t)), 5};
  *text = (spv_text_t){calloc(1, 1), 0};
  *diagnostic = (spv_diagnostic_t){.error = calloc(1, 1)};
  spvBinaryDestroy(binary);
  spvTextDestroy(text);
  spvDiagnosticDestroy(diagnostic);
}

int main(int count, char **arguments) {
  spv_context context = spvContextCreate(SPV_ENV_VULKAN_1_1);
  spv_binary shader = assemble(context, read_shader(count, arguments));
  try_text(context, shader);
  try_parsing(context);
  try_environments();
  try_error_codes(context);
  try_own_objects();
  try_options(context);
  try_rule_names(context, shader);
  spv_optimizer_t *optimizer = spvOptimizerCreate(SPV_ENV_VULKAN_1_1);
  spvOptimizerSetMessageConsumer(optimizer, count_errors);
  CHECK(spvOptimizerRegisterPassFromFlag(optimizer, "-Os"));
  CHECK(!spvOptimizerRegisterPassFromFlag(optimizer, "--no-such-pass") && errors_seen == 2);
  spvOptimizerDestroy(optimizer);
  spvBinaryDestroy(shader);
  spvContextDestroy(context);
  return 0;
}
