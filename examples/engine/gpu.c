#include "gpu.h"

#include <stdlib.h>
#include <string.h>

#define TYPE(name) VK_STRUCTURE_TYPE_##name

enum { TEXTURE_SIZE = 8, TEXEL_BYTES = 16, MOST_TARGETS = 8 };

Gpu gpu;

void must(int holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "failed: %s\n", what);
  exit(2);
}

float noise(uint32_t seed) {
  for (int round = 0; round < 3; round++) seed = (seed ^ seed >> 15) * 0x2C1B3C6Du + 1;
  return (float)(seed >> 20) / 4096;
}

static void start_recording(void) {
  MUST(vkBeginCommandBuffer(gpu.commands, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
}

/* With every feature that the device has. */
void open_gpu(void) {
  VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
  VkInstance instance;
  MUST(vkCreateInstance(&(VkInstanceCreateInfo){TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application}, NULL,
                        &instance));
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  must(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical) >= 0 && physical, "finding a device");
  VkPhysicalDeviceMeshShaderFeaturesEXT mesh = {TYPE(PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT)};
  VkPhysicalDeviceVulkan13Features features13 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), &mesh};
  VkPhysicalDeviceVulkan12Features features12 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), &features13};
  VkPhysicalDeviceVulkan11Features features11 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES), &features12};
  VkPhysicalDeviceFeatures2 features = {TYPE(PHYSICAL_DEVICE_FEATURES_2), &features11};
  vkGetPhysicalDeviceFeatures2(physical, &features);
  VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), NULL, 0, 0, 1, &(float){1}};
  VkDeviceCreateInfo device = {TYPE(DEVICE_CREATE_INFO),
                               &features,
                               0,
                               1,
                               &queue,
                               .enabledExtensionCount = mesh.meshShader,
                               .ppEnabledExtensionNames = &(const char *){VK_EXT_MESH_SHADER_EXTENSION_NAME}};
  MUST(vkCreateDevice(physical, &device, NULL, &gpu.device));
  vkGetDeviceQueue(gpu.device, 0, 0, &gpu.queue);
  VkCommandPoolCreateInfo pool = {TYPE(COMMAND_POOL_CREATE_INFO), NULL,
                                  VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
  VkCommandBufferAllocateInfo commands = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandBufferCount = 1};
  MUST(vkCreateCommandPool(gpu.device, &pool, NULL, &commands.commandPool));
  MUST(vkAllocateCommandBuffers(gpu.device, &commands, &gpu.commands));
  start_recording();
}

static void run_commands(void) {
  MUST(vkEndCommandBuffer(gpu.commands));
  VkSubmitInfo submit = {TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &gpu.commands};
  MUST(vkQueueSubmit(gpu.queue, 1, &submit, VK_NULL_HANDLE));
  MUST(vkQueueWaitIdle(gpu.queue));
  start_recording();
}

VkShaderModule make_shader_module(const uint32_t *words, size_t size) {
  VkShaderModule module;
  MUST(vkCreateShaderModule(
      gpu.device, &(VkShaderModuleCreateInfo){TYPE(SHADER_MODULE_CREATE_INFO), NULL, 0, size, words}, NULL, &module));
  return module;
}

static VkDeviceMemory allocate_memory(VkMemoryRequirements needs) {
  VkDeviceMemory memory;
  MUST(vkAllocateMemory(gpu.device, &(VkMemoryAllocateInfo){TYPE(MEMORY_ALLOCATE_INFO), NULL, needs.size}, NULL,
                        &memory));
  return memory;
}

char *make_buffer(uint32_t size, VkBuffer *buffer) {
  VkBufferUsageFlags usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                             VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                             VK_BUFFER_USAGE_VERTEX_BUFFER_BIT;
  MUST(vkCreateBuffer(gpu.device, &(VkBufferCreateInfo){TYPE(BUFFER_CREATE_INFO), NULL, 0, size, usage}, NULL, buffer));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(gpu.device, *buffer, &needs);
  VkDeviceMemory memory = allocate_memory(needs);
  MUST(vkBindBufferMemory(gpu.device, *buffer, memory, 0));
  void *mapped;
  MUST(vkMapMemory(gpu.device, memory, 0, size, 0, &mapped));
  return memset(mapped, 0, size);
}

