#include "api/call.h"
#include "pipeline/pipeline.h"

typedef struct SpecializeInput {
  ModuleInput module;
  const SprySpecialization *values;
} SpecializeInput;

/* The values travel as a flag, so that the pipeline treats them like any others. */
static PassFlag *prepend_values(Job *job, const SprySpecialization *values, PassFlag *next) {
  static const char digits[] = "0123456789abcdef";
  if (!values->entries || !values->data)
    job_fail(job, SPRY_ERROR_ARGUMENT, "the specialization has a count of entries, but no entries or no data");
  Text text = {.arena = &job->arena};
  text_add(&text, "--set-spec-const-default-bytes=");
  for (const SprySpecializationEntry *entry = values->entries; entry < values->entries + values->entry_count; entry++) {
    if (entry->offset > values->data_size || entry->size > values->data_size - entry->offset)
      job_fail(job, SPRY_ERROR_ARGUMENT, "specialization constant %u: its bytes lie outside the data",
               entry->constant_id);
    text_add_unsigned(&text, entry->constant_id);
    text_add_char(&text, ':');
    const uint8_t *bytes = (const uint8_t *)values->data + entry->offset;
    for (size_t i = 0; i < entry->size; i++) {
      text_add_char(&text, digits[bytes[i] >> 4]);
      text_add_char(&text, digits[bytes[i] & 15]);
    }
    text_add_char(&text, ' ');
  }
  return pass_flag_prepend(&job->arena, text_string(&text), next);
}

static void specialize(Job *job, void *argument) {
  const SpecializeInput *input = argument;
  PassFlag *flags = job->options->first_pass;
  flags = pass_flag_prepend(&job->arena, flags ? "--fold-spec-const-op-composite" : "-O", flags);
  flags = pass_flag_prepend(&job->arena, "--freeze-spec-const", flags);
  if (input->values && input->values->entry_count) flags = prepend_values(job, input->values, flags);
  pipeline_run(job, input->module.words, input->module.word_count, flags);
}

SpryStatus spry_specialize(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                           size_t word_count, const SprySpecialization *values, SpryResult **result) {
  return api_call(context, options, specialize, &(SpecializeInput){{words, word_count}, values}, result);
}
