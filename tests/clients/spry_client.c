/* A client of spry.h. */
#include <spry.h>

#include "client.h"

/* Spry has a function of this name inside, which must not clash. */
int arena_clear(void);
int arena_clear(void) { return 0; }

static int count_calls(void *calls, const SpryInstruction *instruction) {
  *(int *)calls += !strcmp(spry_opcode_name(instruction->words[0] & 0xFFFF), "OpFunctionCall");
  return 0;
}

static int calls_in(const SpryContext *context, const SpryResult *module) {
  size_t count;
  const uint32_t *words = spry_result_words(module, &count);
  int calls = 0;
  CHECK(spry_parse(context, words, count, count_calls, &calls, NULL) == SPRY_OK);
  return calls;
}

int main(int count, char **arguments) {
  const char *text = read_shader(count, arguments);
  SpryContext *context = spry_context_create(NULL);
  SpryOptions *options = spry_options_create(context);
  CHECK(spry_options_set(options, SPRY_OPTION_TARGET, SPRY_TARGET_VULKAN_1_3) == SPRY_OK);
  CHECK(spry_options_add_pass(options, "-O") == SPRY_OK);
  SpryResult *before, *after;
  size_t word_count;
  CHECK(spry_assemble(context, options, text, strlen(text), &before) == SPRY_OK);
  const uint32_t *words = spry_result_words(before, &word_count);
  CHECK(spry_optimize(context, options, words, word_count, &after) == SPRY_OK);
  CHECK(calls_in(context, before) == 1 && calls_in(context, after) == 0);
  spry_result_destroy(before);
  spry_result_destroy(after);
  spry_options_destroy(options);
  spry_context_destroy(context);
  return arena_clear();
}
