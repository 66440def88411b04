#include "val/validate.h"

#include "api/call.h"

static void validate(Job *job, void *argument) {
  const ModuleInput *input = argument;
  const Index *index = index_read(job, &job->arena, input->words, input->word_count, 0);
  if (!validate_and_advise(job, index)) job_abandon(job, SPRY_ERROR_INVALID);
}

SpryStatus spry_validate(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                         size_t word_count, SpryResult **result) {
  return api_call(context, options, validate, &(ModuleInput){words, word_count}, result);
}
