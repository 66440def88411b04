#include "workload.h"

#include <stdio.h>
#include <string.h>

typedef SpryStatus Tool(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                        size_t word_count, SpryResult **result);

static int count_operands(void *total, const SpryInstruction *instruction) {
  *(size_t *)total += instruction->operand_count;
  return 0;
}

static SpryStatus parse(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                        size_t word_count, SpryResult **result) {
  (void)options;
  size_t total = 0;
  return spry_parse(context, words, word_count, count_operands, &total, result);
}

static int count_items(void *total, const SpryEmbedded *item) {
  *(size_t *)total += item->kind;
  return 0;
}

static SpryStatus extract(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                          size_t word_count, SpryResult **result) {
  (void)options;
  size_t total = 0;
  return spry_extract(context, words, word_count, count_items, &total, result);
}

static SpryStatus diff(const SpryContext *context, const SpryOptions *options, const uint32_t *words, size_t word_count,
                       SpryResult **result) {
  return spry_diff(context, options, words, word_count, words, word_count, result);
}

static SpryStatus specialize(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                             size_t word_count, SpryResult **result) {
  uint32_t value = 5;
  SprySpecialization values = {1, &(SprySpecializationEntry){0, 0, sizeof value}, sizeof value, &value};
  return spry_specialize(context, options, words, word_count, &values, result);
}

static SpryStatus prepare(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                          size_t word_count, SpryResult **result) {
  SpryPrepared *prepared;
  SpryStatus status = spry_prepare(context, options, words, word_count, &prepared, NULL);
  if (!status) status = spry_specialize_prepared(prepared, NULL, NULL);
  if (!status) status = spry_specialize_prepared_by_name(prepared, "0=1", result);
  spry_prepared_destroy(prepared);
  return status;
}

static SpryStatus link_library(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                               size_t word_count, SpryResult **result) {
  static const char text[] =
      "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450\n"
      "OpDecorate %v LinkageAttributes \"v\" LinkOnceODR %f = OpTypeFloat 32 %s = OpTypeStruct %f\n"
      "%p = OpTypePointer Private %s %v = OpVariable %p Private";
  SpryResult *library;
  SpryStatus status = spry_assemble(context, options, text, sizeof text - 1, &library);
  size_t count;
  const uint32_t *added = spry_result_words(library, &count);
  SpryLinkInput inputs[] = {{words, word_count, "sample"}, {added, count, NULL}, {added, count, NULL}};
  if (!status) status = spry_link(context, options, inputs, 3, result);
  spry_result_destroy(library);
  return status;
}

/* It fits the first sample, a fragment shader. */
static SpryStatus pipeline(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                           size_t word_count, SpryResult **result) {
  static const char text[] =
      "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main \"main\" %in %out\n"
      "OpDecorate %in Location 0 OpDecorate %out Location 0 %void = OpTypeVoid %fn = OpTypeFunction %void\n"
      "%float = OpTypeFloat 32 %vec = OpTypeVector %float 3 %one = OpConstant %float 1\n"
      "%to_in = OpTypePointer Input %float %in = OpVariable %to_in Input\n"
      "%to_out = OpTypePointer Output %vec %out = OpVariable %to_out Output\n"
      "%main = OpFunction %void None %fn %top = OpLabel %x = OpLoad %float %in\n"
      "%all = OpCompositeConstruct %vec %x %one %x OpStore %out %all OpReturn OpFunctionEnd";
  SpryResult *vertex;
  SpryStatus status = spry_assemble(context, options, text, sizeof text - 1, &vertex);
  SpryLinkInput stages[] = {{words, word_count, "sample"}, {0}};
  stages[1].words = spry_result_words(vertex, &stages[1].word_count);
  if (!status) status = spry_pipeline(context, options, stages, 2, result);
  spry_result_destroy(vertex);
  return status;
}

/* It has a module of its own, with a mistake. */
static SpryStatus restate(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                          size_t word_count, SpryResult **result) {
  static const char text[] = "OpCapability Shader OpMemoryModel Logical GLSL450 %wide = OpTypeVector %absent 4";
  SpryResult *assembled, *verdict = NULL;
  SpryStatus status = spry_assemble(context, options, text, sizeof text - 1, &assembled);
  words = spry_result_words(assembled, &word_count);
  if (!status) status = spry_validate(context, options, words, word_count, &verdict);
  if (verdict) status = spry_restate_messages(context, options, text, sizeof text - 1, verdict, result);
  spry_result_destroy(assembled);
  spry_result_destroy(verdict);
  return status;
}

static SpryStatus reduce(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                         size_t word_count, SpryResult **result) {
  return spry_reduce(context, options, words, word_count, &(uint64_t){1}, result);
}

static SpryStatus dispatch(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                           size_t word_count, SpryResult **result) {
  const SprySetting settings[] = {{SPRY_SETTING_CHECK},
                                  {SPRY_SETTING_TRACE, NULL, "0"},
                                  {SPRY_SETTING_SHOW_INPUTS},
                                  {SPRY_SETTING_SHOW_OUTPUTS},
                                  {SPRY_SETTING_MAX_STEPS, NULL, "1000000"}};
  return spry_dispatch(context, options, words, word_count, settings, sizeof settings / sizeof *settings, NULL, NULL,
                       result);
}

