#include "link/link.h"

#include "api/call.h"

typedef struct LinkInputs {
  const SpryLinkInput *items;
  size_t count;
} LinkInputs;

static void link_all(Job *job, void *argument) {
  const LinkInputs *inputs = argument;
  Words words = link_modules(job, inputs->items, inputs->count);
  job_output_words(job, words.items, words.count);
}

SpryStatus spry_link(const SpryContext *context, const SpryOptions *options, const SpryLinkInput *inputs,
                     size_t input_count, SpryResult **result) {
  return api_call(context, options, link_all, &(LinkInputs){inputs, input_count}, result);
}
