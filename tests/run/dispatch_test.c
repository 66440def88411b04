/* spry_dispatch as a program calls it. */
#include "check.h"

static const char doubler[] =
    "OpCapability Shader OpMemoryModel Logical GLSL450\n"
    "OpEntryPoint GLCompute %main \"main\" %id OpExecutionMode %main LocalSize 64 1 1\n"
    "OpName %factor \"factor\" OpName %buffer \"numbers\" OpName %local \"local\"\n"
    "OpDecorate %id BuiltIn GlobalInvocationId OpDecorate %factor SpecId 5\n"
    "OpDecorate %Words ArrayStride 4 OpDecorate %Block BufferBlock OpMemberDecorate %Block 0 Offset 0\n"
    "OpDecorate %buffer DescriptorSet 1 OpDecorate %buffer Binding 2\n"
    "%void = OpTypeVoid %Main = OpTypeFunction %void %uint = OpTypeInt 32 0 %uvec3 = OpTypeVector %uint 3\n"
    "%Words = OpTypeRuntimeArray %uint %Block = OpTypeStruct %Words %Buffer = OpTypePointer Uniform %Block\n"
    "%Word = OpTypePointer Uniform %uint %Id = OpTypePointer Input %uvec3 %Local = OpTypePointer Function %uint\n"
    "%zero = OpConstant %uint 0 %size = OpConstant %uint 256 %factor = OpSpecConstant %uint 2\n"
    "%buffer = OpVariable %Buffer Uniform %id = OpVariable %Id Input\n"
    "%main = OpFunction %void None %Main %entry = OpLabel %local = OpVariable %Local Function\n"
    "%all = OpLoad %uvec3 %id %x = OpCompositeExtract %uint %all 0 %i = OpUMod %uint %x %size OpStore %local %i\n"
    "%slot = OpAccessChain %Word %buffer %zero %i %old = OpLoad %uint %slot %new = OpIMul %uint %old %factor\n"
    "OpStore %slot %new OpReturn OpFunctionEnd";

typedef struct Tally {
  uint32_t events[SPRY_EVENT_PROGRESS + 1];
  uint32_t stop_at; /* the output to end the run at, from 1 */
} Tally;

static int count_event(void *user, const SpryEvent *event) {
  Tally *tally = user;
  CHECK(event->name && event->type && event->text);
  return ++tally->events[event->kind] == tally->stop_at && event->kind == SPRY_EVENT_OUTPUT;
}

static SpryStatus dispatch(const SpryResult *module, Ledger *ledger, const SprySetting *settings, size_t count,
                           Tally *tally) {
  SpryAllocator allocator = ledger_allocator(ledger);
  SpryContext *context = spry_context_create(&allocator);
  size_t word_count;
  const uint32_t *words = spry_result_words(module, &word_count);
  SpryStatus status = SPRY_ERROR_MEMORY;
  if (context)
    status = spry_dispatch(context, NULL, words, word_count, settings, count, tally ? count_event : NULL, tally, NULL);
  spry_context_destroy(context);
  CHECK(ledger->live_bytes == 0);
  return status;
}

static void test_memory_is_changed_in_place(const SpryResult *module) {
  uint32_t numbers[256], factor = 3;
  for (uint32_t i = 0; i < 256; i++) numbers[i] = i;
  SprySetting settings[] = {{SPRY_SETTING_GROUPS, NULL, "2"},
                            {SPRY_SETTING_MEMORY, "1:2", NULL, numbers, sizeof numbers},
                            {SPRY_SETTING_MEMORY, "spec:5", NULL, &factor, sizeof factor}};
  CHECK(dispatch(module, &(Ledger){0}, settings, COUNT_OF(settings), NULL) == SPRY_OK);
  for (uint32_t i = 0; i < 256; i++) CHECK(numbers[i] == (i < 128 ? 3 * i : i));
  settings[1].size = 100 * sizeof *numbers;
  CHECK(dispatch(module, &(Ledger){0}, settings, COUNT_OF(settings), NULL) == SPRY_ERROR_REFUSED);
  CHECK(numbers[99] == 9 * 99 && numbers[100] == 3 * 100);
}

