/* draw VERTEX FRAGMENT...: draws one triangle over a square of SIZE pixels with each fragment module, on the first
 * Vulkan device, and writes the pixels to standard output as four floats each.
 *
 * Set 0 holds pairs of images whose every level, layer and texel differs; see `bindings`. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#define MUST(call) must((call) == VK_SUCCESS, #call)
#define INFO(Type, kind, ...) (&(Type){.sType = VK_STRUCTURE_TYPE_##kind, __VA_ARGS__})

enum { SIZE = 32, TEXTURE_SIZE = 64, LEVELS = 7, BUFFER_BYTES = 1 << 23 };

typedef struct Binding {
  VkDescriptorType type;
  uint32_t count;
  VkImageViewType view;
  uint32_t layers;
  int is_depth;
  VkFilter filter;
  VkSamplerAddressMode address;
} Binding;

static const Binding bindings[] = {
    {VK_DESCRIPTOR_TYPE_SAMPLER, 1},
    {VK_DESCRIPTOR_TYPE_SAMPLER, 1, .is_depth = 1},
    {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1, VK_IMAGE_VIEW_TYPE_2D, 1},
    {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1, VK_IMAGE_VIEW_TYPE_2D, 1},
    {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1, VK_IMAGE_VIEW_TYPE_2D_ARRAY, 2},
    {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1, VK_IMAGE_VIEW_TYPE_2D_ARRAY, 2},
    {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1, VK_IMAGE_VIEW_TYPE_CUBE, 6},
    {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1, VK_IMAGE_VIEW_TYPE_CUBE, 6},
    {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1, VK_IMAGE_VIEW_TYPE_2D, 1, .is_depth = 1},
    {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1, VK_IMAGE_VIEW_TYPE_2D, 1, .is_depth = 1},
    {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 3, VK_IMAGE_VIEW_TYPE_2D, 1},
    {VK_DESCRIPTOR_TYPE_SAMPLER, 1, .filter = VK_FILTER_LINEAR},
    {VK_DESCRIPTOR_TYPE_SAMPLER, 1, .filter = VK_FILTER_LINEAR, .address = VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT},
    {VK_DESCRIPTOR_TYPE_SAMPLER, 1, .filter = VK_FILTER_LINEAR, .address = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE},
    {VK_DESCRIPTOR_TYPE_SAMPLER, 1, .filter = VK_FILTER_LINEAR, .address = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER},
    {VK_DESCRIPTOR_TYPE_SAMPLER, 1, .filter = VK_FILTER_LINEAR, .is_depth = 1},
};
enum { BINDING_COUNT = sizeof bindings / sizeof *bindings };

typedef struct Gpu {
  VkDevice device;
  VkQueue queue;
  VkCommandBuffer commands;
  VkBuffer buffer; /* carries texels in, and pixels out */
  float *floats;
  uint32_t floats_used, random;
} Gpu;

static void must(int holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "failed: %s\n", what);
  exit(1);
}

static VkDeviceMemory allocate(const Gpu *gpu, VkDeviceSize size) {
  VkDeviceMemory memory;
  MUST(vkAllocateMemory(gpu->device, INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = size), NULL,
                        &memory));
  return memory;
}

static Gpu open_gpu(void) {
  Gpu gpu = {.random = 1};
  VkInstance instance;
  VkPhysicalDevice physical;
  VkCommandPool pool;
  uint32_t count = 1;
  VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
  MUST(vkCreateInstance(INFO(VkInstanceCreateInfo, INSTANCE_CREATE_INFO, .pApplicationInfo = &application), NULL,
                        &instance));
  must(vkEnumeratePhysicalDevices(instance, &count, &physical) >= 0 && count, "finding a device");
  VkPhysicalDeviceVulkan13Features newest = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceVulkan12Features newer = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &newest};
  VkPhysicalDeviceFeatures2 features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &newer};
  vkGetPhysicalDeviceFeatures2(physical, &features);
  VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                   .pQueuePriorities = &(float){1}};
  MUST(vkCreateDevice(physical,
                      INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO, .pNext = &features, .queueCreateInfoCount = 1,
                           .pQueueCreateInfos = &queue),
                      NULL, &gpu.device));
  vkGetDeviceQueue(gpu.device, 0, 0, &gpu.queue);
  MUST(vkCreateCommandPool(
      gpu.device,
      INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT),
      NULL, &pool));
  MUST(vkAllocateCommandBuffers(
      gpu.device,
      INFO(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1),
      &gpu.commands));
  MUST(vkCreateBuffer(gpu.device,
                      INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO, .size = BUFFER_BYTES,
                           .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT),
                      NULL, &gpu.buffer));
  VkDeviceMemory memory = allocate(&gpu, BUFFER_BYTES);
  MUST(vkBindBufferMemory(gpu.device, gpu.buffer, memory, 0));
  MUST(vkMapMemory(gpu.device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&gpu.floats));
  MUST(vkBeginCommandBuffer(gpu.commands, INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, .flags = 0)));
  return gpu;
}

