/* The least Vulkan that can draw. It suits a device that runs on the CPU, such as lavapipe: it takes the first device
 * and its first kind of memory, waits in place of barriers, and frees nothing. */
#ifndef SPRY_EXAMPLE_GPU_H
#define SPRY_EXAMPLE_GPU_H

#include <stdio.h>
#include <vulkan/vulkan.h>

enum { SIZE = 32 };

typedef struct Gpu {
  VkDevice device;
  VkQueue queue;
  VkCommandBuffer commands; /* always recording */
} Gpu;

extern Gpu gpu;

/* Ends the program with the exit code 2 unless it holds. */
void must(int holds, const char *what);
#define MUST(call) must((call) == VK_SUCCESS, #call)

/* From 0 to 1. */
float noise(uint32_t seed);

void open_gpu(void);
VkShaderModule make_shader_module(const uint32_t *words, size_t size);
/* Returns its memory, zeroed. */
char *make_buffer(uint32_t size, VkBuffer *buffer);
VkSampler make_sampler(void);
VkImageView make_texture(VkImageViewType type);
VkDescriptorSet allocate_set(VkDescriptorSetLayout layout, const VkDescriptorSetLayoutBinding *bindings,
                             uint32_t count);

typedef struct Drawing {
  const VkPipelineShaderStageCreateInfo *stages;
  uint32_t stage_count;
  VkShaderStageFlags stage_bits;
  VkPipelineLayout layout;
  uint32_t vertex_count, vertex_bytes, attribute_count, target_count;
  const VkVertexInputAttributeDescription *attributes;
  const VkFormat *formats; /* of the targets, of which there are up to 8; 0 leaves a gap */
} Drawing;

void draw_and_print(const Drawing *drawing);

#endif
