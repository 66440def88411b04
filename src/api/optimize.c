#include "api/call.h"
#include "pipeline/pipeline.h"

static void optimize(Job *job, void *argument) {
  const ModuleInput *input = argument;
  pipeline_run(job, input->words, input->word_count, job->options->first_pass);
}

SpryStatus spry_optimize(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                         size_t word_count, SpryResult **result) {
  return api_call(context, options, optimize, &(ModuleInput){words, word_count}, result);
}

const char *spry_pass_flag(size_t number, const char **summary) {
  const PassFlagRow *row = pass_flag_row(number);
  if (summary) *summary = row ? row->summary : NULL;
  return row ? row->name : NULL;
}
