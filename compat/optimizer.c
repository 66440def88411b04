/* The library SPIRV-Tools-opt: an optimizer is a list of flags. */
#include <stdlib.h>
#include <string.h>

#include "spirv-tools/spry_bridge.h"

struct spv_optimizer_t {
  spv_context context;
  spv_message_consumer consumer;
  char **flags;
  size_t flag_count;
  uint32_t switches;
  bool out_of_memory; /* a pass was lost, and not every function that adds one can say so */
};

static void forward_message(void *user, spv_message_level_t level, const spv_position_t *position,
                            const char *message) {
  const spv_optimizer_t *optimizer = user;
  if (optimizer->consumer && level != SPV_MSG_INFO) optimizer->consumer(level, "", position, message);
}

spv_optimizer_t *spvOptimizerCreate(spv_target_env env) {
  spv_optimizer_t *optimizer = malloc(sizeof *optimizer);
  if (!optimizer) return NULL;
  *optimizer = (spv_optimizer_t){spvContextCreate(env)};
  spvSprySetConsumer(optimizer->context, forward_message, optimizer);
  if (optimizer->context) return optimizer;
  free(optimizer);
  return NULL;
}

void spvOptimizerDestroy(spv_optimizer_t *optimizer) {
  if (!optimizer) return;
  for (size_t i = 0; i < optimizer->flag_count; i++) free(optimizer->flags[i]);
  free(optimizer->flags);
  spvContextDestroy(optimizer->context);
  free(optimizer);
}

void spvOptimizerSetMessageConsumer(spv_optimizer_t *optimizer, spv_message_consumer consumer) {
  optimizer->consumer = consumer;
}

static bool append_flag(spv_optimizer_t *optimizer, const char *flag) {
  char **flags = realloc(optimizer->flags, (optimizer->flag_count + 1) * sizeof *flags);
  if (flags) optimizer->flags = flags;
  size_t size = strlen(flag) + 1;
  char *copy = flags ? malloc(size) : NULL;
  if (copy) flags[optimizer->flag_count++] = memcpy(copy, flag, size);
  optimizer->out_of_memory |= !copy;
  return copy != NULL;
}

void spvOptimizerRegisterLegalizationPasses(spv_optimizer_t *optimizer) { append_flag(optimizer, "--legalize-hlsl"); }
void spvOptimizerRegisterPerformancePasses(spv_optimizer_t *optimizer) { append_flag(optimizer, "-O"); }
void spvOptimizerRegisterSizePasses(spv_optimizer_t *optimizer) { append_flag(optimizer, "-Os"); }

bool spvOptimizerRegisterPassFromFlag(spv_optimizer_t *optimizer, const char *flag) {
  return spvSpryCheckPass(optimizer->context, flag) && append_flag(optimizer, flag);
}

bool spvOptimizerRegisterPassesFromFlags(spv_optimizer_t *optimizer, const char **flags, size_t flag_count) {
  for (size_t i = 0; i < flag_count; i++) {
    if (!spvOptimizerRegisterPassFromFlag(optimizer, flags[i])) return false;
  }
  return true;
}

bool spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(spv_optimizer_t *optimizer, const char **flags,
                                                                    size_t flag_count) {
  optimizer->switches |= SPV_SPRY_PRESERVE_INTERFACE;
  return spvOptimizerRegisterPassesFromFlags(optimizer, flags, flag_count);
}

spv_result_t spvOptimizerRun(spv_optimizer_t *optimizer, const uint32_t *words, size_t word_count,
                             spv_binary *optimized, spv_optimizer_options options) {
  if (!optimizer || !optimized) return SPV_ERROR_INVALID_POINTER;
  if (optimizer->out_of_memory) return SPV_ERROR_OUT_OF_MEMORY;
  return spvSpryOptimize(optimizer->context, (const char *const *)optimizer->flags, optimizer->flag_count,
                         optimizer->switches, options, words, word_count, optimized);
}
