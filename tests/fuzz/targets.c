/* A module's generator word, which no tool reads, picks the options, so that every input is a plain module. */
#include "targets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum { MEMORY_CAP = 1 << 29 };

void print_messages(const SpryResult *result) {
  for (size_t i = 0; i < spry_result_message_count(result); i++) {
    const SpryMessage *message = spry_result_message(result, i);
    fprintf(stderr, "  %s\n", message->text);
    if (message->instruction) fprintf(stderr, "    %s\n", message->instruction);
  }
}

static void require(bool holds, const char *promise, const SpryResult *result) {
  if (holds) return;
  fprintf(stderr, "broken promise: %s\n", promise);
  print_messages(result);
  abort();
}

/* Checks what every call promises, and destroys the result. */
static void finish(SpryStatus status, SpryResult *result) {
  require(status != SPRY_ERROR_MEMORY, "a small input takes little memory", result);
  require(status == SPRY_OK || spry_result_message_count(result), "a failure has a message", result);
  if (status == SPRY_ERROR_INTERNAL) on_internal_error(result);
  spry_result_destroy(result);
}

static uint32_t choices_of(const void *data, size_t size) { return size >= 12 ? ((const uint32_t *)data)[2] : 0; }

static void choose_target(SpryOptions *options, uint32_t choices) {
  static const SpryTarget targets[] = {SPRY_TARGET_ANY,        SPRY_TARGET_VULKAN_1_3, SPRY_TARGET_VULKAN_1_0,
                                       SPRY_TARGET_VULKAN_1_4, SPRY_TARGET_OPENCL_2_2, SPRY_TARGET_OPENGL_4_5,
                                       SPRY_TARGET_SPV_1_6,    SPRY_TARGET_OPENCL_1_2};
  spry_options_set(options, SPRY_OPTION_TARGET, targets[choices % COUNT_OF(targets)]);
}

static void choose_switches(SpryOptions *options, SpryOption first, SpryOption last, uint32_t bits) {
  for (uint32_t option = first; option <= last; option++, bits >>= 1) spry_options_set(options, option, bits & 1);
}

static void assemble(const SpryContext *context, SpryOptions *options, const void *data, size_t size) {
  SpryResult *result;
  spry_options_set(options, SPRY_OPTION_PRESERVE_NUMERIC_IDS, size & 1);
  SpryStatus status = spry_assemble(context, options, data, size, &result);
  size_t count;
  const uint32_t *words = spry_result_words(result, &count);
  SpryResult *verdict = NULL, *restated;
  if (words && spry_validate(context, options, words, count, &verdict) != SPRY_OK && verdict) {
    SpryStatus restating = spry_restate_messages(context, options, data, size, verdict, &restated);
    finish(restating, restated);
  }
  spry_result_destroy(verdict);
  finish(status, result);
}

static int check_operands(void *user, const SpryInstruction *instruction) {
  (void)user;
  uint32_t covered = 1;
  for (size_t i = 0; i < instruction->operand_count; i++) covered += instruction->operands[i].word_count;
  require(covered == instruction->words[0] >> 16, "operands cover their instruction", NULL);
  return 0;
}

static void read_module(const SpryContext *context, SpryOptions *options, const void *data, size_t size) {
  SpryResult *result;
  SpryStatus status = spry_parse(context, data, size / 4, check_operands, NULL, &result);
  finish(status, result);
  choose_switches(options, SPRY_OPTION_COLOR, SPRY_OPTION_UNKNOWN_OPCODES, choices_of(data, size));
  status = spry_disassemble(context, options, data, size / 4, &result);
  finish(status, result);
}

static int check_item(void *user, const SpryEmbedded *item) {
  (void)user;
  require(!item->file_name || !strpbrk(item->file_name, "/\\"), "a file name has no folder in it", NULL);
  return 0;
}

/* The tools that take any module that decodes. */
static void inspect(const SpryContext *context, SpryOptions *options, const void *data, size_t size) {
  SpryResult *result;
  SpryStatus status;
  choose_switches(options, SPRY_OPTION_DIFF_CONTEXT, SPRY_OPTION_CFG_LINES, choices_of(data, size) >> 2);
  switch (choices_of(data, size) % 4) {
    case 0: status = spry_lint(context, options, data, size / 4, &result); break;
    case 1: status = spry_cfg(context, options, data, size / 4, &result); break;
    case 2: status = spry_diff(context, options, data, size / 4, data, size / 4, &result); break;
    default: status = spry_extract(context, data, size / 4, check_item, NULL, &result);
  }
  finish(status, result);
}