VkSampler make_sampler(void) {
  VkSampler sampler;
  VkSamplerCreateInfo info = {TYPE(SAMPLER_CREATE_INFO), .magFilter = VK_FILTER_LINEAR, .minFilter = VK_FILTER_LINEAR};
  MUST(vkCreateSampler(gpu.device, &info, NULL, &sampler));
  return sampler;
}

typedef struct Image {
  VkImage image;
  VkImageView view;
  VkBufferImageCopy whole;
} Image;

static Image make_image(VkImageViewType type, VkFormat format, uint32_t size) {
  int is_cube = type == VK_IMAGE_VIEW_TYPE_CUBE || type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY,
      is_3d = type == VK_IMAGE_VIEW_TYPE_3D;
  uint32_t layers = is_3d || type == VK_IMAGE_VIEW_TYPE_2D ? 1 : 6;
  Image made = {.whole = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, layers},
                          .imageExtent = {size, size, is_3d ? 6 : 1}}};
  VkImageUsageFlags usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                            VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
  VkImageCreateInfo image = {TYPE(IMAGE_CREATE_INFO),
                             NULL,
                             is_cube ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0,
                             is_3d ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D,
                             format,
                             made.whole.imageExtent,
                             1,
                             layers,
                             VK_SAMPLE_COUNT_1_BIT,
                             .usage = usage};
  MUST(vkCreateImage(gpu.device, &image, NULL, &made.image));
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(gpu.device, made.image, &needs);
  MUST(vkBindImageMemory(gpu.device, made.image, allocate_memory(needs), 0));
  VkImageSubresourceRange range = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, layers};
  VkImageViewCreateInfo view = {TYPE(IMAGE_VIEW_CREATE_INFO), NULL, 0, made.image, type, format,
                                .subresourceRange = range};
  MUST(vkCreateImageView(gpu.device, &view, NULL, &made.view));
  VkImageMemoryBarrier barrier = {TYPE(IMAGE_MEMORY_BARRIER), .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = made.image,
                                  .subresourceRange = range};
  VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  vkCmdPipelineBarrier(gpu.commands, all, all, 0, 0, NULL, 0, NULL, 1, &barrier);
  return made;
}

VkImageView make_texture(VkImageViewType type) {
  Image made = make_image(type, VK_FORMAT_R32G32B32A32_SFLOAT, TEXTURE_SIZE);
  uint32_t size = 6 * TEXTURE_SIZE * TEXTURE_SIZE * TEXEL_BYTES;
  VkBuffer buffer;
  char *texels = make_buffer(size, &buffer);
  for (uint32_t at = 0; at < size; at += sizeof(float)) memcpy(texels + at, &(float){noise(at)}, sizeof(float));
  vkCmdCopyBufferToImage(gpu.commands, buffer, made.image, VK_IMAGE_LAYOUT_GENERAL, 1, &made.whole);
  run_commands();
  return made.view;
}

VkDescriptorSet allocate_set(VkDescriptorSetLayout layout, const VkDescriptorSetLayoutBinding *bindings,
                             uint32_t count) {
  VkDescriptorPoolSize *sizes = calloc(count + 1, sizeof *sizes);
  must(sizes != NULL, "allocating");
  for (uint32_t i = 0; i < count; i++)
    sizes[i] = (VkDescriptorPoolSize){bindings[i].descriptorType, bindings[i].descriptorCount};
  VkDescriptorPoolCreateInfo pool = {TYPE(DESCRIPTOR_POOL_CREATE_INFO), NULL, 0, 1, count, sizes};
  VkDescriptorSetAllocateInfo info = {TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorSetCount = 1,
                                      .pSetLayouts = &layout};
  MUST(vkCreateDescriptorPool(gpu.device, &pool, NULL, &info.descriptorPool));
  free(sizes);
  VkDescriptorSet set;
  MUST(vkAllocateDescriptorSets(gpu.device, &info, &set));
  return set;
}