/* Without a tool, the call is to the assembler. */
static const struct {
  const char *name;
  Tool *tool;
  const char *pass;
  SpryOption option; /* a switch to turn on; SPRY_OPTION_TARGET for none */
} calls[] = {
    {"assemble", NULL},
    {"assemble with numeric ids", NULL, NULL, SPRY_OPTION_PRESERVE_NUMERIC_IDS},
    {"disassemble", spry_disassemble},
    {"disassemble with comments", spry_disassemble, NULL, SPRY_OPTION_COMMENTS},
    {"disassemble reordered", spry_disassemble, NULL, SPRY_OPTION_REORDER_BLOCKS},
    {"parse", parse},
    {"validate", spry_validate},
    {"-O", spry_optimize, "-O"},
    {"-O verified", spry_optimize, "-O", SPRY_OPTION_VERIFY},
    {"-Os unvalidated", spry_optimize, "-Os", SPRY_OPTION_SKIP_VALIDATION},
    {"specialize", specialize},
    {"prepare", prepare},
    {"legalize", spry_legalize},
    {"run", spry_run},
    {"dispatch", dispatch},
    {"link", link_library, NULL, SPRY_OPTION_LINK_USE_HIGHEST_VERSION},
    {"pipeline", pipeline, "--strip-debug-except=interface,lines"},
    {"rename", spry_optimize, "--rename-entry-point=other"},
    {"shift", spry_optimize, "--shift-bindings=all=1"},
    {"move", spry_optimize, "--move-binding=0:0=1:1"},
    {"set by name", spry_optimize, "--set-spec-const=0=1"},
    {"reduce", reduce},
    {"cfg", spry_cfg},
    {"cfg with code", spry_cfg, NULL, SPRY_OPTION_CFG_CODE},
    {"cfg with lines", spry_cfg, NULL, SPRY_OPTION_CFG_LINES},
    {"reflect", spry_reflect},
    {"stats", spry_stats},
    {"lint", spry_lint},
    {"diff", diff},
    {"diff with context", diff, NULL, SPRY_OPTION_DIFF_CONTEXT},
    {"extract", extract},
    {"restate", restate},
};

enum { TOOL_COUNT = sizeof calls / sizeof *calls };

static const char *call_name(size_t number) {
  const char *summary;
  return number < TOOL_COUNT ? calls[number].name : spry_pass_flag(number - TOOL_COUNT, &summary);
}

static size_t call_count(void) {
  size_t count = 0;
  while (call_name(count)) count++;
  return count;
}

static void mix(uint64_t *digest, const void *bytes, size_t size) {
  for (size_t i = 0; i < size; i++) *digest = (*digest ^ ((const unsigned char *)bytes)[i]) * 0x100000001B3u;
}

static uint64_t digest_of(SpryStatus status, const SpryResult *result) {
  uint64_t digest = 1 + (uint64_t)status;
  size_t count;
  const uint32_t *words = spry_result_words(result, &count);
  mix(&digest, words, count * sizeof *words);
  const char *text = spry_result_text(result, &count);
  mix(&digest, text, count);
  for (size_t i = 0; (words = spry_result_stage(result, i, &count)); i++) mix(&digest, words, count * sizeof *words);
  const SpryStats *stats = spry_result_stats(result);
  if (stats) mix(&digest, stats->hash, sizeof stats->hash);
  const SpryReflection *reflection = spry_result_reflection(result);
  for (uint32_t i = 0; reflection && i < reflection->descriptor_count; i++)
    mix(&digest, &reflection->descriptors[i]->field->access, sizeof(uint32_t));
  for (size_t i = 0; i < spry_result_message_count(result); i++) {
    text = spry_result_message(result, i)->text;
    mix(&digest, text, strlen(text));
  }
  return digest;
}

static SpryStatus add_listed_pass(SpryOptions *options, const char *listed) {
  char flag[80];
  snprintf(flag, sizeof flag, "%.*s", (int)strcspn(listed, "=[ "), listed);
  return spry_options_add_pass(options, flag);
}

static Outcome call(size_t number, const SpryContext *context, const Sample *sample) {
  SpryOptions *options = spry_options_create(context);
  SpryTarget target;
  SpryStatus status = options ? spry_target_from_name("vulkan1.3", &target) : SPRY_ERROR_MEMORY;
  if (!status) status = spry_options_set(options, SPRY_OPTION_TARGET, target);
  Tool *tool = number < TOOL_COUNT ? calls[number].tool : spry_optimize;
  if (!status && number >= TOOL_COUNT) status = add_listed_pass(options, call_name(number));
  if (!status && number < TOOL_COUNT && calls[number].pass) status = spry_options_add_pass(options, calls[number].pass);
  if (!status && number < TOOL_COUNT && calls[number].option)
    status = spry_options_set(options, calls[number].option, 1);
  SpryResult *result = NULL;
  if (!status && tool) status = tool(context, options, sample->words, sample->word_count, &result);
  if (!status && !tool) status = spry_assemble(context, options, sample->text, sample->length, &result);
  Outcome outcome = {status, digest_of(status, result)};
  spry_result_destroy(result);
  spry_options_destroy(options);
  return outcome;
}

SPRY_API const Workload workload = {spry_context_create, spry_context_destroy, TOOL_COUNT, call_count, call_name, call};
