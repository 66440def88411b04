#include "grammar/target.h"

const Target targets[TARGET_COUNT] = {
    [SPRY_TARGET_ANY] = {"spv1.6", CLIENT_NONE, 0, 0x16, false},
    [SPRY_TARGET_SPV_1_0] = {"spv1.0", CLIENT_NONE, 0, 0x10, false},
    [SPRY_TARGET_SPV_1_1] = {"spv1.1", CLIENT_NONE, 0, 0x11, false},
    [SPRY_TARGET_SPV_1_2] = {"spv1.2", CLIENT_NONE, 0, 0x12, false},
    [SPRY_TARGET_SPV_1_3] = {"spv1.3", CLIENT_NONE, 0, 0x13, false},
    [SPRY_TARGET_SPV_1_4] = {"spv1.4", CLIENT_NONE, 0, 0x14, false},
    [SPRY_TARGET_SPV_1_5] = {"spv1.5", CLIENT_NONE, 0, 0x15, false},
    [SPRY_TARGET_SPV_1_6] = {"spv1.6", CLIENT_NONE, 0, 0x16, false},
    [SPRY_TARGET_VULKAN_1_0] = {"vulkan1.0", CLIENT_VULKAN, 0x10, 0x10, false},
    [SPRY_TARGET_VULKAN_1_1] = {"vulkan1.1", CLIENT_VULKAN, 0x11, 0x13, false},
    [SPRY_TARGET_VULKAN_1_1_SPV_1_4] = {"vulkan1.1spv1.4", CLIENT_VULKAN, 0x11, 0x14, false},
    [SPRY_TARGET_VULKAN_1_2] = {"vulkan1.2", CLIENT_VULKAN, 0x12, 0x15, false},
    [SPRY_TARGET_VULKAN_1_3] = {"vulkan1.3", CLIENT_VULKAN, 0x13, 0x16, false},
    [SPRY_TARGET_VULKAN_1_4] = {"vulkan1.4", CLIENT_VULKAN, 0x14, 0x16, false},
    [SPRY_TARGET_OPENCL_1_2] = {"opencl1.2", CLIENT_OPENCL, 0x12, 0x10, false},
    [SPRY_TARGET_OPENCL_1_2_EMBEDDED] = {"opencl1.2embedded", CLIENT_OPENCL, 0x12, 0x10, true},
    [SPRY_TARGET_OPENCL_2_0] = {"opencl2.0", CLIENT_OPENCL, 0x20, 0x10, false},
    [SPRY_TARGET_OPENCL_2_0_EMBEDDED] = {"opencl2.0embedded", CLIENT_OPENCL, 0x20, 0x10, true},
    [SPRY_TARGET_OPENCL_2_1] = {"opencl2.1", CLIENT_OPENCL, 0x21, 0x10, false},
    [SPRY_TARGET_OPENCL_2_1_EMBEDDED] = {"opencl2.1embedded", CLIENT_OPENCL, 0x21, 0x10, true},
    [SPRY_TARGET_OPENCL_2_2] = {"opencl2.2", CLIENT_OPENCL, 0x22, 0x12, false},
    [SPRY_TARGET_OPENCL_2_2_EMBEDDED] = {"opencl2.2embedded", CLIENT_OPENCL, 0x22, 0x12, true},
    [SPRY_TARGET_OPENGL_4_0] = {"opengl4.0", CLIENT_OPENGL, 0x40, 0x10, false},
    [SPRY_TARGET_OPENGL_4_1] = {"opengl4.1", CLIENT_OPENGL, 0x41, 0x10, false},
    [SPRY_TARGET_OPENGL_4_2] = {"opengl4.2", CLIENT_OPENGL, 0x42, 0x10, false},
    [SPRY_TARGET_OPENGL_4_3] = {"opengl4.3", CLIENT_OPENGL, 0x43, 0x10, false},
    [SPRY_TARGET_OPENGL_4_5] = {"opengl4.5", CLIENT_OPENGL, 0x45, 0x10, false},
};

bool target_from_name(const char *name, SpryTarget *target) {
  for (int i = SPRY_TARGET_ANY + 1; i < TARGET_COUNT; i++) {
    if (strcmp(targets[i].name, name) != 0) continue;
    *target = (SpryTarget)i;
    return true;
  }
  return false;
}