static void test_memory_does_not_grow_with_workgroups(const SpryResult *module) {
  Ledger few = {0}, many = {0};
  CHECK(dispatch(module, &few, &(SprySetting){SPRY_SETTING_GROUPS, NULL, "4"}, 1, NULL) == SPRY_OK);
  CHECK(dispatch(module, &many, &(SprySetting){SPRY_SETTING_GROUPS, NULL, "400"}, 1, NULL) == SPRY_OK);
  CHECK(many.peak_bytes == few.peak_bytes);
}

static void test_wrong_settings(const SpryResult *module) {
  const SprySetting wrong[] = {{(SprySettingKind)1000},
                               {SPRY_SETTING_VALUES, NULL, "1"},
                               {SPRY_SETTING_VALUES, "numbers"},
                               {SPRY_SETTING_MEMORY, "numbers", NULL, NULL, 4},
                               {SPRY_SETTING_GROUPS}};
  for (size_t i = 0; i < COUNT_OF(wrong); i++)
    CHECK(dispatch(module, &(Ledger){0}, &wrong[i], 1, NULL) == SPRY_ERROR_ARGUMENT);
  CHECK(dispatch(module, &(Ledger){0}, NULL, 1, NULL) == SPRY_ERROR_ARGUMENT);
  CHECK(dispatch(module, &(Ledger){0}, NULL, 0, NULL) == SPRY_OK);
}

static void test_the_listener_can_end_the_run(const SpryResult *module) {
  Tally tally = {.stop_at = 5};
  CHECK(dispatch(module, &(Ledger){0}, &(SprySetting){SPRY_SETTING_SHOW_OUTPUTS}, 1, &tally) == SPRY_ERROR_REFUSED);
  CHECK(tally.events[SPRY_EVENT_OUTPUT] == 5);
}

/* Each allocation fails in turn, until none does and the race of the fifth workgroup with the first is found. */
static void test_running_out_of_memory(const SpryResult *module) {
  const SprySetting settings[] = {{SPRY_SETTING_GROUPS, NULL, "5"},
                                  {SPRY_SETTING_VALUES, "numbers[1]", "7"},
                                  {SPRY_SETTING_EXPECT, "numbers[1]", "28"},
                                  {SPRY_SETTING_SAVE, "numbers"},
                                  {SPRY_SETTING_TRACE, NULL, "3"},
                                  {SPRY_SETTING_CHECK},
                                  {SPRY_SETTING_SHOW_INPUTS},
                                  {SPRY_SETTING_SHOW_OUTPUTS}};
  SpryStatus status = SPRY_ERROR_MEMORY;
  Tally tally;
  for (size_t fail_at = 1; status == SPRY_ERROR_MEMORY; fail_at++) {
    tally = (Tally){{0}};
    status = dispatch(module, &(Ledger){.fail_at = fail_at}, settings, COUNT_OF(settings), &tally);
  }
  CHECK(status == SPRY_ERROR_INVALID);
  CHECK(tally.events[SPRY_EVENT_INPUT] == 257 && tally.events[SPRY_EVENT_OUTPUT] == 256);
  CHECK(tally.events[SPRY_EVENT_CHANGE] == 2 && tally.events[SPRY_EVENT_SAVE] == 1);
}

int main(void) {
  SpryContext *context = spry_context_create(NULL);
  SpryOptions *options = spry_options_create(context);
  SpryResult *module;
  CHECK(spry_options_set(options, SPRY_OPTION_TARGET, SPRY_TARGET_SPV_1_0) == SPRY_OK);
  CHECK(spry_assemble(context, options, doubler, sizeof doubler - 1, &module) == SPRY_OK);
  test_memory_is_changed_in_place(module);
  test_memory_does_not_grow_with_workgroups(module);
  test_wrong_settings(module);
  test_the_listener_can_end_the_run(module);
  test_running_out_of_memory(module);
  spry_result_destroy(module);
  spry_options_destroy(options);
  spry_context_destroy(context);
  return 0;
}