/* Runs what was recorded, and starts recording again. */
static void flush(const Gpu *gpu) {
  MUST(vkEndCommandBuffer(gpu->commands));
  MUST(vkQueueSubmit(gpu->queue, 1,
                     INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &gpu->commands),
                     VK_NULL_HANDLE));
  MUST(vkQueueWaitIdle(gpu->queue));
  MUST(vkBeginCommandBuffer(gpu->commands, INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, .flags = 0)));
}

typedef struct Image {
  VkImage image;
  VkImageView view;
  VkImageAspectFlags aspect;
} Image;

static Image make_image(const Gpu *gpu, const Binding *kind, uint32_t size, uint32_t levels, VkImageUsageFlags usage) {
  Image made = {.aspect = kind->is_depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT};
  VkFormat format = kind->is_depth ? VK_FORMAT_D32_SFLOAT : VK_FORMAT_R32G32B32A32_SFLOAT;
  VkImageSubresourceRange range = {made.aspect, 0, levels, 0, kind->layers};
  VkMemoryRequirements needs;
  MUST(vkCreateImage(
      gpu->device,
      INFO(VkImageCreateInfo, IMAGE_CREATE_INFO,
           .flags = kind->view == VK_IMAGE_VIEW_TYPE_CUBE ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0,
           .imageType = VK_IMAGE_TYPE_2D, .format = format, .extent = {size, size, 1}, .mipLevels = levels,
           .arrayLayers = kind->layers, .samples = VK_SAMPLE_COUNT_1_BIT, .usage = usage),
      NULL, &made.image));
  vkGetImageMemoryRequirements(gpu->device, made.image, &needs);
  MUST(vkBindImageMemory(gpu->device, made.image, allocate(gpu, needs.size), 0));
  MUST(vkCreateImageView(gpu->device,
                         INFO(VkImageViewCreateInfo, IMAGE_VIEW_CREATE_INFO, .image = made.image,
                              .viewType = kind->view, .format = format, .subresourceRange = range),
                         NULL, &made.view));
  vkCmdPipelineBarrier(gpu->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                       NULL, 0, NULL, 1,
                       INFO(VkImageMemoryBarrier, IMAGE_MEMORY_BARRIER, .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                            .image = made.image, .subresourceRange = range));
  return made;
}

/* The green of a colour texel is its level, and the rest is noise. */
static VkImageView make_texture(Gpu *gpu, const Binding *kind) {
  Image made =
      make_image(gpu, kind, TEXTURE_SIZE, LEVELS, VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT);
  for (uint32_t level = 0; level < LEVELS; level++) {
    uint32_t size = TEXTURE_SIZE >> level, count = size * size * kind->layers * 4;
    VkBufferImageCopy copy = {gpu->floats_used * sizeof(float),
                              .imageSubresource = {made.aspect, level, 0, kind->layers},
                              .imageExtent = {size, size, 1}};
    for (uint32_t i = 0; i < count; i++) {
      gpu->random = gpu->random * 1664525u + 1013904223u;
      gpu->floats[gpu->floats_used++] =
          !kind->is_depth && i % 4 == 1 ? (float)level : (float)(gpu->random >> 16) / 65536;
    }
    vkCmdCopyBufferToImage(gpu->commands, gpu->buffer, made.image, VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
  }
  return made.view;
}

static VkSampler make_sampler(const Gpu *gpu, const Binding *kind) {
  VkSampler sampler;
  MUST(vkCreateSampler(
      gpu->device,
      INFO(VkSamplerCreateInfo, SAMPLER_CREATE_INFO, .compareEnable = (VkBool32)kind->is_depth,
           .compareOp = VK_COMPARE_OP_LESS, .maxLod = VK_LOD_CLAMP_NONE, .magFilter = kind->filter,
           .minFilter = kind->filter, .mipmapMode = (VkSamplerMipmapMode)kind->filter, .addressModeU = kind->address,
           .addressModeV = kind->address, .borderColor = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE),
      NULL, &sampler));
  return sampler;
}

static VkPipelineLayout make_set(Gpu *gpu, VkDescriptorSet *set) {
  VkDescriptorSetLayoutBinding slots[BINDING_COUNT];
  VkDescriptorPoolSize sizes[BINDING_COUNT];
  for (uint32_t i = 0; i < BINDING_COUNT; i++) {
    slots[i] = (VkDescriptorSetLayoutBinding){i, bindings[i].type, bindings[i].count, VK_SHADER_STAGE_FRAGMENT_BIT};
    sizes[i] = (VkDescriptorPoolSize){bindings[i].type, bindings[i].count};
  }
  VkDescriptorSetLayout set_layout;
  VkDescriptorPool pool;
  VkPipelineLayout layout;
  MUST(vkCreateDescriptorSetLayout(gpu->device,
                                   INFO(VkDescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                        .bindingCount = BINDING_COUNT, .pBindings = slots),
                                   NULL, &set_layout));
  MUST(vkCreateDescriptorPool(gpu->device,
                              INFO(VkDescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
                                   .poolSizeCount = BINDING_COUNT, .pPoolSizes = sizes),
                              NULL, &pool));
  MUST(vkAllocateDescriptorSets(gpu->device,
                                INFO(VkDescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = pool,
                                     .descriptorSetCount = 1, .pSetLayouts = &set_layout),
                                set));
  MUST(vkCreatePipelineLayout(
      gpu->device,
      INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = &set_layout),
      NULL, &layout));
  for (uint32_t i = 0; i < BINDING_COUNT; i++) {
    for (uint32_t element = 0; element < bindings[i].count; element++) {
      VkDescriptorImageInfo info = {.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
      if (bindings[i].type == VK_DESCRIPTOR_TYPE_SAMPLER) {
        info.sampler = make_sampler(gpu, &bindings[i]);
      } else {
        info.imageView = make_texture(gpu, &bindings[i]);
      }
      vkUpdateDescriptorSets(
          gpu->device, 1,
          INFO(VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = *set, .dstBinding = i, .dstArrayElement = element,
               .descriptorCount = 1, .descriptorType = bindings[i].type, .pImageInfo = &info),
          0, NULL);
    }
  }
  return layout;
}

static VkPipelineShaderStageCreateInfo load_stage(const Gpu *gpu, VkShaderStageFlagBits stage, const char *path) {
  static uint32_t code[1 << 18];
  FILE *file = fopen(path, "rb");
  must(file != NULL, path);
  size_t size = fread(code, 1, sizeof code, file);
  fclose(file);
  VkPipelineShaderStageCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = stage,
                                          .pName = "main"};
  MUST(vkCreateShaderModule(gpu->device,
                            INFO(VkShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = code),
                            NULL, &info.module));
  return info;
}

