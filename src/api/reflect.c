#include "reflect/reflect.h"

#include "api/call.h"
#include "reflect/stats.h"

static const Index *read_to_reflect(Job *job, const ModuleInput *input) {
  return index_read(job, &job->arena, input->words, input->word_count, 0);
}

static const void *keep_reflection(Job *job, Keep *keep, const void *input) {
  return reflect_module(job, &job->arena, keep, read_to_reflect(job, input));
}

SpryStatus spry_reflect(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                        size_t word_count, SpryResult **result) {
  return api_call_keeping(context, options, KEPT_REFLECTION, keep_reflection, &(ModuleInput){words, word_count},
                          result);
}

const SpryReflection *spry_result_reflection(const SpryResult *result) { return api_kept(result, KEPT_REFLECTION); }

static const void *keep_stats(Job *job, Keep *keep, const void *input) {
  return measure_module(job, keep, read_to_reflect(job, input));
}

SpryStatus spry_stats(const SpryContext *context, const SpryOptions *options, const uint32_t *words, size_t word_count,
                      SpryResult **result) {
  return api_call_keeping(context, options, KEPT_STATS, keep_stats, &(ModuleInput){words, word_count}, result);
}

const SpryStats *spry_result_stats(const SpryResult *result) { return api_kept(result, KEPT_STATS); }
