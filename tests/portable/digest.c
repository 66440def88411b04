/* digest PACK: runs the tools on each input in the pack, and prints a hash of all that each gives. Two platforms must
 * print the same. One process does it all, since starting one is what emulators are slow at.
 *
 * An input is its size in bytes, as a word, and then a module or assembly, padded to whole words. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "spry.h"

enum { MAGIC_NUMBER = 0x07230203, FLAGS_PER_INPUT = 6, LARGEST_INPUT = 1 << 20 };

typedef SpryStatus Tool(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                        size_t word_count, SpryResult **result);

static SpryStatus specialize(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                             size_t word_count, SpryResult **result) {
  return spry_specialize(context, options, words, word_count, NULL, result);
}

static SpryStatus link_to_itself(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                                 size_t word_count, SpryResult **result) {
  SpryLinkInput inputs[] = {{words, word_count}, {words, word_count}};
  return spry_link(context, options, inputs, 2, result);
}

typedef struct Job {
  const char *name; /* a flag, for the optimizer */
  Tool *tool;
  SpryTarget target;
} Job;

static const Job jobs[] = {
    {"dis", spry_disassemble},   {"val", spry_validate, SPRY_TARGET_VULKAN_1_3},
    {"-O", spry_optimize},       {"-Os", spry_optimize},
    {"legalize", spry_legalize}, {"specialize", specialize},
    {"link", link_to_itself},    {"lint", spry_lint},
    {"cfg", spry_cfg},           {"run", spry_run},
};

static uint64_t mix(uint64_t hash, const void *data, size_t size) {
  for (size_t i = 0; i < size; i++) hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001B3u;
  return hash;
}

static uint64_t mix_string(uint64_t hash, const char *text) { return text ? mix(hash, text, strlen(text) + 1) : hash; }

static void print_result(size_t input, const char *job, SpryStatus status, const SpryResult *result) {
  size_t count;
  const uint32_t *words = spry_result_words(result, &count);
  uint64_t hash = mix(0xCBF29CE484222325u, words, words ? count * sizeof *words : 0);
  hash = mix_string(hash, spry_result_text(result, &count));
  for (size_t i = 0; i < spry_result_message_count(result); i++) {
    const SpryMessage *message = spry_result_message(result, i);
    hash = mix_string(mix_string(mix_string(hash, message->text), message->instruction), message->hint);
  }
  printf("%lu %s %d %016" PRIx64 "\n", (unsigned long)input, job, (int)status, hash);
}

static void run_job(const SpryContext *context, size_t input, Job job, const uint32_t *words, size_t count) {
  SpryOptions *options = spry_options_create(context);
  SpryResult *result = NULL;
  SpryStatus status = spry_options_set(options, SPRY_OPTION_TARGET, job.target);
  if (job.tool == spry_optimize) status = spry_options_add_pass(options, job.name);
  if (status == SPRY_OK) status = job.tool(context, options, words, count, &result);
  print_result(input, job.name, status, result);
  spry_result_destroy(result);
  spry_options_destroy(options);
}

static void run_jobs(const SpryContext *context, size_t input, const uint32_t *words, size_t count) {
  for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) run_job(context, input, jobs[i], words, count);
  size_t flag_count = 1;
  while (spry_pass_flag(flag_count, &(const char *){NULL})) flag_count++;
  /* The optimizer's other flags take turns. Those that need a value only give their error. */
  for (size_t i = 0; i < FLAGS_PER_INPUT; i++) {
    const char *usage = spry_pass_flag((input * FLAGS_PER_INPUT + i) % flag_count, &(const char *){NULL});
    char flag[128] = "";
    strncat(flag, usage, sizeof flag - 1);
    flag[strcspn(flag, "=[ ")] = '\0';
    run_job(context, input, (Job){flag, spry_optimize}, words, count);
  }
}

int main(int count, char **arguments) {
  static uint32_t words[LARGEST_INPUT / 4];
  FILE *pack = count == 2 ? fopen(arguments[1], "rb") : NULL;
  if (!pack) return EXIT_FAILURE;
  SpryContext *context = spry_context_create(NULL);
  uint32_t size;
  for (size_t input = 0; fread(&size, sizeof size, 1, pack); input++) {
    if (!size || size > sizeof words || !fread(words, (size + 3) & ~3u, 1, pack)) break;
    if (words[0] == MAGIC_NUMBER) {
      run_jobs(context, input, words, size / 4);
      continue;
    }
    SpryResult *result;
    SpryStatus status = spry_assemble(context, NULL, (const char *)words, size, &result);
    print_result(input, "as", status, result);
    size_t word_count;
    const uint32_t *module = spry_result_words(result, &word_count);
    if (module) run_jobs(context, input, module, word_count);
    spry_result_destroy(result);
  }
  bool read_all = feof(pack);
  fclose(pack);
  spry_context_destroy(context);
  return read_all ? 0 : EXIT_FAILURE;
}
