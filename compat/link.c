/* The linker, which is in the core library like all of Spry. */
#include <stdlib.h>

#include "compat.h"

spv_result_t spvSpryRunLinker(spv_const_context context, const uint32_t *const *modules, const size_t *word_counts,
                              const char *const *names, size_t count, uint32_t switches, spv_binary *linked) {
  static const struct {
    uint32_t bit;
    SpryOption option;
  } options[] = {
      {SPV_SPRY_CREATE_LIBRARY, SPRY_OPTION_LINK_CREATE_LIBRARY},
      {SPV_SPRY_ALLOW_PARTIAL_LINKAGE, SPRY_OPTION_LINK_ALLOW_PARTIAL},
      {SPV_SPRY_ALLOW_POINTER_MISMATCH, SPRY_OPTION_LINK_ALLOW_POINTER_MISMATCH},
      {SPV_SPRY_USE_HIGHEST_VERSION, SPRY_OPTION_LINK_USE_HIGHEST_VERSION},
      {SPV_SPRY_VERIFY_IDS, SPRY_OPTION_LINK_VERIFY_IDS},
  };
  Call call = {context};
  SpryLinkInput *inputs = calloc(count + 1, sizeof *inputs);
  if (!spvSpryBegin(&call, NULL) || !inputs) {
    call.status = SPRY_ERROR_MEMORY;
  } else if (switches & SPV_SPRY_FUNCTION_VARIANTS) {
    spvSpryDeliver(&call, &(SpryMessage){.text = "Spry does not build modules with SPV_INTEL_function_variants"});
    call.status = SPRY_ERROR_ARGUMENT;
  } else {
    /* The environment does not limit the modules' version here: Slang links SPIR-V 1.6 in a context for 1.5. */
    spry_options_set(call.options, SPRY_OPTION_TARGET, SPRY_TARGET_ANY);
    for (size_t i = 0; i < COUNT_OF(options); i++)
      spry_options_set(call.options, options[i].option, !!(switches & options[i].bit));
    for (size_t i = 0; i < count; i++) inputs[i] = (SpryLinkInput){modules[i], word_counts[i], names ? names[i] : NULL};
    call.status = spry_link(context->spry, call.options, inputs, count, &call.result);
  }
  free(inputs);
  return spvSpryEnd(&call, linked, NULL);
}