static void validate(const SpryContext *context, SpryOptions *options, const void *data, size_t size) {
  uint32_t choices = choices_of(data, size);
  choose_target(options, choices);
  choose_switches(options, SPRY_OPTION_RELAX_LOGICAL_POINTER, SPRY_OPTION_BEFORE_HLSL_LEGALIZATION, choices >> 3);
  SpryResult *result;
  SpryStatus status = spry_validate(context, options, data, size / 4, &result);
  finish(status, result);
}

/* A recipe, or any one pass that needs no value. */
static void choose_pass(SpryOptions *options, uint32_t choices) {
  static const char *const recipes[] = {"-O", "-Os", "--legalize-hlsl"};
  const char *summary, *listed = choices % 4 == 3 ? spry_pass_flag(choices / 4 % 128, &summary) : NULL;
  char flag[80] = "";
  if (listed) snprintf(flag, sizeof flag, "%.*s", (int)strcspn(listed, "=[ "), listed);
  if (spry_options_add_pass(options, flag) != SPRY_OK) spry_options_add_pass(options, recipes[choices % 4 % 3]);
}

static void optimize(const SpryContext *context, SpryOptions *options, const void *data, size_t size) {
  uint32_t choices = choices_of(data, size);
  choose_target(options, choices % 2);
  choose_pass(options, choices >> 1);
  SpryResult *result;
  SpryStatus status = spry_optimize(context, options, data, size / 4, &result);
  finish(status, result);
}

/* On an invalid module the IR's verifier may well object, and that is an error like any other. */
static void optimize_unvalidated(const SpryContext *context, SpryOptions *options, const void *data, size_t size) {
  spry_options_set(options, SPRY_OPTION_SKIP_VALIDATION, 1);
  choose_pass(options, choices_of(data, size) >> 1);
  SpryResult *result;
  SpryStatus status = spry_optimize(context, options, data, size / 4, &result);
  finish(status == SPRY_ERROR_INTERNAL ? SPRY_ERROR_INVALID : status, result);
}

/* A second magic number starts the second module. Without one, the input stands alone or twice. Returns the count. */
static size_t split_modules(const void *data, size_t size, SpryLinkInput inputs[2]) {
  const uint32_t *words = data;
  size_t count = size / 4, first = count ? 1 : 0;
  while (first < count && words[first] != words[0]) first++;
  inputs[0] = (SpryLinkInput){words, first, "first"};
  inputs[1] = first < count ? (SpryLinkInput){words + first, count - first, NULL} : (SpryLinkInput){words, count, NULL};
  return first < count || choices_of(data, size) & 1 ? 2 : 1;
}

static void link_modules(const SpryContext *context, SpryOptions *options, const void *data, size_t size) {
  uint32_t choices = choices_of(data, size);
  SpryLinkInput inputs[2];
  size_t count = split_modules(data, size, inputs);
  choose_switches(options, SPRY_OPTION_LINK_CREATE_LIBRARY, SPRY_OPTION_LINK_VERIFY_IDS, choices >> 1);
  SpryResult *result;
  SpryStatus status = spry_link(context, options, inputs, count, &result);
  finish(status, result);
}

static void pipeline(const SpryContext *context, SpryOptions *options, const void *data, size_t size) {
  bool skips_validation = choices_of(data, size) & 2;
  spry_options_set(options, SPRY_OPTION_SKIP_VALIDATION, skips_validation);
  SpryLinkInput stages[2];
  size_t count = split_modules(data, size, stages);
  SpryResult *result;
  SpryStatus status = spry_pipeline(context, options, stages, count, &result);
  finish(skips_validation && status == SPRY_ERROR_INTERNAL ? SPRY_ERROR_INVALID : status, result);
}

static void check_field(const SpryReflection *reflection, const SpryField *field) {
  require(field->name && field->type, "a field has a name and a type", NULL);
  require(field->pointee == SPRY_NONE || field->pointee < reflection->pointee_count, "a pointee is listed", NULL);
  for (uint32_t i = 0; i < field->member_count; i++) {
    require(!(field->members[i]->access & ~field->access), "a struct has the accesses of its members", NULL);
    check_field(reflection, field->members[i]);
  }
}

static void reflect(const SpryContext *context, SpryOptions *options, const void *data, size_t size) {
  SpryResult *result;
  SpryStatus status = spry_reflect(context, options, data, size / 4, &result);
  const SpryReflection *reflection = spry_result_reflection(result);
  for (uint32_t i = 0; reflection && i < reflection->descriptor_count; i++)
    check_field(reflection, reflection->descriptors[i]->field);
  finish(status, result);
  status = spry_stats(context, options, data, size / 4, &result);
  finish(status, result);
}

