#include "api/call.h"
#include "pipeline/pipeline.h"

static void legalize_first(Job *job, void *argument) {
  static const char name[] = "--legalize-hlsl";
  const ModuleInput *input = argument;
  PassFlag *flag = arena_alloc(&job->arena, sizeof *flag + sizeof name);
  flag->next = job->options->first_pass;
  memcpy(flag->text, name, sizeof name);
  pipeline_run(job, input->words, input->word_count, flag);
}

SpryStatus spry_legalize(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                         size_t word_count, SpryResult **result) {
  return api_call(context, options, legalize_first, &(ModuleInput){words, word_count}, result);
}
