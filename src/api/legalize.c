#include "api/call.h"
#include "pipeline/pipeline.h"

static void legalize_first(Job *job, void *argument) {
  const ModuleInput *input = argument;
  pipeline_run(job, input->words, input->word_count,
               pass_flag_prepend(&job->arena, "--legalize-hlsl", job->options->first_pass));
}

SpryStatus spry_legalize(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                         size_t word_count, SpryResult **result) {
  return api_call(context, options, legalize_first, &(ModuleInput){words, word_count}, result);
}
