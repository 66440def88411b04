#include "api/call.h"

static void refuse(Job *job, void *argument) {
  (void)argument;
  job_fail(job, SPRY_ERROR_INTERNAL, "this tool is not built yet");
}

SpryStatus spry_assemble(const SpryContext *context, const SpryOptions *options, const char *text, size_t length,
                         SpryResult **result) {
  (void)text, (void)length;
  return api_call(context, options, refuse, NULL, result);
}

SpryStatus spry_disassemble(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                            size_t word_count, SpryResult **result) {
  (void)words, (void)word_count;
  return api_call(context, options, refuse, NULL, result);
}
