#include "api/call.h"

static void refuse(Job *job, void *argument) {
  (void)argument;
  job_fail(job, SPRY_ERROR_INTERNAL, "this tool is not built yet");
}

SpryStatus spry_optimize(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                         size_t word_count, SpryResult **result) {
  (void)words, (void)word_count;
  return api_call(context, options, refuse, NULL, result);
}

const char *spry_pass_flag(size_t number, const char **summary) {
  (void)number, (void)summary;
  return NULL;
}
