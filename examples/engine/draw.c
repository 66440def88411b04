/* draw STAGE.spv...: builds a Vulkan pipeline from the reflection of its stages alone, and draws with it.
 *
 * It knows nothing else of the shaders, so it makes up the contents of their buffers, textures and vertices. The pixels
 * of each fragment output go to standard output, as SIZE x SIZE x 4 numbers of 32 bits. gpu.c has the Vulkan that is
 * the same for any shader. */
#include <string.h>

#include "gpu.h"
#include "spry.h"

enum { MAX_STAGES = 5, MAX_SETS = 8, MAX_BINDINGS = 64, MAX_LOCATIONS = 32, MAX_TARGETS = 8 };
enum { VERTEX_COUNT = 24, ATTRIBUTE_BYTES = 16, RUNTIME_LENGTH = 4, SPARE_BYTES = 4096, PUSH_BYTES = 256 };

typedef struct Stage {
  const SpryReflection *module;
  const SpryEntryPoint *entry;
} Stage;

typedef struct Program {
  Stage stages[MAX_STAGES];
  VkPipelineShaderStageCreateInfo infos[MAX_STAGES];
  uint32_t stage_count;
  VkShaderStageFlags stage_bits;
} Program;

static void add_stage(Program *program, const SpryContext *context, const char *path, uint32_t *words, size_t size) {
  SpryResult *result; /* it owns the reflection, and so stays until the program ends */
  SpryStatus status = spry_reflect(context, NULL, words, size / sizeof *words, &result);
  for (size_t i = 0; i < spry_result_message_count(result); i++)
    fprintf(stderr, "%s: %s\n", path, spry_result_message(result, i)->text);
  must(status == SPRY_OK && spry_result_reflection(result)->entry_point_count == 1, "finding one entry point");
  const SpryReflection *module = spry_result_reflection(result);
  const SpryEntryPoint *entry = module->entry_points[0];
  program->stage_bits |= entry->stage;
  program->stages[program->stage_count] = (Stage){module, entry};
  program->infos[program->stage_count++] = (VkPipelineShaderStageCreateInfo){
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = (VkShaderStageFlagBits)entry->stage,
      .module = make_shader_module(words, size), .pName = entry->name};
}

/* ---- Made-up contents ---- */

static void put_number(char *place, const SpryField *field, float value) {
  uint32_t integer = value > 0.5f;
  if (field->width == 32) memcpy(place, field->kind == SPRY_KIND_FLOAT ? (void *)&value : (void *)&integer, 4);
}

/* A matrix is close to the identity, so that the triangles stay in view. */
static void fill_field(char *memory, uint32_t offset, const SpryField *field, uint32_t dimension) {
  if (dimension < field->dimension_count) {
    const SpryDimension *array = field->dimensions[dimension];
    for (uint32_t i = 0; i < (array->length ? array->length : SPARE_BYTES / array->stride); i++)
      fill_field(memory, offset + i * array->stride, field, dimension + 1);
    return;
  }
  must(field->kind != SPRY_KIND_POINTER, "making up a pointer");
  for (uint32_t i = 0; i < field->member_count; i++)
    fill_field(memory, offset + field->members[i]->offset, field->members[i], 0);
  for (uint32_t column = 0; column < field->columns; column++) {
    for (uint32_t row = 0; row < field->rows; row++) {
      uint32_t at = offset + (field->row_major ? row * field->matrix_stride + column * field->width / 8
                                               : column * field->matrix_stride + row * field->width / 8);
      put_number(memory + at, field, field->columns == 1 ? noise(at) : (float)(row == column) + noise(at) / 16);
    }
  }
}

/* ---- Descriptors ---- */

typedef struct Binding {
  VkDescriptorSetLayoutBinding layout;
  const SpryDescriptor *declarations[MAX_STAGES];
  uint32_t declaration_count, size;
} Binding;

typedef struct Set {
  Binding bindings[MAX_BINDINGS];
  uint32_t count;
} Set;

