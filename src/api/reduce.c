#include "reduce/reduce.h"

#include "api/call.h"

typedef struct ReduceInput {
  ModuleInput module;
  uint64_t *number;
} ReduceInput;

static void reduce(Job *job, void *argument) {
  const ReduceInput *input = argument;
  if (!input->number) job_fail(job, SPRY_ERROR_ARGUMENT, "the candidate's number is missing");
  Words words = reduce_module(job, input->module.words, input->module.word_count, input->number);
  if (words.count) job_output_words(job, words.items, words.count);
}

SpryStatus spry_reduce(const SpryContext *context, const SpryOptions *options, const uint32_t *words, size_t word_count,
                       uint64_t *number, SpryResult **result) {
  return api_call(context, options, reduce, &(ReduceInput){{words, word_count}, number}, result);
}
