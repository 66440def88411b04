/* spry_specialize, as an engine calls it. */
#include "check.h"

static const char source[] =
    "OpCapability Shader\n"
    "OpMemoryModel Logical GLSL450\n"
    "OpEntryPoint Fragment %main \"main\" %out\n"
    "OpExecutionMode %main OriginUpperLeft\n"
    "OpDecorate %out Location 0\n"
    "OpDecorate %count SpecId 7\n"
    "OpDecorate %enabled SpecId 9\n"
    "%void = OpTypeVoid\n"
    "%signature = OpTypeFunction %void\n"
    "%bool = OpTypeBool\n"
    "%int = OpTypeInt 32 1\n"
    "%pointer = OpTypePointer Output %int\n"
    "%out = OpVariable %pointer Output\n"
    "%count = OpSpecConstant %int 3\n"
    "%enabled = OpSpecConstantTrue %bool\n"
    "%square = OpSpecConstantOp %int IMul %count %count\n"
    "%main = OpFunction %void None %signature\n"
    "%entry = OpLabel\n"
    "OpSelectionMerge %end None\n"
    "OpBranchConditional %enabled %then %end\n"
    "%then = OpLabel\n"
    "OpStore %out %square\n"
    "OpBranch %end\n"
    "%end = OpLabel\n"
    "OpReturn\n"
    "OpFunctionEnd\n";

/* Whether the disassembled output, or else the first message, holds the text. */
static bool gives(const SprySpecialization *values, const char *pass, SpryStatus status, const char *wanted) {
  SpryContext *context = spry_context_create(NULL);
  SpryOptions *options = spry_options_create(context);
  SpryResult *input, *output, *text = NULL;
  size_t count;
  CHECK(!pass || spry_options_add_pass(options, pass) == SPRY_OK);
  CHECK(spry_assemble(context, NULL, source, strlen(source), &input) == SPRY_OK);
  const uint32_t *words = spry_result_words(input, &count);
  CHECK(spry_specialize(context, options, words, count, values, &output) == status);
  words = spry_result_words(output, &count);
  CHECK(status != SPRY_OK || spry_disassemble(context, NULL, words, count, &text) == SPRY_OK);
  bool found = strstr(text ? spry_result_text(text, &count) : spry_result_message(output, 0)->text, wanted);
  spry_result_destroy(text);
  spry_result_destroy(output);
  spry_result_destroy(input);
  spry_options_destroy(options);
  spry_context_destroy(context);
  return found;
}

int main(void) {
  int32_t data[] = {1, -5};
  SprySpecializationEntry entries[] = {{9, 0, 4}, {7, 4, 4}, {100, 0, 1}};
  SprySpecialization values = {COUNT_OF(entries), entries, sizeof data, data};
  CHECK(gives(NULL, NULL, SPRY_OK, "%int_9\n"));
  CHECK(gives(&values, NULL, SPRY_OK, "%int_25\n"));
  CHECK(!gives(&values, NULL, SPRY_OK, "Spec"));
  data[0] = 0;
  CHECK(!gives(&values, NULL, SPRY_OK, "OpStore"));
  CHECK(gives(&values, "--compact-ids", SPRY_OK, "OpBranchConditional %false"));

  entries[1].size = 2;
  CHECK(gives(&values, NULL, SPRY_ERROR_ARGUMENT, "constant 7: the value 'fbff' has a size of 2"));
  entries[1].size = SIZE_MAX;
  CHECK(gives(&values, NULL, SPRY_ERROR_ARGUMENT, "constant 7: its bytes lie outside"));
  entries[1] = entries[0];
  CHECK(gives(&values, NULL, SPRY_ERROR_ARGUMENT, "constant 9 is given two"));
  values.data = NULL;
  CHECK(gives(&values, NULL, SPRY_ERROR_ARGUMENT, "no data"));
  return 0;
}