static void edit(const SpryContext *context, SpryOptions *options, const void *data, size_t size) {
  static const char *const flags[] = {
      "--keep-entry-point=main",
      "--rename-entry-point=other",
      "--move-binding=0:0=1:1",
      "--shift-bindings=ubo=1,texture=2",
      "--set-spec-const=0=1",
      "--add-build-id",
      "--strip-debug-except=interface,lines,build-id",
      "--strip-debug-except=names",
  };
  spry_options_add_pass(options, flags[choices_of(data, size) % COUNT_OF(flags)]);
  SpryResult *result;
  SpryStatus status = spry_optimize(context, options, data, size / 4, &result);
  finish(status, result);
}

/* Walks through the first candidates, and so through most ways to cut a small module. */
static void reduce(const SpryContext *context, SpryOptions *options, const void *data, size_t size) {
  spry_options_set(options, SPRY_OPTION_REDUCE_FAIL_ON_INVALID, 1);
  bool found = true;
  for (uint64_t number = 0, step = 0; found && step < 40; number++, step++) {
    SpryResult *result;
    SpryStatus status = spry_reduce(context, options, data, size / 4, &number, &result);
    found = spry_result_words(result, NULL);
    finish(status, result);
  }
}

static void prepare(const SpryContext *context, SpryOptions *options, const void *data, size_t size) {
  static const char *const variants[] = {"", "0=0 1=0 2=0", "0=1 1=1 2=1", "0=3 1=2"};
  SpryPrepared *prepared;
  SpryResult *result;
  SpryStatus status = spry_prepare(context, options, data, size / 4, &prepared, &result);
  finish(status, result);
  for (size_t i = 0; prepared && i < COUNT_OF(variants); i++) {
    status = spry_specialize_prepared_by_name(prepared, variants[i], &result);
    finish(status, result);
  }
  spry_prepared_destroy(prepared);
}

static int check_event(void *user, const SpryEvent *event) {
  (void)user;
  require(event->name && event->type && event->text, "an event has its strings", NULL);
  return 0;
}

static void dispatch(const SpryContext *context, SpryOptions *options, const void *data, size_t size) {
  uint32_t choices = choices_of(data, size), memory[25] = {3, 1, 4, 1, 5};
  const SprySetting offered[] = {
      {SPRY_SETTING_MEMORY, "0:0", NULL, memory, sizeof memory},
      {SPRY_SETTING_VALUES, "0:1", "2"},
      {SPRY_SETTING_IMAGE, "0:0", "4x4,levels=all"},
      {SPRY_SETTING_EXPECT, "0:0", "1"},
      {SPRY_SETTING_SAVE, "0:0", ""},
      {SPRY_SETTING_PICTURE, "out:0", ""},
      {SPRY_SETTING_TRACE, NULL, "0"},
      {SPRY_SETTING_SHOW_INPUTS},
  };
  SprySetting settings[3 + COUNT_OF(offered)] = {
      {SPRY_SETTING_MAX_STEPS, NULL, "5000"}, {SPRY_SETTING_SHOW_OUTPUTS}, {SPRY_SETTING_CHECK}};
  size_t count = choices & 1 ? 2 : 3;
  for (size_t i = 0; i < COUNT_OF(offered); i++)
    if (choices >> (i + 1) & 1) settings[count++] = offered[i];
  SpryResult *result;
  SpryStatus status = spry_dispatch(context, options, data, size / 4, settings, count, check_event, NULL, &result);
  finish(status, result);
}

static const Target targets[] = {
    {"assemble", assemble, true}, {"read", read_module},  {"inspect", inspect},
    {"validate", validate},       {"optimize", optimize}, {"unvalidated", optimize_unvalidated},
    {"link", link_modules},       {"reduce", reduce},     {"pipeline", pipeline},
    {"reflect", reflect},         {"edit", edit},         {"prepare", prepare},
    {"dispatch", dispatch},
};

const Target *find_target(const char *name, size_t length) {
  for (size_t i = 0; i < COUNT_OF(targets); i++) {
    if (strlen(targets[i].name) == length && !memcmp(targets[i].name, name, length)) return &targets[i];
  }
  return NULL;
}

static void *allocate(void *held, size_t size) {
  if (size > MEMORY_CAP - *(size_t *)held) return NULL;
  *(size_t *)held += size;
  return malloc(size);
}

static void release(void *held, void *block, size_t size) {
  *(size_t *)held -= size;
  free(block);
}

void run_target(const Target *target, const uint8_t *data, size_t size) {
  size_t held = 0;
  if (!target->takes_text) size -= size % 4;
  void *aligned = malloc(size ? size : 1);
  if (size) memcpy(aligned, data, size);
  SpryContext *context = spry_context_create(&(SpryAllocator){allocate, release, &held});
  SpryOptions *options = spry_options_create(context);
  target->run(context, options, aligned, size);
  spry_options_destroy(options);
  spry_context_destroy(context);
  free(aligned);
  require(!held, "every byte comes back", NULL);
}
