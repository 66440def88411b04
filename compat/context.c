/* Versions, environments and contexts. */
#include <stdlib.h>

#include "compat.h"

const char *spvSoftwareVersionString(void) { return SPRY_PEER_RELEASE; }
const char *spvSoftwareVersionDetailsString(void) {
  return "SPIRV-Tools v" SPRY_PEER_RELEASE " (Spry " SPRY_VERSION ")";
}

/* An environment without a description is not supported. */
static const struct {
  SpryTarget target;
  char description[60];
} environments[SPV_ENV_MAX] = {
    [SPV_ENV_UNIVERSAL_1_0] = {SPRY_TARGET_SPV_1_0, "SPIR-V 1.0"},
    [SPV_ENV_UNIVERSAL_1_1] = {SPRY_TARGET_SPV_1_1, "SPIR-V 1.1"},
    [SPV_ENV_UNIVERSAL_1_2] = {SPRY_TARGET_SPV_1_2, "SPIR-V 1.2"},
    [SPV_ENV_UNIVERSAL_1_3] = {SPRY_TARGET_SPV_1_3, "SPIR-V 1.3"},
    [SPV_ENV_UNIVERSAL_1_4] = {SPRY_TARGET_SPV_1_4, "SPIR-V 1.4"},
    [SPV_ENV_UNIVERSAL_1_5] = {SPRY_TARGET_SPV_1_5, "SPIR-V 1.5"},
    [SPV_ENV_UNIVERSAL_1_6] = {SPRY_TARGET_SPV_1_6, "SPIR-V 1.6"},
    [SPV_ENV_VULKAN_1_0] = {SPRY_TARGET_VULKAN_1_0, "SPIR-V 1.0 (under Vulkan 1.0 semantics)"},
    [SPV_ENV_VULKAN_1_1] = {SPRY_TARGET_VULKAN_1_1, "SPIR-V 1.3 (under Vulkan 1.1 semantics)"},
    [SPV_ENV_VULKAN_1_1_SPIRV_1_4] = {SPRY_TARGET_VULKAN_1_1_SPV_1_4, "SPIR-V 1.4 (under Vulkan 1.1 semantics)"},
    [SPV_ENV_VULKAN_1_2] = {SPRY_TARGET_VULKAN_1_2, "SPIR-V 1.5 (under Vulkan 1.2 semantics)"},
    [SPV_ENV_VULKAN_1_3] = {SPRY_TARGET_VULKAN_1_3, "SPIR-V 1.6 (under Vulkan 1.3 semantics)"},
    [SPV_ENV_VULKAN_1_4] = {SPRY_TARGET_VULKAN_1_4, "SPIR-V 1.6 (under Vulkan 1.4 semantics)"},
    [SPV_ENV_OPENCL_1_2] = {SPRY_TARGET_OPENCL_1_2, "SPIR-V 1.0 (under OpenCL 1.2 Full Profile semantics)"},
    [SPV_ENV_OPENCL_EMBEDDED_1_2] = {SPRY_TARGET_OPENCL_1_2_EMBEDDED,
                                     "SPIR-V 1.0 (under OpenCL 1.2 Embedded Profile semantics)"},
    [SPV_ENV_OPENCL_2_0] = {SPRY_TARGET_OPENCL_2_0, "SPIR-V 1.0 (under OpenCL 2.0 Full Profile semantics)"},
    [SPV_ENV_OPENCL_EMBEDDED_2_0] = {SPRY_TARGET_OPENCL_2_0_EMBEDDED,
                                     "SPIR-V 1.0 (under OpenCL 2.0 Embedded Profile semantics)"},
    [SPV_ENV_OPENCL_2_1] = {SPRY_TARGET_OPENCL_2_1, "SPIR-V 1.0 (under OpenCL 2.1 Full Profile semantics)"},
    [SPV_ENV_OPENCL_EMBEDDED_2_1] = {SPRY_TARGET_OPENCL_2_1_EMBEDDED,
                                     "SPIR-V 1.0 (under OpenCL 2.1 Embedded Profile semantics)"},
    [SPV_ENV_OPENCL_2_2] = {SPRY_TARGET_OPENCL_2_2, "SPIR-V 1.2 (under OpenCL 2.2 Full Profile semantics)"},
    [SPV_ENV_OPENCL_EMBEDDED_2_2] = {SPRY_TARGET_OPENCL_2_2_EMBEDDED,
                                     "SPIR-V 1.2 (under OpenCL 2.2 Embedded Profile semantics)"},
    [SPV_ENV_OPENGL_4_0] = {SPRY_TARGET_OPENGL_4_0, "SPIR-V 1.0 (under OpenGL 4.0 semantics)"},
    [SPV_ENV_OPENGL_4_1] = {SPRY_TARGET_OPENGL_4_1, "SPIR-V 1.0 (under OpenGL 4.1 semantics)"},
    [SPV_ENV_OPENGL_4_2] = {SPRY_TARGET_OPENGL_4_2, "SPIR-V 1.0 (under OpenGL 4.2 semantics)"},
    [SPV_ENV_OPENGL_4_3] = {SPRY_TARGET_OPENGL_4_3, "SPIR-V 1.0 (under OpenGL 4.3 semantics)"},
    [SPV_ENV_OPENGL_4_5] = {SPRY_TARGET_OPENGL_4_5, "SPIR-V 1.0 (under OpenGL 4.5 semantics)"},
};

const char *spvTargetEnvDescription(spv_target_env env) {
  return (unsigned)env < SPV_ENV_MAX ? environments[env].description : "";
}

bool spvParseTargetEnv(const char *name, spv_target_env *env) {
  SpryTarget target;
  bool known = spry_target_from_name(name, &target) == SPRY_OK;
  if (env) *env = SPV_ENV_UNIVERSAL_1_0;
  for (int i = 0; known && env && i < SPV_ENV_MAX; i++) {
    if (environments[i].target == target) *env = (spv_target_env)i;
  }
  return known;
}

bool spvParseVulkanEnv(uint32_t vulkan_version, uint32_t spirv_version, spv_target_env *env) {
  static const struct {
    spv_target_env env;
    uint32_t vulkan_minor, spirv_minor;
  } steps[] = {
      {SPV_ENV_VULKAN_1_0, 0, 0}, {SPV_ENV_VULKAN_1_1, 1, 3}, {SPV_ENV_VULKAN_1_1_SPIRV_1_4, 1, 4},
      {SPV_ENV_VULKAN_1_2, 2, 5}, {SPV_ENV_VULKAN_1_3, 3, 6}, {SPV_ENV_VULKAN_1_4, 4, 6},
  };
  for (size_t i = 0; i < COUNT_OF(steps); i++) {
    if (vulkan_version > (1u << 22 | steps[i].vulkan_minor << 12)) continue;
    if (spirv_version > (1u << 16 | steps[i].spirv_minor << 8)) continue;
    *env = steps[i].env;
    return true;
  }
  return false;
}

spv_context spvContextCreate(spv_target_env env) {
  spv_context context = *spvTargetEnvDescription(env) ? malloc(sizeof *context) : NULL;
  if (!context) return NULL;
  *context = (spv_context_t){spry_context_create(NULL), environments[env].target};
  if (context->spry) return context;
  free(context);
  return NULL;
}

void spvContextDestroy(spv_context context) {
  if (context) spry_context_destroy(context->spry);
  free(context);
}

void spvSprySetConsumer(spv_context context, spv_spry_consumer *consumer, void *user) {
  if (!context) return;
  context->consumer = consumer;
  context->user = user;
}