static void add_binding(Set *set, const SpryDescriptor *descriptor, VkShaderStageFlags stage) {
  Binding *binding = set->bindings;
  while (binding != set->bindings + set->count && binding->layout.binding != descriptor->binding) binding++;
  must(binding != set->bindings + MAX_BINDINGS && binding->declaration_count < MAX_STAGES, "holding the bindings");
  if (binding == set->bindings + set->count) {
    binding->layout = (VkDescriptorSetLayoutBinding){descriptor->binding, (VkDescriptorType)descriptor->type};
    set->count++;
  }
  /* One stage may take the image and another the sampler. */
  if (binding->layout.descriptorType != (VkDescriptorType)descriptor->type) {
    must(descriptor->type <= VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, "giving one binding two types");
    binding->layout.descriptorType = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  }
  uint32_t count = descriptor->count ? descriptor->count : RUNTIME_LENGTH;
  if (count > binding->layout.descriptorCount) binding->layout.descriptorCount = count;
  if (descriptor->field->size > binding->size) binding->size = descriptor->field->size;
  binding->layout.stageFlags |= stage;
  binding->declarations[binding->declaration_count++] = descriptor;
}

static VkImageViewType view_type_of(const Binding *binding) {
  for (uint32_t i = 0; i < binding->declaration_count; i++) {
    const char *type = binding->declarations[i]->field->type; /* such as "sampler2DArray" */
    must(!strstr(type, "MS") && !strstr(type, "1D") && !strstr(type, "Shadow"), "making up such an image");
    if (strstr(type, "3D")) return VK_IMAGE_VIEW_TYPE_3D;
    if (strstr(type, "Cube")) return strstr(type, "Array") ? VK_IMAGE_VIEW_TYPE_CUBE_ARRAY : VK_IMAGE_VIEW_TYPE_CUBE;
    if (strstr(type, "Array")) return VK_IMAGE_VIEW_TYPE_2D_ARRAY;
  }
  return VK_IMAGE_VIEW_TYPE_2D;
}

static void write_binding(VkDescriptorSet set, const Binding *binding) {
  VkDescriptorType type = binding->layout.descriptorType;
  VkDescriptorBufferInfo buffer = {.range = VK_WHOLE_SIZE};
  VkDescriptorImageInfo image = {.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
  if (type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER) {
    char *memory = make_buffer(binding->size + SPARE_BYTES, &buffer.buffer);
    for (uint32_t i = 0; i < binding->declaration_count; i++)
      fill_field(memory, 0, binding->declarations[i]->field, binding->declarations[i]->field->dimension_count);
  } else {
    must(type <= VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, "making up such a descriptor");
    image.sampler = make_sampler();
    image.imageView = make_texture(view_type_of(binding));
  }
  for (uint32_t element = 0; element < binding->layout.descriptorCount; element++) {
    VkWriteDescriptorSet write = {
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, NULL, set, binding->layout.binding, element, 1, type, &image, &buffer};
    vkUpdateDescriptorSets(gpu.device, 1, &write, 0, NULL);
  }
}

static VkDescriptorSet make_set(const Set *set, VkDescriptorSetLayout *layout) {
  VkDescriptorSetLayoutBinding bindings[MAX_BINDINGS];
  for (uint32_t i = 0; i < set->count; i++) bindings[i] = set->bindings[i].layout;
  VkDescriptorSetLayoutCreateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                          .bindingCount = set->count, .pBindings = bindings};
  MUST(vkCreateDescriptorSetLayout(gpu.device, &info, NULL, layout));
  VkDescriptorSet made = allocate_set(*layout, bindings, set->count);
  for (uint32_t i = 0; i < set->count; i++) write_binding(made, &set->bindings[i]);
  return made;
}

/* Makes the layout, and binds its descriptors and push constants. */
static VkPipelineLayout bind_resources(const Program *program) {
  static Set sets[MAX_SETS];
  char push_data[PUSH_BYTES] = {0};
  VkPushConstantRange push = {.offset = PUSH_BYTES};
  uint32_t set_count = 0, push_end = 0;
  for (const Stage *stage = program->stages; stage != program->stages + program->stage_count; stage++) {
    for (uint32_t i = 0; i < stage->module->descriptor_count; i++) {
      const SpryDescriptor *descriptor = stage->module->descriptors[i];
      must(descriptor->set < MAX_SETS, "holding the sets");
      add_binding(&sets[descriptor->set], descriptor, stage->entry->stage);
      if (descriptor->set >= set_count) set_count = descriptor->set + 1;
    }
    for (uint32_t i = 0; i < stage->module->push_constant_count; i++) {
      const SpryPushConstants *block = stage->module->push_constants[i];
      must(block->offset + block->size <= PUSH_BYTES, "holding the push constants");
      fill_field(push_data, 0, block->field, 0);
      push.stageFlags |= stage->entry->stage;
      if (block->offset < push.offset) push.offset = block->offset;
      if (block->offset + block->size > push_end) push_end = block->offset + block->size;
    }
  }
  push.size = push_end - push.offset;
  VkDescriptorSetLayout set_layouts[MAX_SETS];
  VkDescriptorSet made[MAX_SETS];
  for (uint32_t i = 0; i < set_count; i++) made[i] = make_set(&sets[i], &set_layouts[i]);
  VkPipelineLayoutCreateInfo info = {
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, NULL, 0, set_count, set_layouts, push_end != 0, &push};
  VkPipelineLayout layout;
  MUST(vkCreatePipelineLayout(gpu.device, &info, NULL, &layout));
  if (set_count)
    vkCmdBindDescriptorSets(gpu.commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout, 0, set_count, made, 0, NULL);
  if (push_end)
    vkCmdPushConstants(gpu.commands, layout, push.stageFlags, push.offset, push.size, push_data + push.offset);
  return layout;
}

