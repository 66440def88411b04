#include "api/call.h"
#include "pipeline/pipeline.h"
#include "prepare/prepared.h"

typedef struct SpecializeInput {
  ModuleInput module;
  const SprySpecialization *values;
} SpecializeInput;

/* The values travel as a flag, so that the pipeline treats them like any others. */
static PassFlag *prepend_values(Job *job, const SprySpecialization *values, PassFlag *next) {
  static const char digits[] = "0123456789abcdef";
  if (!values || !values->entry_count) return next;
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
  pipeline_run(job, input->module.words, input->module.word_count, prepend_values(job, input->values, flags));
}

SpryStatus spry_specialize(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                           size_t word_count, const SprySpecialization *values, SpryResult **result) {
  return api_call(context, options, specialize, &(SpecializeInput){{words, word_count}, values}, result);
}

/* ---- Prepared modules ---- */

typedef struct Preparation {
  ModuleInput module;
  SpryPrepared **prepared;
} Preparation;

static void prepare(Job *job, void *argument) {
  const Preparation *preparation = argument;
  if (!preparation->prepared) job_fail(job, SPRY_ERROR_ARGUMENT, "there is no place for the prepared module");
  *preparation->prepared = prepare_module(job, preparation->module.words, preparation->module.word_count);
}

SpryStatus spry_prepare(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                        size_t word_count, SpryPrepared **prepared, SpryResult **result) {
  SpryPrepared *made = NULL;
  Preparation preparation = {{words, word_count}, prepared ? &made : NULL};
  SpryStatus status = api_call(context, options, prepare, &preparation, result);
  if (status != SPRY_OK) spry_prepared_destroy(made);
  if (prepared) *prepared = status == SPRY_OK ? made : NULL;
  return status;
}

void spry_prepared_destroy(SpryPrepared *prepared) {
  if (prepared) release_prepared(prepared);
}

typedef struct VariantInput {
  const SpryPrepared *prepared;
  const SprySpecialization *values;
  const char *settings;
} VariantInput;

static void specialize_prepared(Job *job, void *argument) {
  const VariantInput *input = argument;
  PassFlag *flags = pass_flag_prepend(&job->arena, "--fold-spec-const-op-composite", NULL);
  flags = pass_flag_prepend(&job->arena, "--freeze-spec-const", flags);
  if (input->settings && *input->settings)
    flags = pass_flag_prepend(&job->arena, arena_printf(&job->arena, "--set-spec-const=%s", input->settings), flags);
  Span words = make_variant(job, input->prepared, prepend_values(job, input->values, flags));
  job_output_words(job, words.items, words.count);
}

static SpryStatus call_for_variant(VariantInput input, SpryResult **result) {
  if (!input.prepared) return api_call(NULL, NULL, NULL, NULL, result);
  const SpryOptions *options = &input.prepared->options;
  return api_call(&(SpryContext){options->allocator}, options, specialize_prepared, &input, result);
}

SpryStatus spry_specialize_prepared(const SpryPrepared *prepared, const SprySpecialization *values,
                                    SpryResult **result) {
  return call_for_variant((VariantInput){prepared, values}, result);
}

SpryStatus spry_specialize_prepared_by_name(const SpryPrepared *prepared, const char *settings, SpryResult **result) {
  return call_for_variant((VariantInput){prepared, .settings = settings}, result);
}
