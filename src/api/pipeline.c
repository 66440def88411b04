#include "api/call.h"
#include "stages/stages.h"

typedef struct StageInputs {
  const SpryLinkInput *items;
  size_t count;
} StageInputs;

static const void *keep_stages(Job *job, Keep *keep, const void *argument) {
  const StageInputs *inputs = argument;
  return build_pipeline(job, keep, inputs->items, inputs->count);
}

SpryStatus spry_pipeline(const SpryContext *context, const SpryOptions *options, const SpryLinkInput *stages,
                         size_t stage_count, SpryResult **result) {
  return api_call_keeping(context, options, KEPT_STAGES, keep_stages, &(StageInputs){stages, stage_count}, result);
}

const uint32_t *spry_result_stage(const SpryResult *result, size_t number, size_t *word_count) {
  const StageOutputs *outputs = api_kept(result, KEPT_STAGES);
  StageWords stage = outputs && number < outputs->count ? outputs->items[number] : (StageWords){0};
  if (word_count) *word_count = stage.count;
  return stage.words;
}
