/* dispatch MODULE...: runs each compute module on the first Vulkan device and prints a hash of
 * the storage buffer (set 0, binding 0) that it leaves. Every module starts from the same bytes. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#define WORDS 4096
#define OK(call)                              \
  do {                                        \
    if ((call) != VK_SUCCESS) {               \
      fprintf(stderr, "failed: %s\n", #call); \
      exit(2);                                \
    }                                         \
  } while (0)
#define INFO(type, kind, ...) \
  &(type) { .sType = VK_STRUCTURE_TYPE_##kind, __VA_ARGS__ }

int main(int argc, char **argv) {
  VkInstance instance;
  VkPhysicalDevice gpu;
  VkDevice dev;
  VkQueue queue;
  uint32_t one = 1;
  OK(vkCreateInstance(
      INFO(VkInstanceCreateInfo, INSTANCE_CREATE_INFO,
           .pApplicationInfo = INFO(VkApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3)),
      0, &instance));
  vkEnumeratePhysicalDevices(instance, &one, &gpu);
  OK(vkCreateDevice(gpu,
                    INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
                         .pQueueCreateInfos = INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                                   .pQueuePriorities = &(float){1})),
                    0, &dev));
  vkGetDeviceQueue(dev, 0, 0, &queue);

  VkBuffer buffer;
  VkDeviceMemory memory;
  uint32_t *data;
  OK(vkCreateBuffer(
      dev, INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO, .size = WORDS * 4, .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT),
      0, &buffer));
  OK(vkAllocateMemory(dev, INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = WORDS * 4), 0, &memory));
  OK(vkBindBufferMemory(dev, buffer, memory, 0));
  OK(vkMapMemory(dev, memory, 0, VK_WHOLE_SIZE, 0, (void **)&data));

  VkDescriptorSetLayout set_layout;
  VkPipelineLayout layout;
  VkDescriptorPool pool;
  VkDescriptorSet set;
  OK(vkCreateDescriptorSetLayout(
      dev,
      INFO(VkDescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1,
           .pBindings = &(VkDescriptorSetLayoutBinding){0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                                        VK_SHADER_STAGE_COMPUTE_BIT, 0}),
      0, &set_layout));
  OK(vkCreatePipelineLayout(
      dev,
      INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = &set_layout), 0,
      &layout));
  OK(vkCreateDescriptorPool(
      dev,
      INFO(VkDescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = 1,
           .pPoolSizes = &(VkDescriptorPoolSize){VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}),
      0, &pool));
  OK(vkAllocateDescriptorSets(dev,
                              INFO(VkDescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = pool,
                                   .descriptorSetCount = 1, .pSetLayouts = &set_layout),
                              &set));
  vkUpdateDescriptorSets(dev, 1,
                         INFO(VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set, .descriptorCount = 1,
                              .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                              .pBufferInfo = &(VkDescriptorBufferInfo){buffer, 0, VK_WHOLE_SIZE}),
                         0, 0);
  VkCommandPool commands;
  OK(vkCreateCommandPool(dev, INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, .flags = 0), 0, &commands));

  for (int arg = 1; arg < argc; arg++) {
    static uint32_t code[1 << 22];
    FILE *file = fopen(argv[arg], "rb");
    if (!file) {
      perror(argv[arg]);
      return 2;
    }
    size_t size = fread(code, 1, sizeof code, file);
    fclose(file);
    uint32_t x = 2463534242u;
    for (int i = 0; i < WORDS; i++) {
      x ^= x << 13;
      x ^= x >> 17;
      x ^= x << 5;
      data[i] = i % 3 ? x : x % 9;
    }
    VkShaderModule shader;
    VkPipeline pipeline;
    VkCommandBuffer cmd;
    OK(vkCreateShaderModule(
        dev, INFO(VkShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = code), 0, &shader));
    OK(vkCreateComputePipelines(
        dev, 0, 1,
        INFO(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO, .layout = layout,
             .stage = *INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
                            .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = shader, .pName = "main")),
        0, &pipeline));
    OK(vkAllocateCommandBuffers(dev,
                                INFO(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = commands,
                                     .commandBufferCount = 1),
                                &cmd));
    OK(vkBeginCommandBuffer(cmd, INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, .flags = 0)));
    vkCmdBindPipeline(cmd, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(cmd, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, 0);
    vkCmdDispatch(cmd, 1, 1, 1);
    OK(vkEndCommandBuffer(cmd));
    OK(vkQueueSubmit(queue, 1, INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &cmd), 0));
    OK(vkQueueWaitIdle(queue));
    uint64_t hash = 14695981039346656037u;
    for (int i = 0; i < WORDS; i++) hash = (hash ^ data[i]) * 1099511628211u;
    printf("%016llx\n", (unsigned long long)hash);
    fflush(stdout);
    vkDestroyPipeline(dev, pipeline, 0);
    vkDestroyShaderModule(dev, shader, 0);
  }
  return 0;
}