/* ---- Vertices and targets ---- */

static const SpryEntryPoint *find_stage(const Program *program, VkShaderStageFlags stage) {
  static const SpryEntryPoint none = {0};
  for (uint32_t i = 0; i < program->stage_count; i++)
    if (program->stages[i].entry->stage == stage) return program->stages[i].entry;
  return &none;
}

/* Binds one buffer of vertices, and returns the number of its attributes. */
static uint32_t bind_vertices(const SpryEntryPoint *entry, VkVertexInputAttributeDescription *attributes) {
  VkBuffer buffer;
  char *memory = make_buffer(VERTEX_COUNT * MAX_LOCATIONS * ATTRIBUTE_BYTES, &buffer);
  uint32_t count = 0;
  for (uint32_t i = 0; i < entry->input_count; i++) {
    const SpryStageVariable *input = entry->inputs[i];
    for (uint32_t location = input->location; location - input->location < input->location_count; location++) {
      must(location < MAX_LOCATIONS && input->field->width == 32 && !input->component, "making up such an attribute");
      attributes[count++] =
          (VkVertexInputAttributeDescription){location, 0, (VkFormat)input->format, location * ATTRIBUTE_BYTES};
      for (uint32_t n = 0; n < VERTEX_COUNT * 4; n++) {
        uint32_t at = (n / 4 * MAX_LOCATIONS + location) * ATTRIBUTE_BYTES + n % 4 * 4;
        put_number(memory + at, input->field, n % 4 < 2 ? 2 * noise(at) - 1 : n % 4 == 2 ? noise(at) / 2 : 1);
      }
    }
  }
  vkCmdBindVertexBuffers(gpu.commands, 0, 1, &buffer, &(VkDeviceSize){0});
  return count;
}

static uint32_t choose_targets(const SpryEntryPoint *entry, VkFormat *formats) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < entry->output_count; i++) {
    const SpryStageVariable *output = entry->outputs[i];
    for (uint32_t location = output->location; location - output->location < output->location_count; location++) {
      must(location < MAX_TARGETS, "holding the targets");
      formats[location] = output->field->kind == SPRY_KIND_FLOAT ? VK_FORMAT_R32G32B32A32_SFLOAT
                          : output->field->kind == SPRY_KIND_INT ? VK_FORMAT_R32G32B32A32_SINT
                                                                 : VK_FORMAT_R32G32B32A32_UINT;
      count = location + 1;
    }
  }
  return count;
}

int main(int count, char **arguments) {
  must(count > 1 && count <= 1 + MAX_STAGES, "reading the arguments, which are the stages of one pipeline");
  open_gpu();
  SpryContext *context = spry_context_create(NULL);
  Program program = {0};
  for (int i = 1; i < count; i++) {
    static uint32_t words[1 << 20];
    FILE *file = fopen(arguments[i], "rb");
    must(file != NULL, arguments[i]);
    add_stage(&program, context, arguments[i], words, fread(words, 1, sizeof words, file));
    fclose(file);
  }
  spry_context_destroy(context);

  VkVertexInputAttributeDescription attributes[MAX_LOCATIONS];
  VkFormat formats[MAX_TARGETS] = {0};
  Drawing drawing = {program.infos,
                     program.stage_count,
                     program.stage_bits,
                     .vertex_count = VERTEX_COUNT,
                     .vertex_bytes = MAX_LOCATIONS * ATTRIBUTE_BYTES,
                     .attributes = attributes,
                     .formats = formats};
  drawing.layout = bind_resources(&program);
  drawing.attribute_count = bind_vertices(find_stage(&program, VK_SHADER_STAGE_VERTEX_BIT), attributes);
  drawing.target_count = choose_targets(find_stage(&program, VK_SHADER_STAGE_FRAGMENT_BIT), formats);
  draw_and_print(&drawing);
  return 0;
}