static VkPipeline make_pipeline(const Gpu *gpu, VkPipelineLayout layout, const char *vertex, const char *fragment) {
  VkPipelineShaderStageCreateInfo stages[] = {load_stage(gpu, VK_SHADER_STAGE_VERTEX_BIT, vertex),
                                              load_stage(gpu, VK_SHADER_STAGE_FRAGMENT_BIT, fragment)};
  VkGraphicsPipelineCreateInfo info = {
      VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
      INFO(VkPipelineRenderingCreateInfo, PIPELINE_RENDERING_CREATE_INFO, .colorAttachmentCount = 1,
           .pColorAttachmentFormats = &(VkFormat){VK_FORMAT_R32G32B32A32_SFLOAT}),
      .stageCount = 2,
      .pStages = stages,
      .pVertexInputState =
          INFO(VkPipelineVertexInputStateCreateInfo, PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, .flags = 0),
      .pInputAssemblyState = INFO(VkPipelineInputAssemblyStateCreateInfo, PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                  .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST),
      .pViewportState = INFO(VkPipelineViewportStateCreateInfo, PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1,
                             .pViewports = &(VkViewport){0, 0, SIZE, SIZE, 0, 1}, .scissorCount = 1,
                             .pScissors = &(VkRect2D){.extent = {SIZE, SIZE}}),
      .pRasterizationState =
          INFO(VkPipelineRasterizationStateCreateInfo, PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1),
      .pMultisampleState = INFO(VkPipelineMultisampleStateCreateInfo, PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT),
      .pColorBlendState =
          INFO(VkPipelineColorBlendStateCreateInfo, PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = 1,
               .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 15}),
      .layout = layout,
  };
  VkPipeline pipeline;
  MUST(vkCreateGraphicsPipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
  return pipeline;
}

int main(int count, char **arguments) {
  Gpu gpu = open_gpu();
  VkDescriptorSet set;
  VkPipelineLayout layout = make_set(&gpu, &set);
  Image target = make_image(&gpu, &(Binding){.view = VK_IMAGE_VIEW_TYPE_2D, .layers = 1}, SIZE, 1,
                            VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
  VkRenderingAttachmentInfo attachment = {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, .imageView = target.view,
                                          .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                          .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
  VkBufferImageCopy copy = {.imageSubresource = {target.aspect, 0, 0, 1}, .imageExtent = {SIZE, SIZE, 1}};
  flush(&gpu);
  for (int i = 2; i < count; i++) {
    vkCmdBeginRendering(gpu.commands,
                        INFO(VkRenderingInfo, RENDERING_INFO, .renderArea.extent = {SIZE, SIZE}, .layerCount = 1,
                             .colorAttachmentCount = 1, .pColorAttachments = &attachment));
    vkCmdBindPipeline(gpu.commands, VK_PIPELINE_BIND_POINT_GRAPHICS,
                      make_pipeline(&gpu, layout, arguments[1], arguments[i]));
    vkCmdBindDescriptorSets(gpu.commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout, 0, 1, &set, 0, NULL);
    vkCmdDraw(gpu.commands, 3, 1, 0, 0);
    vkCmdEndRendering(gpu.commands);
    flush(&gpu);
    vkCmdCopyImageToBuffer(gpu.commands, target.image, VK_IMAGE_LAYOUT_GENERAL, gpu.buffer, 1, &copy);
    flush(&gpu);
    must(fwrite(gpu.floats, 4 * sizeof(float) * SIZE, SIZE, stdout) == SIZE, "writing the pixels");
  }
  return 0;
}
