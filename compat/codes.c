/* The result code of a call. SPIRV-Tools has several for a broken rule. Where the message's topic does not pick one,
 * the kind of instruction does: ids are blamed in declarations, memory accesses and calls, and data in computations. */
#include <string.h>

#include "compat.h"

/* The first row whose text begins the opcode's name counts. */
static const struct {
  char opcode_start[24];
  spv_result_t code;
} by_opcode[] = {
    {"OpBranch", SPV_ERROR_INVALID_CFG},
    {"OpLabel", SPV_ERROR_INVALID_CFG},
    {"OpLoopMerge", SPV_ERROR_INVALID_CFG},
    {"OpSelectionMerge", SPV_ERROR_INVALID_CFG},
    {"OpSwitch", SPV_ERROR_INVALID_CFG},

    {"OpTypeFloat", SPV_ERROR_INVALID_DATA},
    {"OpTypeImage", SPV_ERROR_INVALID_DATA},
    {"OpTypeInt", SPV_ERROR_INVALID_DATA},
    {"OpTypeMatrix", SPV_ERROR_INVALID_DATA},
    {"OpTypeSampledImage", SPV_ERROR_INVALID_DATA},
    {"OpType", SPV_ERROR_INVALID_ID},

    {"OpAccessChain", SPV_ERROR_INVALID_ID},
    {"OpArrayLength", SPV_ERROR_INVALID_ID},
    {"OpConstant", SPV_ERROR_INVALID_ID},
    {"OpCooperativeMatrixLoad", SPV_ERROR_INVALID_ID},
    {"OpCooperativeMatrixStore", SPV_ERROR_INVALID_ID},
    {"OpCooperativeVector", SPV_ERROR_INVALID_ID},
    {"OpCopyLogical", SPV_ERROR_INVALID_ID},
    {"OpCopyMemory", SPV_ERROR_INVALID_ID},
    {"OpDecorate", SPV_ERROR_INVALID_ID},
    {"OpEnqueueKernel", SPV_ERROR_INVALID_ID},
    {"OpFunction", SPV_ERROR_INVALID_ID},
    {"OpGetKernel", SPV_ERROR_INVALID_ID},
    {"OpGroupDecorate", SPV_ERROR_INVALID_ID},
    {"OpGroupMemberDecorate", SPV_ERROR_INVALID_ID},
    {"OpInBoundsAccessChain", SPV_ERROR_INVALID_ID},
    {"OpLine", SPV_ERROR_INVALID_ID},
    {"OpLoad", SPV_ERROR_INVALID_ID},
    {"OpMember", SPV_ERROR_INVALID_ID},
    {"OpName", SPV_ERROR_INVALID_ID},
    {"OpPhi", SPV_ERROR_INVALID_ID},
    {"OpPtrDiff", SPV_ERROR_INVALID_ID},
    {"OpPtrEqual", SPV_ERROR_INVALID_ID},
    {"OpPtrNotEqual", SPV_ERROR_INVALID_ID},
    {"OpReturnValue", SPV_ERROR_INVALID_ID},
    {"OpSpecConstant", SPV_ERROR_INVALID_ID},
    {"OpStore", SPV_ERROR_INVALID_ID},
    {"OpUndef", SPV_ERROR_INVALID_ID},
    {"OpUntyped", SPV_ERROR_INVALID_ID},
    {"OpVariable", SPV_ERROR_INVALID_ID},
    {"OpVectorShuffle", SPV_ERROR_INVALID_ID},
};

static bool begins_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

static spv_result_t code_of_instruction(const char *instruction) {
  const char *equals = *instruction == '%' ? strstr(instruction, " = ") : NULL;
  const char *opcode = equals ? equals + strlen(" = ") : instruction;
  for (size_t i = 0; i < COUNT_OF(by_opcode); i++)
    if (begins_with(opcode, by_opcode[i].opcode_start)) return by_opcode[i].code;
  return SPV_ERROR_INVALID_DATA;
}

static spv_result_t code_of_broken_rule(const SpryMessage *message) {
  switch (message->topic) {
    case SPRY_TOPIC_ORDER: return SPV_ERROR_INVALID_LAYOUT;
    case SPRY_TOPIC_ID: return SPV_ERROR_INVALID_ID;
    case SPRY_TOPIC_CAPABILITY: return SPV_ERROR_INVALID_CAPABILITY;
    case SPRY_TOPIC_EXTENSION: return SPV_ERROR_MISSING_EXTENSION;
    case SPRY_TOPIC_VERSION: return SPV_ERROR_WRONG_VERSION;
    default: break;
  }
  /* Vulkan's other rules for a module are those of the built-ins. */
  bool is_of_built_in = message->rule && !begins_with(message->rule, "VUID-StandaloneSpirv-") &&
                        !begins_with(message->rule, "VUID-RuntimeSpirv-");
  return message->instruction && !is_of_built_in ? code_of_instruction(message->instruction) : SPV_ERROR_INVALID_DATA;
}

spv_result_t spvSpryResultCode(const Call *call) {
  const SpryMessage *first = spry_result_message(call->result, 0);
  switch (call->status) {
    case SPRY_OK: return SPV_SUCCESS;
    case SPRY_ERROR_MEMORY: return SPV_ERROR_OUT_OF_MEMORY;
    case SPRY_ERROR_ARGUMENT: return SPV_ERROR_INVALID_VALUE;
    case SPRY_ERROR_INVALID: return first ? code_of_broken_rule(first) : SPV_ERROR_INVALID_DATA;
    case SPRY_ERROR_INTERNAL: return SPV_ERROR_INTERNAL;
    default: return call->text_input ? SPV_ERROR_INVALID_TEXT : SPV_ERROR_INVALID_BINARY;
  }
}