static VkPipeline make_pipeline(const Drawing *drawing) {
  int has_patches = drawing->stage_bits & VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT;
  VkPipelineColorBlendAttachmentState blends[MOST_TARGETS];
  for (int i = 0; i < MOST_TARGETS; i++) blends[i] = (VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xF};
  VkPipelineRenderingCreateInfo rendering = {TYPE(PIPELINE_RENDERING_CREATE_INFO), NULL, 0, drawing->target_count,
                                             drawing->formats};
  VkPipelineVertexInputStateCreateInfo vertices = {TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO),
                                                   NULL,
                                                   0,
                                                   1,
                                                   &(VkVertexInputBindingDescription){0, drawing->vertex_bytes},
                                                   drawing->attribute_count,
                                                   drawing->attributes};
  VkPipelineInputAssemblyStateCreateInfo assembly = {
      TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
      .topology = has_patches ? VK_PRIMITIVE_TOPOLOGY_PATCH_LIST : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  VkPipelineTessellationStateCreateInfo patches = {TYPE(PIPELINE_TESSELLATION_STATE_CREATE_INFO),
                                                   .patchControlPoints = 3};
  VkPipelineViewportStateCreateInfo viewport = {TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO),
                                                NULL,
                                                0,
                                                1,
                                                &(VkViewport){0, 0, SIZE, SIZE, 0, 1},
                                                1,
                                                &(VkRect2D){{0}, {SIZE, SIZE}}};
  VkPipelineRasterizationStateCreateInfo raster = {TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO),
                                                   .depthClampEnable = VK_TRUE, .lineWidth = 1};
  VkPipelineMultisampleStateCreateInfo samples = {TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO), NULL, 0,
                                                  VK_SAMPLE_COUNT_1_BIT};
  VkPipelineColorBlendStateCreateInfo blend = {TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO),
                                               .attachmentCount = drawing->target_count, .pAttachments = blends};
  VkGraphicsPipelineCreateInfo info = {TYPE(GRAPHICS_PIPELINE_CREATE_INFO),
                                       &rendering,
                                       0,
                                       drawing->stage_count,
                                       drawing->stages,
                                       &vertices,
                                       &assembly,
                                       &patches,
                                       &viewport,
                                       &raster,
                                       &samples,
                                       NULL,
                                       &blend,
                                       NULL,
                                       drawing->layout};
  VkPipeline pipeline;
  MUST(vkCreateGraphicsPipelines(gpu.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
  return pipeline;
}

void draw_and_print(const Drawing *drawing) {
  Image targets[MOST_TARGETS] = {0};
  VkRenderingAttachmentInfo attachments[MOST_TARGETS];
  for (uint32_t i = 0; i < drawing->target_count; i++) {
    if (drawing->formats[i]) targets[i] = make_image(VK_IMAGE_VIEW_TYPE_2D, drawing->formats[i], SIZE);
    attachments[i] = (VkRenderingAttachmentInfo){TYPE(RENDERING_ATTACHMENT_INFO), NULL, targets[i].view,
                                                 VK_IMAGE_LAYOUT_GENERAL, .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
  }
  VkRenderingInfo rendering = {TYPE(RENDERING_INFO),  NULL,       0, {{0}, {SIZE, SIZE}}, 1, 0,
                               drawing->target_count, attachments};
  vkCmdBeginRendering(gpu.commands, &rendering);
  vkCmdBindPipeline(gpu.commands, VK_PIPELINE_BIND_POINT_GRAPHICS, make_pipeline(drawing));
  if (drawing->stage_bits & VK_SHADER_STAGE_MESH_BIT_EXT) {
    ((PFN_vkCmdDrawMeshTasksEXT)vkGetDeviceProcAddr(gpu.device, "vkCmdDrawMeshTasksEXT"))(gpu.commands, 1, 1, 1);
  } else {
    vkCmdDraw(gpu.commands, drawing->vertex_count, 1, 0, 0);
  }
  vkCmdEndRendering(gpu.commands);
  run_commands();
  VkBuffer buffer;
  const char *pixels = make_buffer(SIZE * SIZE * TEXEL_BYTES, &buffer);
  for (const Image *target = targets; target != targets + drawing->target_count; target++) {
    if (!target->view) continue;
    vkCmdCopyImageToBuffer(gpu.commands, target->image, VK_IMAGE_LAYOUT_GENERAL, buffer, 1, &target->whole);
    run_commands();
    must(fwrite(pixels, TEXEL_BYTES, SIZE * SIZE, stdout) == SIZE * SIZE, "writing the pixels");
  }
}
