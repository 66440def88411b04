/* The option objects. */
#include <stdlib.h>

#include "compat.h"

spv_validator_options spvValidatorOptionsCreate(void) { return calloc(1, sizeof(spv_validator_options_t)); }
void spvValidatorOptionsDestroy(spv_validator_options options) { free(options); }

void spvValidatorOptionsSetUniversalLimit(spv_validator_options options, spv_validator_limit limit, uint32_t value) {
  /* Both lists of limits are in the same order. */
  _Static_assert(SPRY_OPTION_MAX_STRUCT_MEMBERS + spv_validator_limit_max_id_bound == SPRY_OPTION_MAX_ID_BOUND, "");
  if ((unsigned)limit > spv_validator_limit_max_id_bound) return;
  choose(&options->settings, (SpryOption)(SPRY_OPTION_MAX_STRUCT_MEMBERS + limit), value);
}

#define VALIDATOR_SWITCH(Name, option)                                           \
  void spvValidatorOptionsSet##Name(spv_validator_options options, bool value) { \
    choose(&options->settings, option, value);                                   \
  }

VALIDATOR_SWITCH(RelaxStoreStruct, SPRY_OPTION_RELAX_STRUCT_STORE)
VALIDATOR_SWITCH(RelaxLogicalPointer, SPRY_OPTION_RELAX_LOGICAL_POINTER)
VALIDATOR_SWITCH(BeforeHlslLegalization, SPRY_OPTION_BEFORE_HLSL_LEGALIZATION)
VALIDATOR_SWITCH(RelaxBlockLayout, SPRY_OPTION_RELAX_BLOCK_LAYOUT)
VALIDATOR_SWITCH(UniformBufferStandardLayout, SPRY_OPTION_UNIFORM_BUFFER_STANDARD_LAYOUT)
VALIDATOR_SWITCH(ScalarBlockLayout, SPRY_OPTION_SCALAR_BLOCK_LAYOUT)
VALIDATOR_SWITCH(WorkgroupScalarBlockLayout, SPRY_OPTION_WORKGROUP_SCALAR_BLOCK_LAYOUT)
VALIDATOR_SWITCH(SkipBlockLayout, SPRY_OPTION_SKIP_BLOCK_LAYOUT)
VALIDATOR_SWITCH(AllowLocalSizeId, SPRY_OPTION_ALLOW_LOCAL_SIZE_ID)
VALIDATOR_SWITCH(AllowOffsetTextureOperand, SPRY_OPTION_ALLOW_OFFSET_TEXTURE_OPERAND)
VALIDATOR_SWITCH(AllowVulkan32BitBitwise, SPRY_OPTION_ALLOW_VULKAN_32_BIT_BITWISE)

void spvValidatorOptionsSetFriendlyNames(spv_validator_options options, bool value) {
  choose(&options->settings, SPRY_OPTION_RAW_IDS, !value);
}

#define DESCRIPTOR_LAYOUT(Name, NAME)                                                               \
  void spvValidatorOptionsSet##Name##DescriptorLayout(spv_validator_options options, uint32_t size, \
                                                      uint32_t alignment) {                         \
    choose(&options->settings, SPRY_OPTION_##NAME##_DESCRIPTOR_SIZE, size);                         \
    choose(&options->settings, SPRY_OPTION_##NAME##_DESCRIPTOR_ALIGNMENT, alignment);               \
  }

DESCRIPTOR_LAYOUT(Buffer, BUFFER)
DESCRIPTOR_LAYOUT(Image, IMAGE)
DESCRIPTOR_LAYOUT(Sampler, SAMPLER)
DESCRIPTOR_LAYOUT(Tensor, TENSOR)

spv_optimizer_options spvOptimizerOptionsCreate(void) { return calloc(1, sizeof(spv_optimizer_options_t)); }
void spvOptimizerOptionsDestroy(spv_optimizer_options options) { free(options); }
void spvOptimizerOptionsSetRunValidator(spv_optimizer_options options, bool value) {
  choose(&options->settings, SPRY_OPTION_SKIP_VALIDATION, !value);
}
void spvOptimizerOptionsSetValidatorOptions(spv_optimizer_options options, spv_validator_options validator) {
  options->validator = validator->settings;
}
void spvOptimizerOptionsSetMaxIdBound(spv_optimizer_options options, uint32_t value) {
  choose(&options->settings, SPRY_OPTION_MAX_ID_BOUND, value);
}
void spvOptimizerOptionsSetPreserveBindings(spv_optimizer_options options, bool value) {
  choose(&options->settings, SPRY_OPTION_PRESERVE_BINDINGS, value);
}
void spvOptimizerOptionsSetPreserveSpecConstants(spv_optimizer_options options, bool value) {
  choose(&options->settings, SPRY_OPTION_PRESERVE_SPEC_CONSTANTS, value);
}

/* Nothing in the public interface reads these two. They exist so that its clients link. */
struct spv_reducer_options_t {
  uint32_t step_limit, target_function;
  bool fail_on_validation_error;
};

spv_reducer_options spvReducerOptionsCreate(void) { return calloc(1, sizeof(spv_reducer_options_t)); }
void spvReducerOptionsDestroy(spv_reducer_options options) { free(options); }
void spvReducerOptionsSetStepLimit(spv_reducer_options options, uint32_t value) { options->step_limit = value; }
void spvReducerOptionsSetFailOnValidationError(spv_reducer_options options, bool value) {
  options->fail_on_validation_error = value;
}
void spvReducerOptionsSetTargetFunction(spv_reducer_options options, uint32_t value) {
  options->target_function = value;
}

struct spv_fuzzer_options_t {
  uint32_t seed, shrinker_step_limit;
  int32_t replay_range;
  bool validate_replay, validate_passes, all_passes;
};

spv_fuzzer_options spvFuzzerOptionsCreate(void) { return calloc(1, sizeof(spv_fuzzer_options_t)); }
void spvFuzzerOptionsDestroy(spv_fuzzer_options options) { free(options); }
void spvFuzzerOptionsEnableReplayValidation(spv_fuzzer_options options) { options->validate_replay = true; }
void spvFuzzerOptionsSetRandomSeed(spv_fuzzer_options options, uint32_t value) { options->seed = value; }
void spvFuzzerOptionsSetReplayRange(spv_fuzzer_options options, int32_t value) { options->replay_range = value; }
void spvFuzzerOptionsSetShrinkerStepLimit(spv_fuzzer_options options, uint32_t value) {
  options->shrinker_step_limit = value;
}
void spvFuzzerOptionsEnableFuzzerPassValidation(spv_fuzzer_options options) { options->validate_passes = true; }
void spvFuzzerOptionsEnableAllPasses(spv_fuzzer_options options) { options->all_passes = true; }
